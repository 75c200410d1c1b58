"""Interpolation between clouds, and points in 3D boxes."""

from __future__ import annotations

import math
from types import ModuleType

import torch
from torch import Tensor

from opkiln_torch.job import Job, Operator, Plan, linear_backward, require_elements


def dense_inputs(job: Job) -> list[Tensor]:
    require_elements(*job.inputs)
    return job.packed()


def interpolation(job: Job, features: Tensor, indices: Tensor, weights: Tensor) -> Plan:
    batch, channels, _ = features.shape
    taps = indices.long().mT.reshape(batch, 1, -1).expand(-1, channels, -1)
    factors = weights.mT.contiguous()[:, None]
    return job.mmcv_or(
        lambda mmcv: Plan(lambda: mmcv.three_interpolate(features, indices, weights), staged=[features]),
        lambda: Plan(lambda: (features.gather(2, taps).unflatten(2, (3, -1)) * factors).sum(2), staged=[features]),
    )


def three_interpolate(job: Job) -> Plan:
    return interpolation(job, *dense_inputs(job))


def three_interpolate_backward(job: Job) -> Plan:
    gradient, indices, weights = dense_inputs(job)
    return linear_backward(job, lambda f: interpolation(job, f, indices, weights), gradient)


def locate(points: Tensor, boxes: Tensor, on_floor: bool, margin: float = 0) -> tuple[Tensor, Tensor, Tensor]:
    """For each box and then each point: whether it is inside, and its x and y in the box's frame."""
    (x, y, z), (cx, cy, cz, dx, dy, dz, heading) = points.unsqueeze(-3).unbind(-1), boxes.unsqueeze(-2).unbind(-1)
    x, y, cos, sin = x - cx, y - cy, heading.cos(), heading.sin()
    u, v, w = x * cos + y * sin, y * cos - x * sin, z - (cz + dz / 2 if on_floor else cz)
    return (u.abs() < dx / 2 + margin) & (v.abs() < dy / 2 + margin) & (w.abs() <= dz / 2), u, v


def points_in_boxes(job: Job) -> Plan:
    points, boxes = dense_inputs(job)
    standing = boxes.clone()
    standing[..., 2] -= boxes[..., 5] / 2

    def first(inside: Tensor) -> Tensor:
        found, index = inside.max(1)
        return index.where(found != 0, -1)

    def native(mmcv: ModuleType) -> Plan:
        if points.is_cpu:
            return Plan(lambda: mmcv.points_in_boxes_cpu(points, standing), lambda inside: first(inside.mT))
        return Plan(lambda: mmcv.points_in_boxes_part(points, standing))

    return job.mmcv_or(native, lambda: Plan(lambda: first(locate(points, boxes, False, 1e-5)[0])))


def roipoint_pool3d(job: Job) -> Plan:
    points, features, boxes = dense_inputs(job)
    samples = job["num_sampled_points"]
    turns, clouds = torch.arange(samples, device=points.device), torch.arange(len(points), device=points.device)

    def run() -> tuple[Tensor, Tensor]:
        so_far = locate(points, boxes, True)[0].cumsum(-1)
        count = so_far[..., -1:]
        index = torch.searchsorted(so_far, turns % count.clamp(min=1) + 1) % points.shape[1]
        pooled = torch.cat([points, features], -1)[clouds[:, None, None], index]
        return pooled.masked_fill_(count[..., None] == 0, 0), count == 0

    return job.mmcv_or(lambda mmcv: Plan(lambda: mmcv.RoIPointPool3d(samples)(points, features, boxes)), lambda: Plan(run))


def roiaware_pool3d(job: Job) -> Plan:
    rois, points, features = dense_inputs(job)
    grid, room, method = [job[f"out_{axis}"] for axis in "xyz"], job["max_pts_each_voxel"], job["pool_method"]
    cells, channels = len(rois) * math.prod(grid), features.shape[1]

    def native(extension: ModuleType) -> Plan:  # mmcv's wrapper returns only the pooled values
        def run() -> list[Tensor]:
            dtypes = torch.int32, torch.int32, features.dtype
            results = [features.new_zeros(t.shape, dtype=dtype) for t, dtype in zip(job.outputs, dtypes)]
            extension.roiaware_pool3d_forward(rois, points, features, *results, pool_method=method)
            return results

        return Plan(run)

    def listed() -> tuple[Tensor, Tensor, Tensor]:
        """The cell of each point that is pooled, that point, and the lists."""
        inside, u, v = locate(points, rois, True)
        cell, point = inside.nonzero(as_tuple=True)
        size = rois[cell, 3:6].T
        offsets = u[inside] + size[0] / 2, v[inside] + size[1] / 2, points[point, 2] - rois[cell, 2]
        for offset, side, count in zip(offsets, size, grid):
            cell = cell * count + (offset / (side / count)).long().clamp_(0, count - 1)
        cell, order = cell.sort(stable=True)
        slot = torch.arange(1, len(cell) + 1, device=cell.device) - torch.searchsorted(cell, cell)
        cell, point, slot = (t[slot < room] for t in (cell, point[order], slot))
        lists = cell.new_zeros(cells, room, dtype=torch.int32).index_put_((cell, slot), point.int())
        lists[:, 0] = cell.bincount(minlength=cells)
        return cell, point, lists

    def run() -> tuple[Tensor, Tensor, Tensor]:
        cell, point, lists = listed()
        values, rows = features[point], cell[:, None].expand(-1, channels)
        if method == 1:
            sums = values.new_zeros(cells, channels).index_add_(0, cell, values)
            return lists.new_zeros(cells, channels), lists, sums.div_(lists[:, :1].clamp(min=1))
        real = values > -torch.inf
        best = values.new_full((cells, channels), -torch.inf).scatter_reduce_(0, rows, values.where(real, -torch.inf), "amax")
        winners = point[:, None].int().where(real & (values == best[cell]), len(points))
        argmax = lists.new_full((cells, channels), len(points)).scatter_reduce_(0, rows, winners, "amin")
        empty = argmax == len(points)
        return argmax.masked_fill_(empty, -1), lists, best.masked_fill_(empty, 0)

    return job.mmcv_or(native, lambda: Plan(run), module="_ext")


def roiaware_pool3d_backward(job: Job) -> Plan:
    lists, argmax, gradient = dense_inputs(job)
    shape, by_cell = job.outputs[0].shape, gradient.flatten(0, 3)

    def native(extension: ModuleType) -> Plan:
        picks = argmax if job["pool_method"] == 0 else lists  # it stands in for the one that is not read

        def run() -> Tensor:
            result = gradient.new_zeros(shape)
            extension.roiaware_pool3d_backward(picks, picks, gradient, result, pool_method=job["pool_method"])
            return result

        return Plan(run)

    def maxima() -> Tensor:
        rows = argmax.flatten(0, 3).long()
        return gradient.new_zeros(shape).scatter_add_(0, rows.clamp(min=0), by_cell.where(rows >= 0, 0))

    def means() -> Tensor:
        rows = lists.flatten(0, 3)
        cell, slot = (torch.arange(rows.shape[1] - 1, device=rows.device) < rows[:, :1]).nonzero(as_tuple=True)
        return gradient.new_zeros(shape).index_add_(0, rows[cell, slot + 1], by_cell[cell] / rows[cell, :1])

    return job.mmcv_or(native, lambda: Plan(means if job["pool_method"] else maxima), module="_ext")


OPERATORS: dict[str, Operator] = {
    "three_interpolate_forward": three_interpolate,
    "three_interpolate_backward": three_interpolate_backward,
    "points_in_boxes": points_in_boxes,
    "roipoint_pool3d": roipoint_pool3d,
    "roiaware_pool3d_forward": roiaware_pool3d,
    "roiaware_pool3d_backward": roiaware_pool3d_backward,
}
