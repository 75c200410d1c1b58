"""Training operators. PyTorch's own steps of synchronised batch norm run only on GPUs, so these are composed.

The data of an input that is updated in place comes with each run, so only run may convert it.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from opkiln_torch.job import Job, Operator, Plan, torchvision_ops


def adam_w(job: Job) -> Plan:
    param, second, momentum, velocity, grad = job.inputs
    stepped, rate, decay, eps = job["need_remove_nan"], job["lr"], job["weight_decay"], job["epsilon"]
    if not stepped:  # the kernel only takes a step number, so the corrections move into its other parameters
        root = math.sqrt(job["bias2"])
        rate, decay, eps = rate * root / job["bias1"], decay * job["bias1"] / root, eps * root
    never = torch.tensor(math.inf, device=param.device)
    settings = {"lr": rate, "beta1": job["beta1"], "beta2": job["beta2"], "weight_decay": decay, "eps": eps}

    def run() -> list[Tensor]:
        old = [t.flatten() for t in (param, momentum, velocity)]
        p, m, v = (t.clone() for t in old)
        g = grad.to(param.dtype).flatten() / job["scale"]
        step = second.float().reshape(()) if stepped else never
        torch._fused_adamw_([p], [g], [m], [v], [], [step], amsgrad=False, maximize=False, **settings)
        if not stepped:
            return [p, p.to(second.dtype), m, v]
        moves = p.isfinite() | m.isfinite() | v.isfinite()
        p, m, v = (torch.where(moves, new, kept) for new, kept in zip((p, m, v), old))
        return [p, (second + 1).clamp(max=torch.finfo(second.dtype).max), m, v]

    return Plan(run)


def focal_losses(job: Job, logits: Tensor) -> Callable[[], Tensor]:
    target, classes = job.inputs[1].long(), logits.shape[1]
    hot = (target[:, None] == torch.arange(classes, device=logits.device)).to(logits.dtype)
    loss = torchvision_ops().sigmoid_focal_loss
    if len(job.inputs) < 3 or job.inputs[2] is None:
        return lambda: loss(logits, hot, job["alpha"], job["gamma"])
    weights = torch.cat([job.inputs[2].to(logits.dtype), logits.new_ones(1)])
    return lambda: loss(logits, hot, job["alpha"], job["gamma"]) * weights[target, None]


def focal_divisor(job: Job) -> int:
    return len(job.inputs[0]) if job["reduction"] == "LOSS_REDUCTION_MEAN" else 1


def focal_forward(job: Job) -> Plan:
    losses = focal_losses(job, job.widened()[0])
    return Plan(losses if job["reduction"] == "LOSS_REDUCTION_NONE" else lambda: losses().sum() / focal_divisor(job))


def focal_backward(job: Job) -> Plan:
    logits = job.widened()[0].detach().requires_grad_()
    total = focal_losses(job, logits)().sum() / focal_divisor(job)
    return Plan(lambda: torch.autograd.grad(total, logits, retain_graph=True))


def rows_of(t: Tensor) -> Tensor:
    return t.flatten(0, -2)


def stats(job: Job) -> Plan:
    x = rows_of(job.widened()[0])

    def run() -> tuple[Tensor, Tensor]:
        variance, mean = torch.var_mean(x, 0, correction=0)
        return mean, (variance + job["eps"]).rsqrt()

    return Plan(run)


def merge(job: Job) -> Plan:
    means, invstds, *moving, counts = job.inputs[1 - len(job.inputs) % 2 :]
    counts, eps = counts.to(means.dtype), job["eps"]

    def run() -> list[Tensor]:
        n = counts.sum()
        mean = counts @ means / n
        variance = counts @ (invstds**-2 - eps + (means - mean) ** 2) / n
        moved = [old.to(new.dtype).lerp(new, job["momentum"]) for old, new in zip(moving, (mean, variance * n / (n - 1)))]
        return [*moved, mean, (variance + eps).rsqrt()]

    return Plan(run)


def normalise(job: Job) -> Plan:
    x, mean, invstd, *affine = job.widened()
    return Plan(lambda: torch.addcmul(affine[1], x - mean, invstd * affine[0]) if affine else (x - mean) * invstd)


def backward_sums(job: Job) -> Plan:
    dy, x, mean, invstd = job.widened()[:4]
    wanted = [job[f"needs_input_grad{i}"] for i in (0, 0, 1, 2)]

    def run() -> list[Tensor]:
        sum_dy, sum_dy_xmu = rows_of(dy).sum(0), rows_of(dy * (x - mean)).sum(0)
        return [t for t, needed in zip((sum_dy, sum_dy_xmu, sum_dy_xmu * invstd, sum_dy), wanted) if needed]

    return Plan(run)


def input_gradient(inputs: list[Tensor], rows: Tensor | int) -> Tensor:
    dy, x, mean, invstd, *weight, sum_dy, sum_dy_xmu = inputs
    return (dy - sum_dy / rows - (x - mean) * (invstd**2 * sum_dy_xmu / rows)) * (invstd * weight[0] if weight else invstd)


def backward_from_means(job: Job) -> Plan:
    inputs = job.widened()
    return Plan(lambda: input_gradient(inputs, 1))


def backward_from_sums(job: Job) -> Plan:
    *inputs, counts = job.widened()
    return Plan(lambda: input_gradient(inputs, counts.sum()))


def routes(job: Job, indices: Tensor, locations: Tensor) -> tuple[Tensor, Tensor]:
    """The samples that are not dropped, and their rows."""
    (live,) = torch.where((indices >= 0) & (indices < job["num_experts"]) & (locations >= 0) & (locations < job["capacity"]))
    return live, indices[live].long() * job["capacity"] + locations[live]


def dispatch(job: Job) -> Plan:
    gates, indices, locations, x, before = job.inputs

    def run() -> Tensor:
        live, rows = routes(job, indices, locations)
        last = live.new_zeros(len(before)).scatter_reduce_(0, rows, live, "amax")[rows]  # index_copy lets any writer win
        return before.index_copy_(0, rows, gates[last, None] * x[last])

    return Plan(run)


def dispatch_backward_data(job: Job) -> Plan:
    gates, indices, locations, grad = job.inputs

    def run() -> Tensor:
        live, rows = routes(job, indices, locations)
        return grad.new_zeros(job.outputs[0].shape).index_copy_(0, live, gates[live, None] * grad[rows])

    return Plan(run)


def dispatch_backward_gate(job: Job) -> Plan:
    indices, locations, x, grad = job.widened()

    def run() -> Tensor:
        live, rows = routes(job, indices, locations)
        return x.new_zeros(len(x)).index_copy_(0, live, torch.linalg.vecdot(x[live], grad[rows]))

    return Plan(run)


OPERATORS: dict[str, Operator] = {
    "adam_w": adam_w,
    "adam_w_light": adam_w,
    "focal_loss_sigmoid_forward": focal_forward,
    "focal_loss_sigmoid_backward": focal_backward,
    "sync_batchnorm_stats": stats,
    "sync_batchnorm_gather_stats_with_counts": merge,
    "sync_batchnorm_elemt": normalise,
    "sync_batchnorm_backward_reduce": backward_sums,
    "sync_batch_norm_backward_elemt": backward_from_means,
    "sync_batchnorm_backward_elemt_v2": backward_from_sums,
    "moe_dispatch_forward": dispatch,
    "moe_dispatch_backward_data": dispatch_backward_data,
    "moe_dispatch_backward_gate": dispatch_backward_gate,
}
