"""Overlaps and suppression."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln import Decline
from opkiln_torch.job import Job, Operator, Plan, torchvision_ops


def overlaps_by_mmcv(job: Job, function: Callable[..., Tensor], *extra: int) -> Plan:
    a, b = job.packed()
    return Plan(lambda: function(a, b, "iof" if job["mode"] else "iou", job["aligned"], *extra))


def bbox_overlaps(job: Job) -> Plan:
    a, b = job.widened()
    offset = job["offset"]

    def run() -> Tensor:
        (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = (a if job["aligned"] else a[:, None]).unbind(-1), b.unbind(-1)
        width = torch.minimum(ax2 + offset, bx2 + offset).sub_(torch.maximum(ax1, bx1)).clamp_(min=0)
        shared = torch.minimum(ay2 + offset, by2 + offset).sub_(torch.maximum(ay1, by1)).clamp_(min=0).mul_(width)
        whole = (ax2 - ax1 + offset) * (ay2 - ay1 + offset)
        if job["mode"] == 0:
            whole = (whole + (bx2 - bx1 + offset) * (by2 - by1 + offset)).sub_(shared)
        return shared.div_(whole.clamp_(min=offset))

    return job.mmcv_or(lambda mmcv: overlaps_by_mmcv(job, mmcv.bbox_overlaps, offset), lambda: Plan(run))


def rotated_ratio(a: Tensor, b: Tensor, over_first: bool = False) -> Tensor:
    """The overlap of a[i] and b[i]. In a's own frame, b's outline clamped to a encloses just what they share."""
    centre = torch.view_as_complex((b[:, :2] - a[:, :2]).contiguous()) * torch.polar(torch.ones_like(a[:, 4]), -a[:, 4])
    turn = torch.polar(torch.ones_like(a[:, 4]), b[:, 4] - a[:, 4])
    u, v = turn * b[:, 2] / 2, turn * b[:, 3] * 0.5j
    corners = torch.view_as_real(centre + torch.stack([u + v, v - u, -u - v, u - v]))  # [4, P, 2]
    edges, half = corners.roll(-1, 0) - corners, a[:, 2:4] / 2
    # A clamped edge bends where it enters and leaves each of a's two slabs.
    low, high = (((side - corners) / edges).nan_to_num_(0).clamp_(0, 1) for side in (-half, half))
    enter, leave = torch.minimum(low, high), torch.maximum(low, high)
    inner = enter.amax(-1), leave.amin(-1)
    bends = torch.stack([enter.amin(-1), torch.minimum(*inner), torch.maximum(*inner), leave.amax(-1)], 1)
    outline = torch.addcmul(corners[:, None], bends[..., None], edges[:, None]).clamp_(-half, half).flatten(0, 1)
    x, y = (outline - outline[0]).unbind(-1)
    shared = (x[:-1] * y[1:] - x[1:] * y[:-1]).sum(0).abs_() / 2
    area_a, area_b = a[:, 2] * a[:, 3], b[:, 2] * b[:, 3]
    smaller = torch.minimum(area_a, area_b)
    real = (shared > 8 * torch.finfo(a.dtype).eps * smaller) & (smaller >= 1e-14)  # not rounding noise
    return torch.where(real, shared / (area_a if over_first else area_a + area_b - shared), 0)


def within_reach(a: Tensor, b: Tensor) -> Tensor:
    """Whether the circles around a[i] and b[j] meet. Only such pairs are clipped."""
    reach_a, reach_b = (t[:, 2].hypot(t[:, 3]) / 2 for t in (a, b))
    return (a[:, 0, None] - b[:, 0]).hypot_(a[:, 1, None] - b[:, 1]).sub_(reach_b) < reach_a[:, None]


def box_iou_rotated(job: Job) -> Plan:
    a, b = job.widened()

    def run() -> Tensor:
        if job["aligned"]:
            return rotated_ratio(a, b, job["mode"] == 1)
        i, j = within_reach(a, b).nonzero(as_tuple=True)
        return a.new_zeros(len(a), len(b)).index_put_((i, j), rotated_ratio(a[i], b[j], job["mode"] == 1))

    return job.mmcv_or(lambda mmcv: overlaps_by_mmcv(job, mmcv.box_iou_rotated), lambda: Plan(run))


def suppress_rotated(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """The greedy choice, as the fixed point of "keep a box unless a kept one before it overlaps it"."""
    order = scores.argsort(descending=True, stable=True)
    boxes = boxes[order]
    i, j = within_reach(boxes, boxes).triu_(1).nonzero(as_tuple=True)
    (over,) = (rotated_ratio(boxes[i], boxes[j]) > threshold).nonzero(as_tuple=True)
    i, j = i[over], j[over]
    kept = torch.ones_like(order, dtype=torch.int32)
    while True:
        before, kept = kept, (torch.zeros_like(kept).index_add_(0, j, kept[i]) == 0).int()
        if torch.equal(before, kept):
            return order[kept.bool()]


def counted(job: Job, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The two outputs of a suppression: rows padded with zeros, and their count."""
    return F.pad(rows.flatten(), [0, job.outputs[0].numel() - rows.numel()]), torch.tensor(len(rows))


def rotated_nms_plan(job: Job, boxes: Tensor, scores: Tensor) -> Plan:
    boxes, scores, threshold = boxes.contiguous(), scores.contiguous(), job["iou_threshold"]
    if threshold < 0:
        raise Decline("a negative iou_threshold")

    def plan(run: Callable[[], Tensor]) -> Plan:
        return Plan(run if len(boxes) else scores.long, lambda kept: counted(job, kept))

    return job.mmcv_or(
        lambda mmcv: plan(lambda: mmcv.nms_rotated(boxes, scores, threshold)[1]),
        lambda: plan(lambda: suppress_rotated(boxes, scores, threshold)),
    )


def nms_rotated(job: Job) -> Plan:
    boxes, scores = job.widened()
    return rotated_nms_plan(job, boxes[:, :5], scores)


def nms(job: Job) -> Plan:
    boxes, scores = job.widened()
    if job["input_layout"] == "NMS_INPUT_LAYOUT_ATTR_NUM":
        boxes = boxes.mT
    if boxes.shape[-1] == 7:
        return rotated_nms_plan(job, boxes[:, [0, 1, 3, 4, 6]], torch.arange(len(boxes), 0, -1).to(boxes))
    offset = job["offset"] if job["algo"] == "NMS_ALGO_INCLUDE_BOUNDARY" or boxes.dim() == 3 else 0
    if boxes.dim() == 2:
        boxes, scores = boxes[None], scores[None, None]
    p, q = boxes[..., :2], boxes[..., 2:]
    low, high = (p - q / 2, p + q / 2) if job["box_mode"] == "NMS_BOX_CENTER" else (torch.minimum(p, q), torch.maximum(p, q))
    corners, scores = torch.cat([low, high + offset], -1), scores.to(boxes.dtype).contiguous()
    lists = [(image, label) for image in range(scores.shape[0]) for label in range(scores.shape[1])]
    threshold, floor, limit = job["iou_threshold"], job["confidence_threshold"], job["max_output_boxes"]

    def finish(chosen: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        kept = [(index[score > floor][:limit], score[score > floor][:limit]) for index, score in chosen]
        if job["mode"] == "NMS_BATCH_AND_CLASS":
            triples = [[*place, i] for place, (index, _) in zip(lists, kept) for i in index.tolist()]
            return counted(job, torch.tensor(triples, dtype=torch.int64))
        ((index, score),) = kept
        if job["mode"] == "NMS_INDICES":
            return counted(job, index)
        rows = torch.cat([score[:, None], boxes[0, index]], 1)
        if job["mode"] == "NMS_CONFIDENCE_AND_POS_1":
            return counted(job, rows)
        return counted(job, F.pad(rows.T, [0, limit - len(rows)]))[0], torch.tensor(len(rows))

    def soft(mmcv: ModuleType) -> Plan:
        method = "linear" if job["method_mode"] == "NMS_SOFT_NMS_LINEAR" else "gaussian"
        settings = (threshold, 2 * job["soft_nms_sigma"], floor, method)
        return Plan(
            lambda: [mmcv.soft_nms(corners[image], scores[image, label], *settings) for image, label in lists],
            lambda chosen: finish([(index, rows[:, 4]) for rows, index in chosen]),
        )

    if job["method_mode"] == "NMS_SOFT_NMS_LINEAR" or (job["method_mode"] == "NMS_SOFT_NMS_GAUSSIAN" and job["soft_nms_sigma"]):
        return job.mmcv_or(soft)
    ops, candidates = torchvision_ops(), []
    for image, label in lists:
        (index,) = (scores[image, label] > floor).nonzero(as_tuple=True)
        candidates.append((index, corners[image, index], scores[image, label, index]))
    return Plan(
        lambda: [ops.nms(some, their_scores, threshold) for _, some, their_scores in candidates],
        lambda chosen: finish([(index[k], score[k]) for k, (index, _, score) in zip(chosen, candidates)]),
    )


OPERATORS: dict[str, Operator] = {
    "bbox_overlaps": bbox_overlaps,
    "box_iou_rotated": box_iou_rotated,
    "nms": nms,
    "nms_rotated": nms_rotated,
}
