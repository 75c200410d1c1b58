"""Voxels and sparse convolution. mmcv has a CPU kernel only for voxelization, so the rest is composed of torch's indexing."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from types import ModuleType

import torch
from torch import Tensor

from opkiln_torch.job import Job, Operator, Plan

# For each layout of a filter, the axes that hold the taps, Ci and Co.
FILTER_AXES = {"NHWC": (1, 2, 3, 0), "NCHW": (2, 3, 1, 0), "NDHWC": (1, 2, 3, 4, 0), "NCDHW": (2, 3, 4, 1, 0)}


def padded(rows: Tensor, like: Tensor, filler: float = 0) -> Tensor:
    return torch.cat([rows, rows.new_full((len(like) - len(rows), *rows.shape[1:]), filler)])


def voxelization(job: Job) -> Plan:
    points, size, bounds = job.packed()
    arguments = size.tolist(), bounds.tolist(), job["max_points"], job["max_voxels"], True

    def finish(results: list[Tensor]) -> list[Tensor]:
        return [*(padded(t, output) for t, output in zip(results, job.outputs)), torch.tensor([len(results[0])])]

    def native(mmcv: ModuleType) -> Plan:
        return Plan(lambda: mmcv.voxelization(points, *arguments), finish)

    return job.mmcv_or(native)


def voxel_pooling(job: Job) -> Plan:
    cells, features = job.widened()
    (batch, n, channels), (nx, ny, nz) = features.shape, (job[f"num_voxel_{axis}"] for axis in "xyz")
    sizes = cells.new_tensor([nx, ny, nz])
    images = torch.arange(batch, dtype=cells.dtype, device=cells.device)[:, None].expand(batch, n)
    rows = features.reshape(-1, channels)

    def run() -> tuple[Tensor, Tensor]:
        inside, x, y = ((cells >= 0) & (cells < sizes)).all(-1), cells[..., 0], cells[..., 1]
        columns = torch.where(inside, (images * ny + y) * nx + x, batch * ny * nx)  # one more row takes the dropped points
        sums = rows.new_zeros(batch * ny * nx + 1, channels).index_add_(0, columns.flatten().long(), rows)
        return sums[:-1], torch.where(inside[..., None], torch.stack([images, y, x], -1), -1)

    return Plan(run)


def point_to_voxel(job: Job) -> Plan:
    features, cells = job.widened()
    how = {"REDUCE_MODE_SUM": "sum", "REDUCE_MODE_MEAN": "mean", "REDUCE_MODE_MAX": "amax"}[job["reduce_type"]]
    empty = -torch.inf if how == "amax" else 0

    def run() -> list[Tensor]:
        kept = (cells >= 0).all(1)
        voxels, inverse, counts = cells[kept].unique(dim=0, return_inverse=True, return_counts=True)
        rows, reduced = features[kept], features.new_full((len(job.outputs[0]), features.shape[1]), empty)
        reduced.scatter_reduce_(0, inverse[:, None].expand_as(rows), rows, how, include_self=False)
        of_point = inverse.new_full(kept.shape, -1).masked_scatter_(kept, inverse)
        return [reduced, padded(voxels, reduced), of_point, padded(counts, reduced), torch.tensor([len(voxels)])]

    return Plan(run)


def voxel_to_point(job: Job) -> Plan:
    """Autograd would share a maximum's gradient among the points that tie."""
    grad, features, reduced, of_point, counts, _ = job.widened()
    points = torch.arange(len(features), device=features.device)

    def run() -> Tensor:
        kept = points[of_point >= 0]
        voxels = of_point[kept].long()
        rows = grad[voxels]
        if job["reduce_type"] == "REDUCE_MODE_MEAN":
            rows /= counts[voxels, None]
        elif job["reduce_type"] == "REDUCE_MODE_MAX":
            claims = torch.where(features[kept] == reduced[voxels], kept[:, None], len(points))
            first = claims.new_full(grad.shape, len(points)).scatter_reduce_(0, voxels[:, None].expand_as(claims), claims, "amin")
            rows = torch.where(first[voxels] == kept[:, None], rows, 0)
        return torch.zeros_like(features).index_copy_(0, kept, rows)

    return Plan(run)


def indice_pairs(job: Job) -> Plan:
    sites = job.inputs[0].long()
    pad, stride, dilation, space = (sites.new_tensor(job[name]) for name in ("pad", "stride", "dilation", "output_space"))
    taps = sites.new_tensor(list(itertools.product(*map(range, job["filter_space"]))))
    depth, height, width = job["output_space"]
    steps = sites.new_tensor([depth * height * width, height * width, width, 1])

    def run() -> list[Tensor]:
        reach = sites[:, 1:] + pad - (taps * dilation)[:, None]
        cells = reach // stride
        linked = ((cells * stride == reach) & (cells >= 0) & (cells < space)).all(-1)
        keys = sites[:, 0] * steps[0] + (cells * steps[1:]).sum(-1)
        if job["sub_m"]:
            known, order = (sites * steps).sum(-1).sort()
            at = torch.searchsorted(known, keys).clamp_(max=len(known) - 1)
            outputs, rows, linked = sites, order[at], linked & (known[at] == keys)
        else:
            known = keys[linked].unique()
            outputs, rows = known[:, None] // steps, torch.searchsorted(known, keys)
            outputs[:, 1:] %= space
        unlinked, sources = (~linked).int().sort(dim=1, stable=True)
        pairs = torch.where(unlinked[:, None] == 0, torch.stack([sources, rows.gather(1, sources)], 1), -1)
        return [padded(outputs, job.outputs[0], -1), pairs, linked.sum(1)]

    return Plan(run)


def links(job: Job) -> list[tuple[Tensor, Tensor]]:
    """The input rows and the output rows of each tap."""
    taps = (pairs[:, :count].long() for pairs, count in zip(job.inputs[2], job["indice_num"]))
    return [tuple(pairs[:, (pairs >= 0).all(0)]) for pairs in taps]


def taps_first(t: Tensor, layout: str) -> Tensor:
    return t.permute(FILTER_AXES.get(layout, tuple(range(t.dim()))))


def convolution(backward: bool) -> Callable[[Job], Plan]:
    def plan(job: Job) -> Plan:
        x, weights, _ = job.widened()
        x, weights, taps = x.contiguous(), taps_first(weights, job.call.inputs[1].layout).flatten(0, -3).contiguous(), links(job)
        if backward:
            weights, taps = weights.mT, [(to, source) for source, to in taps]

        def run() -> Tensor:
            y = x.new_zeros(job.outputs[0].shape)
            for matrix, (source, to) in zip(weights, taps):
                y.index_add_(0, to, x.index_select(0, source) @ matrix)
            return y

        return Plan(run)

    return plan


def filter_gradient(job: Job) -> Plan:
    x, grad, _ = job.packed()
    taps, result = links(job), x.new_empty(job.outputs[0].shape)

    def finish(matrices: list[Tensor]) -> Tensor:
        view = taps_first(result, job.call.outputs[0].layout)
        view.copy_(torch.stack(matrices).view(view.shape))
        return result

    return Plan(lambda: [x.index_select(0, source).T @ grad.index_select(0, to) for source, to in taps], finish)


OPERATORS: dict[str, Operator] = {
    "voxelization": voxelization,
    "voxel_pooling_forward": voxel_pooling,
    "dynamic_point_to_voxel_forward": point_to_voxel,
    "dynamic_point_to_voxel_backward": voxel_to_point,
    "get_indice_pairs": indice_pairs,
    "indice_convolution_forward": convolution(backward=False),
    "indice_convolution_backward_data": convolution(backward=True),
    "indice_convolution_backward_filter": filter_gradient,
}
