"""Operators that sample feature maps."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln_torch.job import (
    Job,
    Operator,
    Plan,
    backward,
    channels_first,
    channels_last,
    linear_backward,
    nchw,
    require_elements,
    torchvision_ops,
)


def roi_align_settings(job: Job, pooled: Tensor) -> dict[str, Any]:
    """The keywords of mmcv's kernels. Their wrapper keeps the maxima's positions to itself."""
    sizes = {"aligned_height": pooled.shape[1], "aligned_width": pooled.shape[2]}
    return sizes | {name: job[name] for name in ("spatial_scale", "sampling_ratio", "pool_mode", "aligned")}


def roi_align(job: Job) -> Plan:
    x, rois = job.widened()
    require_elements(x)
    x, rois, y = nchw(x), rois.contiguous(), job.outputs[0]
    if job["pool_mode"] == 1:
        ops, settings = torchvision_ops(), (y.shape[1:3], job["spatial_scale"], job["sampling_ratio"], job["aligned"])
        return Plan(lambda: ops.roi_align(x, rois, *settings), channels_last)
    values, xs, ys = (x.new_empty(channels_first(y).shape) for _ in range(3))
    keywords = roi_align_settings(job, y)
    return job.mmcv_or(
        lambda extension: Plan(
            lambda: extension.roi_align_forward(x, rois, values, ys, xs, **keywords),
            lambda _: [channels_last(t) for t in (values, xs, ys)],
        ),
        module="_ext",
    )


def roi_align_backward(job: Job) -> Plan:
    pooled, rois, *positions = job.widened()
    gradient, rois, shape = nchw(pooled), rois.contiguous(), channels_first(job.outputs[0]).shape
    if job["pool_mode"] == 1:
        torchvision_ops()  # which registers the kernel
        settings = (job["spatial_scale"], *gradient.shape[2:], *shape, job["sampling_ratio"], job["aligned"])
        return Plan(lambda: torch.ops.torchvision._roi_align_backward(gradient, rois, *settings), channels_last)
    (xs, ys), image, keywords = map(nchw, positions), gradient.new_empty(shape), roi_align_settings(job, pooled)
    return job.mmcv_or(
        lambda extension: Plan(
            lambda: extension.roi_align_backward(gradient, rois, ys, xs, image.zero_(), **keywords),
            lambda _: channels_last(image),
        ),
        module="_ext",
    )


def sample_offsets(length: Tensor, bins: int, ratio: int) -> tuple[Tensor, Tensor, Tensor]:
    """Along one side of each region: the samples' distances from the centre [S, R, bins], which exist, and their count."""
    count = torch.full_like(length, ratio) if ratio > 0 else (length / bins).ceil()
    most = ratio if ratio > 0 else max(int(count.max()), 1)
    sample = torch.arange(most, device=length.device)[:, None, None]
    within = torch.arange(bins, device=length.device) + (sample + 0.5) / count[:, None]
    return within * (length / bins)[:, None] - length[:, None] / 2, sample < count[:, None], count


def pool_rotated(job: Job, image: Tensor, rois: Tensor, bins: tuple[int, int]) -> Tensor:
    """The bin means [C, R, PH, PW] of regions of one image [1, C, H, W]."""
    (height, width), ratio = image.shape[2:], job["sample_ratio"]
    scaled = rois[:, 1:5] * job["spatial_scale"]
    centre, sides = (scaled[:, :2] - 0.5, scaled[:, 2:]) if job["aligned"] else (scaled[:, :2], scaled[:, 2:].clamp(min=1))
    p, p_exists, rows = sample_offsets(sides[:, 1], bins[0], ratio)
    q, q_exists, columns = sample_offsets(sides[:, 0], bins[1], ratio)
    p, p_exists, q, q_exists = p[:, None, :, :, None], p_exists[:, None, :, :, None], q[:, :, None], q_exists[:, :, None]
    angle = (-rois[:, 5] if job["clockwise"] else rois[:, 5])[:, None, None]
    cos, sin = angle.cos(), angle.sin()
    y, x = centre[:, 1, None, None] + p * cos - q * sin, centre[:, 0, None, None] + p * sin + q * cos
    counts = p_exists & q_exists & (y >= -1) & (y <= height) & (x >= -1) & (x <= width)
    grid = torch.stack([(2 * x.clamp(0, width - 1) + 1) / width - 1, (2 * y.clamp(0, height - 1) + 1) / height - 1], -1)
    grid = torch.where(counts[..., None], grid, -4)  # far off the map, which reads as 0
    samples = F.grid_sample(image, grid.view(1, len(p) * len(q), -1, 2), align_corners=False)
    return samples[0].sum(1).view(-1, len(rois), *bins) / (rows * columns).clamp(min=1)[:, None, None]


def rotated_plan(job: Job, features: Tensor, rois: Tensor, bins: tuple[int, int]) -> Plan:
    require_elements(features, rois)
    x, rois = nchw(features), rois.contiguous()

    def native(mmcv: ModuleType) -> Plan:
        settings = (bins, job["spatial_scale"], job["sample_ratio"], job["aligned"], job["clockwise"])
        return Plan(lambda: mmcv.roi_align_rotated(x, rois, *settings), channels_last, [x])

    def composite() -> Plan:
        owners, order = rois[:, 0].long().sort(stable=True)
        groups = rois[order].split(owners.bincount(minlength=len(x)).tolist())

        def run() -> Tensor:
            parts = [pool_rotated(job, image, group, bins) for image, group in zip(x.split(1), groups) if len(group)]
            return torch.cat(parts, 1) if len(parts) > 1 else parts[0]

        return Plan(run, lambda pooled: pooled.movedim(0, -1)[order.argsort()], [x])

    return job.mmcv_or(native, composite)


def roi_align_rotated(job: Job) -> Plan:
    features, rois = job.widened()
    return rotated_plan(job, features, rois, job.outputs[0].shape[1:3])


def roi_align_rotated_backward(job: Job) -> Plan:
    gradient, rois = job.widened()
    return linear_backward(job, lambda x: rotated_plan(job, x, rois, gradient.shape[1:3]), gradient)


def attention_plan(job: Job, value: Tensor, locations: Tensor, weights: Tensor) -> Plan:
    require_elements(value, locations)
    shapes, starts = (t.long().contiguous() for t in job.inputs[1:3])

    def native(mmcv: ModuleType) -> Plan:
        v, xy, w = staged = [t.contiguous() for t in (value, locations, weights)]
        attend = mmcv.multi_scale_deform_attn.MultiScaleDeformableAttnFunction.apply
        return Plan(lambda: attend(v, shapes, starts, xy, w, job["im2col_step"]), staged=staged)

    def composite() -> Plan:
        batch, _, heads, channels = value.shape
        planes = [
            value[:, start : start + h * w].permute(0, 2, 3, 1).reshape(-1, channels, h, w).contiguous()
            for start, (h, w) in zip(starts.tolist(), shapes.tolist())
        ]
        # Points come before queries, so that the sum over them reads whole rows.
        grids, shares = ([t.movedim(1, 3).flatten(0, 1).contiguous() for t in u.unbind(3)] for u in (locations, weights))

        def run() -> Tensor:
            levels = (F.grid_sample(plane, 2 * grid - 1, align_corners=False) for plane, grid in zip(planes, grids))
            total = next(levels) * shares[0][:, None]
            for samples, share in zip(levels, shares[1:]):
                total.addcmul_(samples, share[:, None])
            return total.sum(2)

        return Plan(run, lambda y: y.view(batch, heads, channels, -1).movedim(3, 1), planes + grids + shares)

    return job.mmcv_or(native, composite)


def carafe_plan(job: Job, features: Tensor, mask: Tensor) -> Plan:
    require_elements(features)
    size, groups, scale = job["kernel_size"], job["group_size"], job["scale_factor"]

    def native(mmcv: ModuleType) -> Plan:
        x, m = staged = [nchw(features), nchw(mask)]
        return Plan(lambda: mmcv.carafe(x, m, size, groups, scale), channels_last, staged)

    def composite() -> Plan:
        batch, height, width, channels = features.shape
        x = features.contiguous()
        cells = mask.reshape(batch, height, scale, width, scale, groups, size * size).permute(0, 1, 3, 5, 2, 4, 6)
        m = cells.reshape(-1, scale * scale, size * size).contiguous()

        def run() -> Tensor:
            windows = F.pad(x, [0, 0] + [size // 2] * 4).unfold(1, size, 1).unfold(2, size, 1).unflatten(3, (groups, -1))
            return torch.bmm(m, windows.movedim(4, -1).reshape(len(m), size * size, channels // groups))

        return Plan(run, lambda y: y.view(batch, height, width, groups, scale, scale, -1).permute(0, 1, 4, 2, 5, 3, 6), [x, m])

    return job.mmcv_or(native, composite)


def both_directions(name: str, plan: Callable[..., Plan], differentiable: tuple[int, ...]) -> dict[str, Operator]:
    """For an operator whose backward form takes the same inputs, and then the gradient."""

    def forward(job: Job) -> Plan:
        inputs = job.widened()
        return plan(job, *(inputs[i] for i in differentiable))

    def reverse(job: Job) -> Plan:
        inputs = job.widened()
        return backward(functools.partial(plan, job), [inputs[i] for i in differentiable], inputs[-1])

    return {f"{name}_forward": forward, f"{name}_backward": reverse}


OPERATORS: dict[str, Operator] = {
    "roialign_forward": roi_align,
    "roi_align_backward": roi_align_backward,
    "roi_align_rotated_forward": roi_align_rotated,
    "roi_align_rotated_backward": roi_align_rotated_backward,
    **both_directions("ms_deform_attn", attention_plan, (0, 3, 4)),
    **both_directions("carafe", carafe_plan, (0, 1)),
}
