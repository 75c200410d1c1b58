"""Mask R-CNN's finest level, DCNv2 in ResNet's third stage, an encoder layer of Deformable DETR, and CARAFE in an FPN."""

import mmcv.ops as mm
import torch
import torchvision.ops as tv
from mmcv.ops.multi_scale_deform_attn import multi_scale_deformable_attn_pytorch
from torch import Tensor
from torch.nn.functional import pad, unfold

from workloads.data import corners, detections, nhwc
from workloads.model import Peer, Race, Sizes, workload
from workloads.onnxpeer import ort


def feature_map(n: Sizes) -> tuple[Tensor, Tensor]:
    """The finest level of Mask R-CNN, and boxes on it."""
    rois = pad(corners(detections(n(1000))[0]).clamp(min=0), (1, 0))
    return torch.randn(1, n(256, 4), n(200), n(304)), rois


@workload(15)
def roi_align(n: Sizes) -> Race:
    x, rois = feature_map(n)
    inputs = [x, rois[:, 1:], rois[:, 0].long()]
    peers: dict[str, Peer] = {
        "torchvision": lambda: tv.roi_align(x, rois, 7, 0.25, 2, True),
        "onnxruntime": ort("RoiAlign", inputs, output_height=7, output_width=7, sampling_ratio=2, spatial_scale=0.25),
    }
    params = "roialign_param { pooled_height: 7 pooled_width: 7 sampling_ratio: 2 spatial_scale: 0.25 aligned: true }"
    return Race("roialign_forward", params, [nhwc(x), rois], [nhwc(peers["torchvision"]())], peers, layout="NHWC")


@workload(15)
def roi_align_backward(n: Sizes) -> Race:
    x, rois = feature_map(n)
    g = torch.randn(len(rois), x.shape[1], 7, 7)

    def peer() -> Tensor:
        return torch.ops.torchvision._roi_align_backward(g, rois, 0.25, 7, 7, *x.shape, 2, True)

    params = "roi_align_backward_param { spatial_scale: 0.25 sampling_ratio: 2 aligned: true }"
    return Race("roi_align_backward", params, [nhwc(g), rois], [nhwc(peer())], {"torchvision": peer}, layout="NHWC")


@workload(20)
def roi_align_rotated(n: Sizes) -> Race:
    x, rois = feature_map(n)[0], pad(detections(n(1000))[0], (1, 0))

    def peer() -> Tensor:
        return mm.roi_align_rotated(x, rois, (7, 7), 0.25, 2, True, False)

    params = "roi_align_rotated_forward_param { pooled_height: 7 pooled_width: 7 sample_ratio: 2 spatial_scale: 0.25 }"
    return Race("roi_align_rotated_forward", params, [nhwc(x), rois], [nhwc(peer())], {"mmcv": peer}, layout="NHWC")


@workload(12)
def roi_pool(n: Sizes) -> Race:
    x, rois = torch.randn(1, n(512, 4), 50, 76), feature_map(n)[1][:300]
    peers: dict[str, Peer] = {"torchvision": lambda: torch.ops.torchvision.roi_pool(x, rois, 0.0625, 7, 7)}
    params = "roi_pooling_forward_param { spatial_scale: 0.0625 }"
    return Race("roi_pooling_forward", params, [nhwc(x), rois], [nhwc(t) for t in peers["torchvision"]()], peers, layout="NHWC")


@workload(1.25)
def deform_conv(n: Sizes) -> Race:
    c, h, w = n(256, 4), n(50), n(76)
    x, offset, mask = torch.randn(1, c, h, w), 2 * torch.randn(1, 18, h, w), torch.rand(1, 9, h, w)
    weight = torch.randn(c, c, 3, 3) / 48
    peers: dict[str, Peer] = {
        "torchvision": lambda: tv.deform_conv2d(x, offset, weight, padding=1, mask=mask),
        "mmcv": lambda: mm.modulated_deform_conv2d(x, offset, mask, weight, None, 1, 1, 1, 1, 1),
        "onnxruntime": ort("DeformConv", [x, weight, offset, torch.zeros(c), mask], pads=[1, 1, 1, 1]),
    }
    geometry = "pad: [1, 1, 1, 1] stride: [1, 1] dilation: [1, 1]"
    params = f"dcn_param {{ dimnb: 4 {geometry} deformable_group: 1 conv_group: 1 im2col_step: 1 }}"
    inputs = [nhwc(t) for t in (x, offset, mask, weight)]
    return Race("dcn_forward", params, inputs, [nhwc(peers["torchvision"]())], peers, layout="NHWC")


@workload(20)
def deform_attention(n: Sizes) -> Race:
    h, w = n(100), n(134)
    shapes = torch.tensor([[-(-h >> k), -(-w >> k)] for k in range(4)])
    counts = shapes.prod(1)
    levels = [torch.cartesian_prod((torch.arange(a) + 0.5) / a, (torch.arange(b) + 0.5) / b) for a, b in shapes.tolist()]
    centres = torch.cat(levels).flip(1)
    q = len(centres)
    locations = centres[None, :, None, None, None] + 2 * torch.randn(1, q, 8, 4, 4, 2) / shapes.flip(1)[:, None]
    weights = torch.randn(1, q, 8, 16).softmax(-1).view(1, q, 8, 4, 4)
    value = torch.randn(1, q, 8, 32)

    def peer() -> Tensor:
        return multi_scale_deformable_attn_pytorch(value, shapes, locations, weights)

    inputs = [value, shapes.int(), (counts.cumsum(0) - counts).int(), locations, weights]
    return Race("ms_deform_attn_forward", "ms_deform_attn_forward_param {}", inputs, [peer().view(value.shape)], {"mmcv": peer})


@workload(40)
def carafe(n: Sizes) -> Race:
    c, h, w = n(256, 4), n(50), n(76)
    x, mask = torch.randn(1, c, h, w), torch.randn(1, 25, 2 * h, 2 * w).softmax(1)

    def peer() -> Tensor:
        y = torch.einsum("ckhw,khawb->chawb", unfold(x, 5, padding=2).view(c, 25, h, w), mask.view(25, h, 2, w, 2))
        return y.reshape(1, c, 2 * h, 2 * w)

    params = "carafe_param { dimnb: 4 kernel_size: 5 group_size: 1 scale_factor: 2 }"
    return Race("carafe_forward", params, [nhwc(x), nhwc(mask)], [nhwc(peer())], {"torch einsum": peer}, layout="NHWC")
