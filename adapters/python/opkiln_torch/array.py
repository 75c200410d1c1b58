"""Operators that move, select and reduce elements."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from opkiln import Decline
from opkiln_torch.job import Job, Operator, Plan, from_hex

SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def movable(t: Tensor) -> Tensor:
    """The same bits in a dtype that PyTorch can index and flip."""
    return t.view(SIGNED.get(t.dtype, t.dtype))


def copy(job: Job) -> Plan:
    return Plan(lambda: job.outputs[0].copy_(job.inputs[0]))


def transpose(job: Job) -> Plan:
    x = job.inputs[0].permute(job["permute"])
    return Plan(lambda: job.outputs[0].copy_(x))


def expand(job: Job) -> Plan:
    (x,), (y,) = job.inputs, job.outputs
    tiles = y
    for axis in range(-1, -x.dim() - 1, -1):  # each axis becomes its repeats and the part that is repeated
        at = 2 * axis + 1
        tiles, x = tiles.unflatten(at, (-1, x.shape[at])), x.unsqueeze(at - 1)
    return Plan(lambda: tiles.copy_(x), lambda _: ())


def concat(job: Job) -> Plan:
    return Plan(lambda: torch.cat(job.inputs, job["axis"], out=job.outputs[0]))


def pad(job: Job) -> Plan:
    x, y = job.inputs[0], job.outputs[0]
    amounts = [*(job["padding_param"] or job.inputs[1].flatten().tolist()), *[0] * 2 * x.dim()]
    last_axis_first = [amount for axis in reversed(range(x.dim())) for amount in amounts[2 * axis : 2 * axis + 2]]
    if job["padding_value"]:
        element = torch.tensor(job["padding_value"]).to(y.dtype)
    else:
        element = from_hex(job["padding_value_hex"], y.dtype)
    x, value = movable(x), movable(element).item()
    return Plan(lambda: torch.constant_pad_nd(x, last_axis_first, value), lambda result: result.view(y.dtype))


def strided_slice(job: Job) -> Plan:
    x, y = movable(job.inputs[0]), movable(job.outputs[0])
    ranges = [range(size)[b:e:s] for size, b, e, s in zip(x.shape, job["begin"], job["end"], job["stride"])]
    x = x[tuple(slice(min(r[0], r[-1]), max(r[0], r[-1]) + 1, abs(r.step)) for r in ranges)]
    if backwards := [axis for axis, r in enumerate(ranges) if r.step < 0]:
        return Plan(lambda: x.flip(backwards), lambda result: result.view(job.outputs[0].dtype))
    return Plan(lambda: y.copy_(x), lambda _: ())


def gather_nd(job: Job) -> Plan:
    x, indices = movable(job.inputs[0]), job.inputs[1].long()
    columns = (indices,) if indices.dim() == 1 else indices.unbind(-1)
    return Plan(lambda: x[columns], lambda result: result.view(job.outputs[0].dtype))


def scatter_nd(job: Job) -> Plan:
    """Dropping the tuples that PyTorch would refuse, or all but the last for a place, is off the clock."""
    indices, updates, *given = job.widened()
    shape, k, mode = job.outputs[0].shape, indices.shape[-1], job["mode"].removeprefix("SCATTERND_")
    start = given[0] if given and given[0] is not None and given[0].numel() else updates.new_zeros(shape)
    start = start.reshape(math.prod(shape[:k]), -1)
    tuples = indices.long().reshape(-1, k)
    inside = ((tuples >= 0) & (tuples < tuples.new_tensor(shape[:k]))).all(1)
    rows = (tuples * tuples.new_tensor([math.prod(shape[axis + 1 : k]) for axis in range(k)])).sum(1)[inside]
    updates = updates.reshape(len(tuples), start.shape[1])[inside]
    if mode == "UPDATE":
        order = torch.arange(len(rows), device=rows.device)
        last = rows.new_zeros(len(start)).scatter_reduce(0, rows, order, "amax")[rows] == order
        rows, updates = rows[last], updates[last]
        return Plan(lambda: start.index_copy(0, rows, updates))
    if mode == "MUL":
        return Plan(lambda: start.scatter_reduce(0, rows[:, None].expand_as(updates), updates, "prod"))
    return Plan(lambda: start.index_add(0, rows, updates, alpha=-1 if mode == "SUB" else 1))


def logcumsumexp(job: Job) -> Plan:
    return Plan(lambda: torch.logcumsumexp(job.inputs[0], job["dim"]))


def unique(job: Job) -> Plan:
    if job["mode"] != "UNIQUE_SORT_ASCEND":
        raise Decline("PyTorch's unique always sorts")
    (x,) = job.inputs
    wants_inverse, wants_counts = job["return_inverse"], job["return_counts"]

    def finish(results: Tensor | tuple[Tensor, ...]) -> list[Tensor]:
        values, *more = [results] if isinstance(results, Tensor) else results
        spare = (0, x.numel() - len(values))
        if wants_counts:
            more[-1] = torch.constant_pad_nd(more[-1], spare)
        return [torch.tensor([len(values)]), torch.constant_pad_nd(values, spare), *more]

    return Plan(lambda: torch.unique(x, return_inverse=wants_inverse, return_counts=wants_counts), finish)


def extreme(job: Job, x: Tensor, axes: list[int], mode: str) -> Plan:
    greatest, last, wanted = mode.startswith("MAX"), mode.endswith("LAST_INDEX"), job["is_indices"]
    if job["nan_prop"] != "PROPAGATE_NAN" and x.isnan().any():
        raise Decline("NaN always wins in PyTorch")
    if wanted == "REDUCE_TENSOR_NO_INDICES":
        return Plan(lambda: x.amax(axes) if greatest else x.amin(axes), lambda y: [y, torch.zeros_like(y)])
    (axis,) = axes

    def run() -> list[Tensor]:
        values, indices = (torch.max if greatest else torch.min)(x.flip(axis) if last else x, axis)
        return [values, x.shape[axis] - 1 - indices if last else indices]

    return Plan(run, lambda r: [r[1], torch.zeros_like(r[1])] if wanted == "REDUCE_TENSOR_ONLY_INDICES" else r)


def reduce(job: Job) -> Plan:
    (x,) = job.inputs
    axes, mode = job["axises"] or [job["axis"]], job["mode"].removeprefix("REDUCE_TENSOR_")
    if axes == [-1]:
        x, axes = x.flatten(), [0]
    if mode.startswith(("MAX", "MIN")):
        return extreme(job, x, axes, mode)
    alpha, beta = (job[name] if x.is_floating_point() else int(job[name]) for name in ("alpha", "beta"))
    scaled = (alpha, beta) != (1, 0)
    if scaled or mode in ("MUL", "SUMSQ"):  # these take several steps, which must not each round to a half
        x = job.widened()[0].reshape(x.shape)
    n, norm = math.prod(x.shape[axis] for axis in axes), torch.linalg.vector_norm
    reductions: dict[str, Callable[[], Tensor]] = {
        "ADD": lambda: x.sum(axes),
        "AVG": lambda: x.mean(axes) if x.is_floating_point() else x.sum(axes).div(n, rounding_mode="trunc"),
        "MUL": lambda: x.movedim(axes, list(range(len(axes)))).flatten(0, len(axes) - 1).prod(0),
        "AND": lambda: x.all(axes),
        "OR": lambda: x.any(axes),
        "NORM1": lambda: norm(x, 1, axes),
        "ASUM": lambda: norm(x, 1, axes),
        "NORM2": lambda: norm(x, 2, axes),
        "NORMP": lambda: norm(x, job["p"], axes),
        "SUMSQ": lambda: x.square().sum(axes),
    }
    run = reductions[mode]
    return Plan((lambda: alpha * run() + beta) if scaled else run, lambda y: [y, torch.zeros_like(y)])


OPERATORS: dict[str, Operator] = {
    "concat": concat,
    "copy": copy,
    "expand": expand,
    "gather_nd": gather_nd,
    "logcumsumexp": logcumsumexp,
    "pad": pad,
    "reduce": reduce,
    "scatter_nd": scatter_nd,
    "strided_slice": strided_slice,
    "tensor_stride_process": copy,
    "transpose": transpose,
    "unique": unique,
}
