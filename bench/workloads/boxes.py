"""Suppression and overlaps, on boxes as a detector gives them."""

import mmcv.ops as mm
import torch
import torchvision.ops as tv

from workloads.data import corners, detections, padded
from workloads.model import Peer, Race, Shape, Sizes, workload
from workloads.onnxpeer import ort


def nms(count: int) -> Race:
    b, scores = detections(count)
    b = corners(b)
    inputs = [b[None], scores[None, None], torch.tensor([count]), torch.tensor([0.5])]
    peers: dict[str, Peer] = {
        "torchvision": lambda: tv.nms(b, scores, 0.5),
        "mmcv": lambda: mm.nms(b, scores, 0.5),
        "onnxruntime": ort("NonMaxSuppression", inputs, 2),
    }
    params = f"nms_param {{ run_mode: 0 max_output_boxes: {count} iou_threshold: 0.5 }}"
    return Race("nms", params, [b, scores], padded(peers["torchvision"](), count), peers)


@workload(3)
def nms_1k(n: Sizes) -> Race:
    return nms(n(1000))


@workload(20)
def nms_20k(n: Sizes) -> Race:
    return nms(n(20000))


@workload(100)
def nms_rotated(n: Sizes) -> Race:
    b, scores = detections(n(4000))
    outputs = [Shape([len(b)], torch.int32), Shape([1], torch.int32)]
    params = "nms_rotated_param { iou_threshold: 0.3 }"
    return Race("nms_rotated", params, [b, scores], outputs, {"mmcv": lambda: mm.nms_rotated(b, scores, 0.3)})


@workload(200)
def box_iou_rotated(n: Sizes) -> Race:
    a, b = detections(n(5000))[0], detections(n(200))[0]
    return Race("box_iou_rotated", "", [a, b], [Shape([len(a), len(b)])], {"mmcv": lambda: mm.box_iou_rotated(a, b)})


@workload(15)
def bbox_overlaps(n: Sizes) -> Race:
    a, b = corners(detections(n(100))[0]), corners(detections(n(50000))[0])
    peers: dict[str, Peer] = {"torchvision": lambda: tv.box_iou(a, b), "mmcv": lambda: mm.bbox_overlaps(a, b)}
    return Race("bbox_overlaps", "", [a, b], [peers["torchvision"]()], peers)
