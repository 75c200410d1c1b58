"""The workloads of race.py: shapes from real models, and every peer that runs each on a CPU.

A peer gets its input in the layout that it prefers, prepared outside the timing. A target is peer time / opkiln time.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mmcv.ops as mm
import numpy as np
import onnx.helper as oh
import onnxruntime
import torch
import torchvision.ops as tv
from torch import Tensor
from torch.nn.functional import pad

Peer = Callable[[], Any]


class Shape(NamedTuple):
    """An output that opkiln's own reference computes."""

    shape: list[int]
    dtype: torch.dtype = torch.float32


@dataclass
class Race:
    op: str
    params: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor | Shape]
    peers: dict[str, Peer]
    limit: float = 1e-4


class Sizes:
    """n(size) is size itself, or with a seed a size within 25% of it."""

    def __init__(self, seed: int, name: str) -> None:
        self.rng = random.Random(f"{seed} {name}") if seed else None

    def __call__(self, size: int, step: int = 1) -> int:
        return max(1, round(size * self.rng.uniform(0.75, 1.25) / step)) * step if self.rng else size


Build = Callable[[Sizes], Race]


class Workload(NamedTuple):
    name: str
    family: str
    target: float
    build: Build


ALL: list[Workload] = []


def workload(family: str, target: float) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        ALL.append(Workload(build.__name__, family, target, build))
        return build

    return register


def ort(op: str, inputs: list[Tensor], constants: int = 0, **attrs: float) -> Peer:
    """One ONNX Runtime operator. The last `constants` inputs are weights, which it may pack ahead of time."""
    arrays = {f"x{i}": np.ascontiguousarray(t.numpy()) for i, t in enumerate(inputs)}
    kinds = {name: oh.np_dtype_to_tensor_dtype(a.dtype) for name, a in arrays.items()}
    fed = dict(list(arrays.items())[: len(arrays) - constants])
    graph = oh.make_graph(
        [oh.make_node(op, list(arrays), ["y"], **attrs)],
        "g",
        [oh.make_tensor_value_info(k, kinds[k], a.shape) for k, a in fed.items()],
        [oh.make_empty_tensor_value_info("y")],
        [oh.make_tensor(k, kinds[k], a.shape, a.tobytes(), raw=True) for k, a in arrays.items() if k not in fed],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model = oh.make_model(graph, opset_imports=[oh.make_opsetid("", 19)], ir_version=10)
    runtime = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: runtime.run(None, fed)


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


def feature_map(n: Sizes) -> tuple[Tensor, Tensor]:
    """The finest level of Mask R-CNN, and boxes on it."""
    rois = pad(corners(detections(n(1000))[0]).clamp(min=0), (1, 0))
    return torch.randn(1, n(256, 4), n(200), n(304)), rois


@workload("vision", 15)
def roi_align(n: Sizes) -> Race:
    x, rois = feature_map(n)
    inputs = [x, rois[:, 1:], rois[:, 0].long()]
    peers: dict[str, Peer] = {
        "torchvision": lambda: tv.roi_align(x, rois, 7, 0.25, 2, True),
        "onnxruntime": ort("RoiAlign", inputs, output_height=7, output_width=7, sampling_ratio=2, spatial_scale=0.25),
    }
    params = "roialign_param { pooled_height: 7 pooled_width: 7 sampling_ratio: 2 spatial_scale: 0.25 aligned: true }"
    return Race("roialign_forward", params, [nhwc(x), rois], [nhwc(peers["torchvision"]())], peers)


@workload("vision", 15)
def roi_align_backward(n: Sizes) -> Race:
    x, rois = feature_map(n)
    g = torch.randn(len(rois), x.shape[1], 7, 7)

    def peer() -> Tensor:
        return torch.ops.torchvision._roi_align_backward(g, rois, 0.25, 7, 7, *x.shape, 2, True)

    params = "roi_align_backward_param { spatial_scale: 0.25 sampling_ratio: 2 aligned: true }"
    return Race("roi_align_backward", params, [nhwc(g), rois], [nhwc(peer())], {"torchvision": peer})


def nms(count: int) -> Race:
    b, scores = detections(count)
    b = corners(b)
    inputs = [b[None], scores[None, None], torch.tensor([count]), torch.tensor([0.5])]
    peers: dict[str, Peer] = {
        "torchvision": lambda: tv.nms(b, scores, 0.5),
        "mmcv": lambda: mm.nms(b, scores, 0.5),
        "onnxruntime": ort("NonMaxSuppression", inputs, 2),
    }
    keep = peers["torchvision"]()
    outputs = [pad(keep, (0, count - len(keep))).int(), torch.tensor([len(keep)]).int()]
    params = f"nms_param {{ run_mode: 0 max_output_boxes: {count} iou_threshold: 0.5 }}"
    return Race("nms", params, [b, scores], outputs, peers)


@workload("boxes", 3)
def nms_1k(n: Sizes) -> Race:
    return nms(n(1000))


@workload("boxes", 20)
def nms_20k(n: Sizes) -> Race:
    return nms(n(20000))


@workload("boxes", 100)
def nms_rotated(n: Sizes) -> Race:
    b, scores = detections(n(4000))
    outputs = [Shape([len(b)], torch.int32), Shape([1], torch.int32)]
    params = "nms_rotated_param { iou_threshold: 0.3 }"
    return Race("nms_rotated", params, [b, scores], outputs, {"mmcv": lambda: mm.nms_rotated(b, scores, 0.3)})


@workload("boxes", 200)
def box_iou_rotated(n: Sizes) -> Race:
    a, b = detections(n(5000))[0], detections(n(200))[0]
    return Race("box_iou_rotated", "", [a, b], [Shape([len(a), len(b)])], {"mmcv": lambda: mm.box_iou_rotated(a, b)})


@workload("boxes", 15)
def bbox_overlaps(n: Sizes) -> Race:
    a, b = corners(detections(n(100))[0]), corners(detections(n(50000))[0])
    peers: dict[str, Peer] = {"torchvision": lambda: tv.box_iou(a, b), "mmcv": lambda: mm.bbox_overlaps(a, b)}
    return Race("bbox_overlaps", "", [a, b], [peers["torchvision"]()], peers)


def matmul(m: int, k: int, n: int) -> Race:
    a, b, d = torch.randn(m, k), torch.randn(k, n), torch.empty(m, n)
    peers: dict[str, Peer] = {"torch (MKL)": lambda: torch.mm(a, b, out=d), "onnxruntime": ort("MatMul", [a, b])}
    return Race("matmul", "", [a, b], [a @ b], peers)


@workload("dense", 0.95)
def matmul_square(n: Sizes) -> Race:
    return matmul(n(2048), n(2048), n(2048))


@workload("dense", 2)
def matmul_skinny(n: Sizes) -> Race:
    return matmul(n(8), n(4096), n(4096))


@workload("dense", 1.1)
def matmul_batched(n: Sizes) -> Race:
    a, b = torch.randn(2, n(96), n(197), 64)
    d, bt = torch.empty(len(a), a.shape[1], a.shape[1]), b.mT
    return Race("batch_matmul_bcast", "", [a, b], [a @ bt], {"torch (MKL)": lambda: torch.bmm(a, bt, out=d)})


@workload("pointwise", 2)
def log(n: Sizes) -> Race:
    x = torch.rand(n(1 << 20)) * 100 + 0.01
    y = torch.empty_like(x)
    peers: dict[str, Peer] = {"torch": lambda: torch.log(x, out=y), "numpy": lambda: np.log(x.numpy(), out=y.numpy())}
    return Race("log", "", [x], [x.log()], peers, limit=1e-6)


@workload("pointwise", 5)
def lgamma(n: Sizes) -> Race:
    x = torch.rand(n(1 << 20)) * 40 - 10
    y = torch.empty_like(x)
    return Race("lgamma", "", [x], [x.double().lgamma().float()], {"torch": lambda: torch.lgamma(x, out=y)}, limit=1e-6)


@workload("pointwise", 0.95)
def div_half(n: Sizes) -> Race:
    a, b = (torch.rand(2, n(1 << 22)) + 0.5).half()
    y = torch.empty_like(a)
    return Race("div", "", [a, b], [a / b], {"torch": lambda: torch.div(a, b, out=y)})
