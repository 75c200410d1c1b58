"""The workloads of the GPU race, at the sizes of real models, and how each is written as a case."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Target:
    """Either suffices: a ratio to PyTorch, or a share of the device's bandwidth."""

    ratio: float
    bandwidth: float = math.inf


OWN, VENDOR, TUNED = Target(2, 0.7), Target(0.95), Target(1)
LIMITS = {"HALF": 2e-3, "BFLOAT16": 1e-2}


@dataclass(frozen=True)
class Tensor:
    """As an input it holds the given values, or else uniform ones."""

    shape: Sequence[int]
    dtype: str = "FLOAT"
    low: float = -1
    high: float = 1
    values: NDArray[Any] | None = None
    layout: str = "NHWC"  # if it has rank 4


def given(values: NDArray[Any]) -> Tensor:
    if values.dtype.kind == "i":
        return Tensor(values.shape, "INT32", values=values.astype(np.int32))
    return Tensor(values.shape, values=values.astype(np.float32))


@dataclass(frozen=True)
class Workload:
    name: str
    target: Target
    op: str
    params: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        lines = [f'op_name: "{self.op}"', self.params]
        for role, tensors in (("input", self.inputs), ("output", self.outputs)):
            for i, t in enumerate(tensors):
                data = ""
                if t.values is not None:
                    t.values.tofile(folder / f"{self.name}.{i}")
                    data = f'path: "{self.name}.{i}"'
                elif role == "input":
                    data = f"random_data {{ seed: {i + 1} distribution: UNIFORM lower_bound: {t.low} upper_bound: {t.high} }}"
                layout = t.layout if len(t.shape) == 4 else "ARRAY"
                form = f"shape {{ dims: {list(t.shape)} }} layout: LAYOUT_{layout} dtype: DTYPE_{t.dtype}"
                lines.append(f'{role} {{ id: "{role}{i}" {form} {data} }}')
        limit = 3e-3 if "allow_tf32" in self.params else LIMITS.get(self.outputs[0].dtype, 1e-5)
        lines.append(f"test_param {{ error_func: [DIFF1, DIFF2] error_threshold: [{limit}, {limit}] baseline_device: CPU }}")
        path = folder / f"{self.name}.prototxt"
        path.write_text("\n".join(lines) + "\n")
        return path


class Draws:
    """Random data, and sizes that differ from the usual ones unless the seed is 0."""

    def __init__(self, seed: int) -> None:
        self.seed, self.random = seed, np.random.default_rng(seed)

    def size(self, usual: int, step: int = 1) -> int:
        return max(round(usual * self.random.uniform(0.7, 1.3) / step), 1) * step if self.seed else usual

    def centred(self, count: int, extent: float, largest: float) -> NDArray[Any]:
        return np.hstack([self.random.uniform(0, extent, (count, 2)), self.random.uniform(largest / 16, largest, (count, 2))])

    def upright(self, count: int, extent: float = 1000, largest: float = 200) -> NDArray[Any]:
        b = self.centred(count, extent, largest)
        return np.hstack([b[:, :2] - b[:, 2:] / 2, b[:, :2] + b[:, 2:] / 2])

    def rotated(self, count: int, extent: float = 1000, largest: float = 200) -> NDArray[Any]:
        return np.hstack([self.centred(count, extent, largest), self.random.uniform(-math.pi, math.pi, (count, 1))])

    def regions(self, boxes: NDArray[Any], images: int) -> Tensor:
        return given(np.hstack([np.sort(self.random.integers(0, images, (len(boxes), 1)), axis=0), boxes]))

    def scores(self, count: int) -> Tensor:
        return given((self.random.permutation(count) + 1) / count)


def pointwise(d: Draws) -> Iterator[Workload]:
    x = Tensor([d.size(8192), d.size(4096)], low=0.1, high=8)
    half = Tensor([2 * x.shape[0], x.shape[1]], "HALF", -4, 4)
    yield Workload("log", OWN, "log", "", [x], [x])
    yield Workload("lgamma", OWN, "lgamma", "", [x], [x])
    yield Workload("div_half", OWN, "div", "", [half, replace(half, low=0.5)], [half])
    yield Workload("gelu_half", OWN, "activation", "[opkiln.activation_param] { mode: ACTIVATION_GELU }", [half], [half])
    yield Workload("silu", OWN, "activation", "[opkiln.activation_param] { mode: ACTIVATION_SILU }", [x], [x])
    yield Workload("add_broadcast", OWN, "op_tensor", "", [x, Tensor(x.shape[1:])], [x])
    yield Workload("add_n", OWN, "add_n", "", [x] * 4, [x])


def vision(d: Draws) -> Iterator[Workload]:
    channels, count = d.size(256, 8), d.size(1024)
    x, pooled = Tensor([2, d.size(200), d.size(304), channels]), Tensor([count, 7, 7, channels])
    boxes, tilted = d.regions(d.upright(count, 800), 2), d.regions(d.rotated(count, 800), 2)
    bins, upright = "pooled_height: 7 pooled_width: 7 spatial_scale: 0.25", "sampling_ratio: 2 aligned: true"
    yield Workload("roi_align", OWN, "roialign_forward", f"roialign_param {{ {bins} {upright} }}", [x, boxes], [pooled])
    params = f"roi_align_backward_param {{ spatial_scale: 0.25 {upright} }}"
    yield Workload("roi_align_backward", OWN, "roi_align_backward", params, [pooled, boxes], [x])
    for way, src, dst in (("forward", x, pooled), ("backward", pooled, x)):
        op = f"roi_align_rotated_{way}"
        yield Workload(op, OWN, op, f"{op}_param {{ {bins} sample_ratio: 2 }}", [src, tilted], [dst])

    height, width = d.size(100), d.size(150)
    shapes = np.array([[-(-height >> level), -(-width >> level)] for level in range(4)])
    sizes = shapes.prod(axis=1)
    value = Tensor([2, int(sizes.sum()), 8, 32], layout="ARRAY")
    weights, places = Tensor([*value.shape[:3], 4, 4], low=0), Tensor([*value.shape[:3], 4, 4, 2], low=0)
    inputs = [value, given(shapes), given(sizes.cumsum() - sizes), places, weights]
    yield Workload("deform_attn_forward", OWN, "ms_deform_attn_forward", "", inputs, [value])
    yield Workload("deform_attn_backward", OWN, "ms_deform_attn_backward", "", [*inputs, value], [value, places, weights])

    coarse = Tensor([2, d.size(50), d.size(76), channels])
    fine = Tensor([2, 2 * coarse.shape[1], 2 * coarse.shape[2], channels])
    mask, params = Tensor([*fine.shape[:3], 25]), "carafe_param { dimnb: 4 kernel_size: 5 group_size: 1 scale_factor: 2 }"
    yield Workload("carafe_forward", OWN, "carafe_forward", params, [coarse, mask], [fine])
    yield Workload("carafe_backward", OWN, "carafe_backward", params, [coarse, mask, fine], [coarse, mask])


def boxes_and_points(d: Draws) -> Iterator[Workload]:
    m, n = d.size(4096), d.size(8192)
    yield Workload("bbox_overlaps", OWN, "bbox_overlaps", "", [given(d.upright(m)), given(d.upright(n))], [Tensor([m, n])])
    m, n = d.size(1000), d.size(2000)
    yield Workload("box_iou_rotated", OWN, "box_iou_rotated", "", [given(d.rotated(m)), given(d.rotated(n))], [Tensor([m, n])])
    for name, n in (("nms_1k", d.size(1000)), ("nms_20k", d.size(20000)), ("nms_rotated", d.size(2000))):
        kept = [Tensor([n], "INT32"), Tensor([1], "INT32")]
        if name == "nms_rotated":
            yield Workload(name, OWN, name, "nms_rotated_param { iou_threshold: 0.3 }", [given(d.rotated(n)), d.scores(n)], kept)
        else:
            params = f"nms_param {{ run_mode: 0 max_output_boxes: {n} iou_threshold: 0.5 }}"
            yield Workload(name, OWN, "nms", params, [given(d.upright(n)), d.scores(n)], kept)
    dense, sparse = Tensor([4, d.size(16384), 3], high=10, low=0), Tensor([4, d.size(4096), 3], high=10, low=0)
    params, balls = "ball_query_param { max_radius: 0.8 nsample: 32 }", Tensor([*sparse.shape[:2], 32], "INT32")
    yield Workload("ball_query", OWN, "ball_query", params, [sparse, dense], [balls])
    yield Workload("three_nn", OWN, "three_nn_forward", "", [dense, sparse], [dense, replace(dense, dtype="INT32")])


def vendor(d: Draws) -> Iterator[Workload]:
    n, tf32 = d.size(4096, 8), "allow_tf32: 1"
    for name, dtype, rows, option in (
        ("matmul", "FLOAT", n, ""),
        ("matmul_tf32", "FLOAT", n, tf32),
        ("matmul_half", "HALF", n, ""),
        ("matmul_skinny", "BFLOAT16", 16, ""),
    ):
        a = Tensor([rows, n], dtype)
        yield Workload(name, VENDOR, "matmul", f"matmul_param {{ {option} }}", [a, Tensor([n, n], dtype)], [a])
    heads = Tensor([d.size(96), d.size(512, 8), 64], "HALF")
    scores = Tensor([*heads.shape[:2], heads.shape[1]], "HALF")
    yield Workload("matmul_batched", VENDOR, "batch_matmul_bcast", "", [heads, heads], [scores])

    rows, wave = d.size(8192), "COMPLEX_FLOAT"
    for name, lengths, src, dst in (
        ("fft_1024", [1024], Tensor([rows, 1024], wave), Tensor([rows, 1024], wave)),
        ("fft_real_400", [400], Tensor([4 * rows, 400]), Tensor([4 * rows, 201], wave)),
        ("fft_to_real_512", [512], Tensor([4 * rows, 257], wave), Tensor([4 * rows, 512])),
        ("fft_2d", [512, 512], Tensor([rows >> 8, 512, 512], wave), Tensor([rows >> 8, 512, 512], wave)),
    ):
        yield Workload(name, VENDOR, "fft", f"fft_param {{ rank: {len(lengths)} n: {lengths} }}", [src], [dst])

    batch = d.size(32)
    for name, dtype, side, ins, outs, k, stride, groups, option in (
        ("conv_3x3_half", "HALF", 56, 64, 64, 3, 1, 1, ""),
        ("conv_3x3", "FLOAT", 28, 128, 128, 3, 1, 1, ""),
        ("conv_3x3_tf32", "FLOAT", 14, 256, 256, 3, 1, 1, tf32),
        ("conv_1x1_half", "HALF", 56, 64, 256, 1, 1, 1, ""),
        ("conv_stem_half", "HALF", 224, 3, 64, 7, 2, 1, ""),
        ("conv_depthwise_half", "HALF", 56, 144, 144, 3, 1, 144, ""),
    ):
        params = f"dimnb: 4 pad: {[k // 2] * 4} stride: {[stride] * 2} group_count: {groups} {option}"
        params = f"convolution_forward_param {{ {params} }} [opkiln.convolution_param] {{ activation: RELU }}"
        inputs = [Tensor([batch, side, side, ins], dtype), Tensor([outs, k, k, ins // groups], dtype), Tensor([outs], dtype)]
        yield Workload(
            name, TUNED, "convolution_forward", params, inputs, [Tensor([batch, side // stride, side // stride, outs], dtype)]
        )


def workloads(seed: int) -> list[Workload]:
    return [w for family in (pointwise, vision, boxes_and_points, vendor) for w in family(Draws(seed))]
