"""Inputs and layouts that several families share."""

import torch
from torch import Tensor
from torch.nn.functional import pad


def nhwc(t: Tensor) -> Tensor:
    return t.permute(0, 2, 3, 1)


def detections(count: int) -> tuple[Tensor, Tensor]:
    """Boxes (cx, cy, w, h, angle) in clusters of about 20, as a detector gives them, and distinct scores."""
    seeds = torch.rand(count // 20 + 1, 5) * torch.tensor([1216, 800, 112, 112, 3.1]) + torch.tensor([0, 0, 16, 16, 0])
    b = seeds[torch.randint(len(seeds), (count,))]
    centres = b[:, :2] + 0.1 * b[:, 2:4] * torch.randn(count, 2)
    sizes = b[:, 2:4] * (0.15 * torch.randn(count, 2)).exp()
    angles = b[:, 4:] + 0.1 * torch.randn(count, 1)
    return torch.cat([centres, sizes, angles], 1), (torch.randperm(count) + 1.0) / (count + 1)


def corners(b: Tensor) -> Tensor:
    return torch.cat([b[:, :2] - b[:, 2:4] / 2, b[:, :2] + b[:, 2:4] / 2], 1)


def padded(values: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """An output of variable length as opkiln has it: int32 values followed by zeros, and their number."""
    return pad(values, (0, size - len(values))).int(), torch.tensor([len(values)]).int()
