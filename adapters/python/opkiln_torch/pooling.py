"""Operators that pool regions of feature maps, or resample them."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln import Decline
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


def roi_pool(job: Job) -> Plan:
    x, rois = job.widened()
    require_elements(x, rois)
    torchvision_ops()  # which registers the kernel
    x, rois, settings = nchw(x), rois.contiguous(), (job["spatial_scale"], *job.outputs[0].shape[1:3])
    return Plan(lambda: torch.ops.torchvision.roi_pool(x, rois, *settings), lambda found: [channels_last(t) for t in found])


def roi_pool_backward(job: Job) -> Plan:
    pooled, rois, indices = job.widened()
    require_elements(pooled)
    torchvision_ops()
    tensors = (nchw(pooled), rois.contiguous(), nchw(indices))
    settings = (job["spatial_scale"], *pooled.shape[1:3], *channels_first(job.outputs[0]).shape)
    return Plan(lambda: torch.ops.torchvision._roi_pool_backward(*tensors, *settings), channels_last)


def own_channels(pooled: Tensor) -> Tensor:
    _, size, _, depth = pooled.shape
    channels = torch.arange(depth * size * size, dtype=torch.int32, device=pooled.device)
    return channels.view(depth, size, size).movedim(0, -1).expand(pooled.shape)


def position_sensitive_plan(job: Job, features: Tensor, rois: Tensor) -> Plan:
    """torchvision's ps_roi_pool cuts other bins, so this multiplies by each bin's shares of the rows and the columns."""
    require_elements(features, rois)
    (images, height, width, _), size, scale = features.shape, job["pooled_height"], job["spatial_scale"]

    def shares(first: Tensor, last: Tensor, pixels: int) -> Tensor:
        start = first * scale
        step = ((last + 1) * scale - start).clamp(min=0.1) / size
        edges = (torch.arange(size + 1, device=rois.device) * step[:, None] + start[:, None])[..., None]
        pixel = torch.arange(pixels, device=rois.device)
        inside = ((pixel >= edges[:, :-1].floor()) & (pixel < edges[:, 1:].ceil())).to(rois.dtype)
        return inside / inside.sum(-1, keepdim=True).clamp(min=1)

    def run() -> Tensor:
        x1, y1, x2, y2 = (rois.trunc() + (2 * rois.frac()).trunc())[:, 1:].unbind(1)  # halves round away from 0
        rows = F.one_hot(rois[:, 0].long(), images)[:, None, :, None] * shares(y1, y2, height)[:, :, None]
        strips = torch.einsum("riny,nyxdij->rijxd", rows, features.unflatten(3, (-1, size, size)))
        return torch.einsum("rijxd,rjx->rijd", strips, shares(x1, x2, width))

    return Plan(run, staged=[features])


def position_sensitive(job: Job) -> Plan:
    return Plan(position_sensitive_plan(job, *job.widened()).run, lambda pooled: [pooled, own_channels(pooled)])


def position_sensitive_backward(job: Job) -> Plan:
    gradient, channels, rois = job.widened()
    if not channels.equal(own_channels(gradient)):
        raise Decline("mapping_channel is not that of the forward pass")
    return linear_backward(job, lambda x: position_sensitive_plan(job, x, rois), gradient)


def crop_plan(_: Job, features: Tensor, grid: Tensor) -> Plan:
    require_elements(features, grid)
    x, stacked = nchw(features), grid.flip(-1).reshape(len(features), -1, *grid.shape[2:])
    return Plan(lambda: F.grid_sample(x, stacked, align_corners=True), channels_last, [x])


def clamped_samples(features: Tensor, image: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """Bilinear samples [..., C] of a map [N, H, W, C], which are 0 more than a pixel off it."""
    height, width = features.shape[1:3]
    on_map = (y >= -1) & (y <= height) & (x >= -1) & (x <= width)
    y, x = y.clamp(0, height - 1), x.clamp(0, width - 1)
    top, left = y.long(), x.long()
    u, v, right = (y - top)[..., None], (x - left)[..., None], (left + 1).clamp(max=width - 1)
    rows = (top, (top + 1).clamp(max=height - 1))
    upper, lower = ((1 - v) * features[image, row, left] + v * features[image, row, right] for row in rows)
    return torch.where(on_map[..., None], (1 - u) * upper + u * lower, 0)


def feature_align_plan(job: Job, features: Tensor, boxes: Tensor) -> Plan:
    require_elements(features)

    def native(mmcv: ModuleType) -> Plan:
        x, b = nchw(features), boxes.contiguous()
        return Plan(lambda: mmcv.rotated_feature_align(x, b, job["spatial_scale"], job["points"]), channels_last, [x])

    def run() -> Tensor:
        cy, cx, w, h = (boxes[..., :4] * job["spatial_scale"]).unbind(-1)
        cos, sin, total = boxes[..., 4].cos(), boxes[..., 4].sin(), features
        image = torch.arange(len(features), device=boxes.device)[:, None, None]
        for a, b in [(0, 0), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)][: job["points"]]:
            total = total + clamped_samples(features, image, cy + a * w * sin + b * h * cos, cx + a * w * cos - b * h * sin)
        return total

    return job.mmcv_or(native, lambda: Plan(run, staged=[features]))


def border_samples(job: Job, features: Tensor, boxes: Tensor) -> Tensor:
    """The samples [N, K, 4, points, C] along each side."""
    steps = job["pool_size"]
    t, (x1, y1, x2, y2) = torch.arange(steps + 1, device=boxes.device), boxes[..., None].unbind(2)
    dx, dy = t * (x2 - x1) / steps, t * (y2 - y1) / steps
    image = torch.arange(len(features), device=boxes.device)[:, None, None]
    sides = [(y1, x1 + dx), (y1 + dy, x1), (y2, x2 - dx), (y2 - dy, x2)]
    return torch.stack([clamped_samples(own, image, *side) for own, side in zip(features.chunk(4, -1), sides)], 2)


def border_align(job: Job) -> Plan:
    features, boxes = job.widened()
    require_elements(features, boxes)

    def native(extension: ModuleType) -> Plan:
        values = features.new_empty(channels_first(job.outputs[0]).shape)
        tensors = (nchw(features), boxes.contiguous(), values, torch.empty_like(values, dtype=torch.int32))
        return Plan(
            lambda: extension.border_align_forward(*tensors, pool_size=job["pool_size"]),
            lambda _: [channels_last(t) for t in tensors[2:]],
        )

    return job.mmcv_or(native, lambda: Plan(lambda: list(border_samples(job, features, boxes).max(3))), module="_ext")


def border_align_backward(job: Job) -> Plan:
    gradient, boxes, indices = job.widened()
    require_elements(gradient)

    def native(extension: ModuleType) -> Plan:
        tensors, image = (nchw(gradient), boxes.contiguous(), nchw(indices)), nchw(gradient.new_empty(job.outputs[0].shape))
        return Plan(
            lambda: extension.border_align_backward(*tensors, image.zero_(), pool_size=job["pool_size"]),
            lambda _: channels_last(image),
        )

    def winners(x: Tensor) -> Plan:
        return Plan(lambda: border_samples(job, x, boxes).gather(3, indices.long().unsqueeze(3)), staged=[x])

    return job.mmcv_or(native, lambda: linear_backward(job, winners, gradient), module="_ext")


def deform_pool_plan(job: Job, rois: Tensor, features: Tensor, *offsets: Tensor) -> Plan:
    require_elements(features, rois)
    bins, scale, ratio = (job["pooled_height"], job["pooled_width"]), job["spatial_scale"], job["sampling_ratio"]
    x, rois = nchw(features), rois.contiguous()
    if not offsets:
        ops = torchvision_ops()
        return Plan(lambda: ops.roi_align(x, rois, bins, scale, ratio, True), channels_last, [x])
    moves = offsets[0].contiguous()

    def native(mmcv: ModuleType) -> Plan:
        return Plan(lambda: mmcv.deform_roi_pool(x, rois, moves, bins, scale, ratio, job["gamma"]), channels_last, [x, moves])

    def bin_by_bin() -> Tensor:
        corner, sides = rois[:, 1:3, None, None], (rois[:, 3:] - rois[:, 1:3])[..., None, None]
        cells = torch.stack(torch.meshgrid(*(torch.arange(n, device=x.device) for n in bins), indexing="ij")).flip(0)
        size = sides / rois.new_tensor(bins[::-1])[:, None, None]
        start = corner + cells * size + job["gamma"] * sides * moves
        boxes = torch.cat([rois[:, :1, None, None].expand(-1, 1, *bins), start, start + size], 1)
        return torchvision_ops().roi_align(x, channels_last(boxes).reshape(-1, 5), 1, scale, ratio, True)

    # torchvision has no gradient for boxes.
    return job.mmcv_or(native, None if moves.requires_grad else lambda: Plan(bin_by_bin))


def adjoint(name: str, plan: Callable[[Job, Tensor, Tensor], Plan]) -> dict[str, Operator]:
    """For an operator that is linear in a map, and has one more input."""

    def reverse(job: Job) -> Plan:
        gradient, places = job.widened()
        return linear_backward(job, lambda x: plan(job, x, places), gradient)

    return {f"{name}_forward": lambda job: plan(job, *job.widened()), f"{name}_backward": reverse}


def deform_pool(job: Job) -> Plan:
    features, rois, *offsets = job.widened()
    return deform_pool_plan(job, rois, features, *offsets)


def deform_pool_backward(job: Job) -> Plan:
    gradient, features, rois, *offsets = job.widened()
    return backward(lambda *inputs: deform_pool_plan(job, rois, *inputs), [features, *offsets], gradient)


OPERATORS: dict[str, Operator] = {
    "roi_pooling_forward": roi_pool,
    "roi_pooling_backward": roi_pool_backward,
    "psroipool_forward": position_sensitive,
    "psroipool_backward": position_sensitive_backward,
    "border_align_forward": border_align,
    "border_align_backward": border_align_backward,
    "deform_roi_pool_forward": deform_pool,
    "deform_roi_pool_backward": deform_pool_backward,
    **adjoint("roi_crop", crop_plan),
    **adjoint("rotated_feature_align", feature_align_plan),
}
