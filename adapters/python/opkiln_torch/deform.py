"""Deformable convolution, and the vision operators that only move elements."""

from __future__ import annotations

from types import ModuleType

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln_torch.job import Job, Operator, Plan, backward, channels_first, channels_last, nchw, require_elements, torchvision_ops


def deform_plan(job: Job, x: Tensor, offset: Tensor, mask: Tensor | None, weight: Tensor, bias: Tensor | None) -> Plan:
    """torchvision pads both sides alike, so uneven pads become part of the image."""
    require_elements(x, offset, weight)
    ops, (top, bottom, left, right) = torchvision_ops(), job["pad"]
    # Its backward pass fails on a 1x1 filter with channels-last strides, which contiguous() would keep.
    x, offset, weight = nchw(x), nchw(offset), channels_first(weight).clone(memory_format=torch.contiguous_format)
    mask = None if mask is None else nchw(mask)

    def run() -> Tensor:
        image, pad = (x, (top, left)) if (top, left) == (bottom, right) else (F.pad(x, [left, right, top, bottom]), (0, 0))
        y: Tensor = ops.deform_conv2d(image, offset, weight, bias, tuple(job["stride"]), pad, tuple(job["dilation"]), mask)
        return y

    return Plan(run, channels_last, [t for t in (x, offset, mask, weight, bias) if t is not None and t.requires_grad])


def deform_conv(job: Job) -> Plan:
    x, offset, *rest = job.widened()
    bias = rest.pop() if rest[-1].dim() == 1 else None
    return deform_plan(job, x, offset, rest[0] if len(rest) > 1 else None, rest[-1], bias)


def deform_conv_backward_data(job: Job) -> Plan:
    *sampled, weight, gradient = job.widened()
    return backward(lambda x, offset, mask=None: deform_plan(job, x, offset, mask, weight, None), sampled, gradient)


def deform_conv_backward_weight(job: Job) -> Plan:
    x, offset, *rest, gradient = job.widened()
    mask, learned = rest[0] if rest else None, [gradient.new_zeros(t.shape) for t in job.outputs]
    return backward(lambda weight, bias=None: deform_plan(job, x, offset, mask, weight, bias), learned, gradient)


def active_rotated_filter(job: Job) -> Plan:
    x, indices = job.packed()
    require_elements(x)
    return job.mmcv_or(lambda mmcv: Plan(lambda: mmcv.active_rotated_filter(x, indices)))


def psamask(kernel: str) -> Operator:
    """mmcv's kernels take float32 alone, and leave the zeros to the caller."""

    def operator(job: Job) -> Plan:
        source = nchw(job.widened()[0])
        require_elements(source)
        result, (batch, _, height, width) = source.new_empty(channels_first(job.outputs[0]).shape), source.shape
        sizes = {"num_": batch, "h_feature": height, "w_feature": width} | {
            name: job[name] for name in ("psa_type", "h_mask", "w_mask")
        }
        centre = {f"half_{name}": (job[name] - 1) // 2 for name in ("h_mask", "w_mask")}
        return job.mmcv_or(
            lambda extension: Plan(
                lambda: getattr(extension, kernel)(source, result.zero_(), **sizes, **centre), lambda _: channels_last(result)
            ),
            module="_ext",
        )

    return operator


def masked_im2col(job: Job) -> Plan:
    x, rows, cols = (t.contiguous() for t in job.inputs)
    require_elements(x, rows)
    settings = {name: job[name] for name in ("kernel_h", "kernel_w", "pad_h", "pad_w")}

    def native(extension: ModuleType) -> Plan:
        columns = x.new_empty(job.outputs[0].shape)
        return Plan(lambda: extension.masked_im2col_forward(x, rows, cols, columns, **settings), lambda _: columns)

    def composite() -> Plan:
        def run() -> Tensor:
            ys = rows + torch.arange(job["kernel_h"], device=x.device)[:, None, None] - job["pad_h"]
            xs = cols + torch.arange(job["kernel_w"], device=x.device)[:, None] - job["pad_w"]
            return F.pad(x[0], [0, 1, 0, 1])[:, ys.clamp(-1, x.shape[2]), xs.clamp(-1, x.shape[3])]

        return Plan(run)

    return job.mmcv_or(native, composite, module="_ext")


def masked_col2im(job: Job) -> Plan:
    columns, rows, cols = (t.contiguous() for t in job.inputs)
    require_elements(columns)
    image = columns.new_empty(job.outputs[0].shape)
    sizes = dict(zip(("channels", "height", "width"), image.shape[1:]))

    def native(extension: ModuleType) -> Plan:
        return Plan(lambda: extension.masked_col2im_forward(columns, rows, cols, image.zero_(), **sizes), lambda _: image)

    def place() -> Tensor:
        image.zero_()[0, :, rows, cols] = columns
        return image

    return job.mmcv_or(native, lambda: Plan(place), module="_ext")


def tin_shift(job: Job) -> Plan:
    x, shifts = (t.contiguous() for t in job.inputs)
    require_elements(x)
    (clips, frames), groups = x.shape[:2], shifts.shape[1]

    def gather() -> Tensor:
        sources = (torch.arange(frames, device=x.device)[:, None] - shifts[:, None].long())[..., None]
        moved = x.view(clips, frames, groups, -1).take_along_dim(sources.clamp(0, frames - 1), 1)
        return moved.masked_fill_((sources < 0) | (sources >= frames), 0)

    return job.mmcv_or(lambda mmcv: Plan(lambda: mmcv.tin_shift(x, shifts)), lambda: Plan(gather))


OPERATORS: dict[str, Operator] = {
    "dcn_forward": deform_conv,
    "dcn_backward_data": deform_conv_backward_data,
    "dcn_backward_weight": deform_conv_backward_weight,
    "active_rotated_filter_forward": active_rotated_filter,
    "psamask_forward": psamask("psamask_forward"),
    "psamask_backward": psamask("psamask_backward"),
    "masked_im2col_forward": masked_im2col,
    "masked_col2im_forward": masked_col2im,
    "tin_shift_forward": tin_shift,
    "tin_shift_backward": tin_shift,
}
