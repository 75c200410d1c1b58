"""Convolution, with its fused epilogue, and its two gradients."""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln_torch.dense import require_one_float_dtype
from opkiln_torch.job import Job, Operator, Plan, channels_first, channels_last, require_elements


class Convolution:
    """A job's geometry, and its tensors in PyTorch's order of dims and in one memory format."""

    def __init__(self, job: Job, channels_innermost: bool) -> None:
        self.job, self.dims = job, job.inputs[0].dim() - 2
        innermost = torch.channels_last if self.dims == 2 else torch.channels_last_3d
        self.format = innermost if channels_innermost else torch.contiguous_format
        pad = job["pad"] or [0] * 2 * self.dims
        self.stride, self.dilation = job["stride"] or [1] * self.dims, job["dilation"] or [1] * self.dims
        # PyTorch pads both sides alike. What one side has beyond that takes a padded copy.
        self.padding = list(map(min, pad[::2], pad[1::2]))
        self.excess = [pad[2 * d + side] - self.padding[d] for d in reversed(range(self.dims)) for side in (0, 1)]
        self.groups, self.scale = job["group_count"], self.fused("result_scale", 1)

    def fused(self, name: str, default: float) -> float:
        return float(self.job.call.params.get(f"convolution_param.{name}", default))

    def input(self, i: int) -> Tensor:
        return from_layout(self.job.inputs[i], self.job.call.inputs[i].layout).clone(memory_format=self.format)

    def blank_output(self) -> Tensor:
        return torch.empty_like(from_layout(self.job.outputs[0], self.job.call.outputs[0].layout), memory_format=self.format)

    def padded(self, x: Tensor) -> Tensor:
        return F.pad(x, self.excess) if any(self.excess) else x

    def scaled(self, t: Tensor) -> Tensor:
        return t if self.scale == 1 else t.mul_(self.scale)

    def gradients(self, dy: Tensor, x: Tensor, w: Tensor, wanted: int) -> Tensor:
        geometry = (self.stride, self.padding, self.dilation, False, [0] * self.dims, self.groups)
        return torch.ops.aten.convolution_backward(dy, x, w, None, *geometry, [i == wanted for i in range(3)])[wanted]

    def plan(self, run: Callable[[], Tensor]) -> Plan:
        return Plan(run, lambda t: to_layout(t, self.job.call.outputs[0].layout))


def from_layout(t: Tensor, layout: str) -> Tensor:
    """A view of a case's tensor with PyTorch's order of dims."""
    if layout == "HWCN":
        return t.movedim((-1, -2), (0, 1))
    return channels_first(t) if layout.endswith("C") else t


def to_layout(t: Tensor, layout: str) -> Tensor:
    if layout == "HWCN":
        return t.movedim((0, 1), (-1, -2))
    return channels_last(t) if layout.endswith("C") else t


def forward(c: Convolution) -> list[Plan]:
    x, w, bias = c.input(0), c.input(1), [*c.job.inputs, None][2]
    bias = None if bias is None else bias.flatten().contiguous()
    side_scale, bound = c.fused("side_input_scale", 0), c.fused("activation_x", 0)
    z = c.input(3) if side_scale else None
    mode = c.job.call.params.get("convolution_param.activation", "NONE")
    activations: dict[str, Callable[[Tensor], Tensor]] = {
        "NONE": lambda y: y,
        "SIGMOID": torch.sigmoid_,
        "TANH": torch.tanh_,
        "RELU": torch.relu_,
        "RELU6": lambda y: y.clamp_(0, 6),
        "RELU_X": lambda y: y.clamp_(0, bound),
        "BAND_PASS": lambda y: y.clamp_(-bound, bound),
        "ELU": F.elu_,
        "LEAKY_RELU": lambda y: F.leaky_relu_(y, bound),
    }
    convolve, geometry = F.conv2d if c.dims == 2 else F.conv3d, (c.stride, c.padding, c.dilation, c.groups)

    def run() -> Tensor:
        if c.scale == 1 or bias is None:
            y = c.scaled(convolve(c.padded(x), w, bias, *geometry))
        else:
            y = convolve(c.padded(x), w, None, *geometry)
            torch.add(bias.view(-1, *[1] * c.dims), y, alpha=c.scale, out=y)
        return activations[mode](y if z is None else y.add_(z, alpha=side_scale))

    def run_fused() -> Tensor:
        if z is None:
            return torch.cudnn_convolution_relu(c.padded(x), w, bias, *geometry)
        return torch.cudnn_convolution_add_relu(c.padded(x), w, z, side_scale, bias, *geometry)

    return [c.plan(run), c.plan(run_fused)] if x.is_cuda and mode == "RELU" and c.scale == 1 else [c.plan(run)]


def backward_input(c: Convolution) -> list[Plan]:
    dy, w, dx = c.input(0), c.input(1), c.blank_output()
    x, unpad = c.padded(dx), [-n for n in c.excess]

    def run() -> Tensor:
        gradient = c.scaled(c.gradients(dy, x, w, 0))
        return F.pad(gradient, unpad) if any(unpad) else gradient

    return [c.plan(run)]


def backward_filter(c: Convolution) -> list[Plan]:
    x, dy, w = c.input(0), c.input(1), c.blank_output()
    return [c.plan(lambda: c.scaled(c.gradients(dy, c.padded(x), w, 1)))]


def in_either_format(plans: Callable[[Convolution], list[Plan]]) -> Operator:
    def operator(job: Job) -> Plan:
        require_one_float_dtype(job)
        require_elements(*job.inputs[:2])
        first, *others = plans(Convolution(job, True)) + plans(Convolution(job, False))
        first.alternatives = others
        return first

    return operator


OPERATORS: dict[str, Operator] = {
    "convolution_forward": in_either_format(forward),
    "convolution_backward_input": in_either_format(backward_input),
    "convolution_backward_filter": in_either_format(backward_filter),
}
