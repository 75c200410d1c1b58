"""Element-by-element operators."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from opkiln import Decline
from opkiln_torch.job import Job, Operator, Plan, from_hex

aten = torch.ops.aten


def direct(function: Callable[..., Tensor]) -> Operator:
    def plan(job: Job) -> Plan:
        (y,) = job.outputs
        inputs = [x.expand(y.shape) for x in job.inputs]
        return Plan(lambda: function(*inputs, out=y))

    return plan


def activation_function(mode: str, given: Mapping[str, Any]) -> Callable[[Tensor, Tensor], Tensor]:
    """Returns f(x, y), which writes the activation of x to y."""

    def coef(default: float) -> float:
        return float(given.get("coef", default))

    def elu(x: Tensor, y: Tensor, gamma: float, scale: float, rate: float) -> Tensor:
        return aten.elu.out(x, given.get("gamma", gamma), given.get("scale", scale), rate, out=y)

    def hardsigmoid(x: Tensor, y: Tensor) -> Tensor:
        if "gamma" in given or "scale" in given:
            return torch.mul(x, given.get("gamma", 1 / 6), out=y).add_(given.get("scale", 0.5)).clamp_(0, 1)
        return aten.hardsigmoid.out(x, out=y)

    def softshrink(x: Tensor, y: Tensor) -> Tensor:
        if coef(0.5) < 0:
            raise Decline("PyTorch's softshrink takes no negative coef")
        return aten.softshrink.out(x, coef(0.5), out=y)

    functions: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
        "IDENTITY": lambda x, y: y.copy_(x),
        "RELU": lambda x, y: torch.clamp(x, min=0, out=y),
        "RELU6": lambda x, y: torch.clamp(x, 0, 6, out=y),
        "CLIPPED_RELU": lambda x, y: torch.clamp(x, 0, coef(6), out=y),
        "LEAKYRELU": lambda x, y: aten.leaky_relu.out(x, coef(0.01), out=y),
        "TF_LEAKYRELU": lambda x, y: torch.maximum(x, x * coef(0.2), out=y),
        "CAFFE_RELU6": lambda x, y: torch.where(x > 0, x.clamp(max=6), x * coef(0), out=y),
        "SIGMOID": lambda x, y: torch.sigmoid(x, out=y),
        "LOGSIGMOID": lambda x, _: torch.nn.functional.logsigmoid(x),
        "HARDSIGMOID": hardsigmoid,
        "TANH": lambda x, y: torch.tanh(x, out=y),
        "SILU": lambda x, y: aten.silu.out(x, out=y),
        "SWISH": lambda x, y: aten.silu.out(x, out=y),
        "HARDSWISH": lambda x, y: aten.hardswish.out(x, out=y),
        "GELU": lambda x, y: aten.gelu.out(x, approximate="tanh" if given.get("approximate") else "none", out=y),
        "ELU": lambda x, y: aten.elu.out(x, coef(1), out=y),
        "SELU": lambda x, y: elu(x, y, 1.6732632423543772, 1.0507009873554805, 1),
        "ELU_V2": lambda x, y: elu(x, y, 1, 1, coef(1)),
        "HARDSHRINK": lambda x, y: aten.hardshrink.out(x, coef(0.5), out=y),
        "SOFTSHRINK": softshrink,
        "GLU": lambda x, y: aten.glu.out(x, given.get("dim", -1), out=y),
    }
    return functions[mode.removeprefix("ACTIVATION_")]


def activation(job: Job) -> Plan:
    function = activation_function(job["mode"], {name: job[name] for name in job.call.given})
    return Plan(lambda: function(job.inputs[0], job.outputs[0]))


def add_n(job: Job) -> Plan:
    (y,) = job.outputs
    first, *rest = (x.expand(y.shape) for x in job.inputs)

    def run() -> Tensor:
        total = first
        for x in rest:
            total = torch.add(total, x, out=y)
        return total

    return Plan(run if rest else lambda: y.copy_(first))


def fill(job: Job) -> Plan:
    (y,) = job.outputs
    value = job["value"]
    if len(job.inputs) > 1 and job.inputs[1] is not None:
        value = job.inputs[1].item()
    elif job["version"] == 3 and value == 0:
        value = from_hex(job["value_hex"], y.dtype).item()
    elif y.is_floating_point():
        value = torch.tensor(value).to(y.dtype).item()  # fill_ refuses a number that rounds to infinity
    return Plan(lambda: y.fill_(value))


def log(job: Job) -> Plan:
    return direct({"MLUOP_LOG_E": torch.log, "MLUOP_LOG_2": torch.log2, "MLUOP_LOG_10": torch.log10}[job["log_base"]])(job)


def logspace(job: Job) -> Plan:
    y = job.outputs[0][: job["steps"]]
    settings = job["start"], job["end"], job["steps"], job["base"]
    if y.is_floating_point():
        return Plan(lambda: torch.logspace(*settings, out=y), lambda _: ())
    # For integers, PyTorch would truncate start and end too.
    return Plan(lambda: y.copy_(torch.logspace(*settings, dtype=torch.float64, device=y.device)), lambda _: ())


def factor(job: Job, name: str) -> complex:
    """A parameter as the kind of number that the output holds."""
    y = job.outputs[0]
    if y.is_complex():
        return complex(job[name], job[name + "_imag"])
    return float(job[name]) if y.is_floating_point() else int(job[name])


def op_tensor(job: Job) -> Plan:
    (y,) = job.outputs
    a, b, c = [None if x is None else x.expand(y.shape) for x in [*job.inputs, None][:3]]
    alpha1, alpha2, beta = (factor(job, name) for name in ("alpha1", "alpha2", "beta"))
    if job["op"] == "OP_TENSOR_SUB":
        alpha2 = -alpha2
    start = y.new_zeros(()) if c is None or beta == 0 else None

    def run() -> Tensor:
        total = start if start is not None else c if beta == 1 else torch.mul(c, beta, out=y)
        if job["op"] == "OP_TENSOR_MUL":
            return torch.addcmul(total, a, b, value=alpha1 * alpha2, out=y)
        total = a if start is not None and alpha1 == 1 else torch.add(total, a, alpha=alpha1, out=y)
        return torch.add(total, b, alpha=alpha2, out=y)

    return Plan(run)


def sqrt_backward(job: Job) -> Plan:
    y, gradient = job.inputs
    zero = y.new_zeros(())
    return Plan(lambda: torch.addcdiv(zero, gradient, y, value=0.5, out=job.outputs[0]))  # one pass


def transform(job: Job) -> Plan:
    alpha, beta = factor(job, "alpha"), factor(job, "beta")
    return Plan(lambda: torch.add(beta, job.inputs[0], alpha=alpha, out=job.outputs[0]))


OPERATORS: dict[str, Operator] = {
    "abs": direct(torch.abs),
    "activation": activation,
    "add_n": add_n,
    "div": direct(torch.div),
    "fill": fill,
    "lgamma": direct(torch.lgamma),
    "log": log,
    "logspace": logspace,
    "op_tensor": op_tensor,
    "sqrt": direct(torch.sqrt),
    "sqrt_backward": sqrt_backward,
    "transform": transform,
}
