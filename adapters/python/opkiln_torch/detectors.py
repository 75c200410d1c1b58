"""What comes before and after a detector's network, and polygons."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from opkiln_torch.boxes import counted
from opkiln_torch.job import Job, Operator, Plan, torchvision_ops


def generate_proposals(job: Job) -> Plan:
    scores, deltas, anchors, variances, sizes = job.widened()
    scores, anchors, variances = scores.flatten(1), anchors.reshape(-1, 4), variances.reshape(-1, 4)
    deltas, ops = deltas.reshape(*scores.shape, 4), torchvision_ops()
    offset, candidates = int(job["pixel_offset"]), job["pre_nms_top_n"] if job["pre_nms_top_n"] > 0 else None

    def propose(image: int) -> Tensor:
        top = scores[image].argsort(descending=True, stable=True)[:candidates]  # topk orders ties as it likes
        (low, high), (shift, growth) = anchors[top].split(2, 1), (deltas[image, top] * variances[top]).split(2, 1)
        side = high - low + offset
        centre, half = low + side / 2 + shift * side, side * growth.clamp(max=math.log(62.5)).exp() / 2
        low, high = (t.minimum(sizes[image].flip(0) - offset).clamp(min=0) for t in (centre - half, centre + half - offset))
        rows = torch.cat([low, high, scores[image, top, None]], 1)[(high - low + offset >= max(job["min_size"], 1)).all(1)]
        if len(rows) == 0:
            return rows.new_zeros(1, 5)
        kept = ops.nms(torch.cat([rows[:, :2], rows[:, 2:4] + offset], 1), rows[:, 4], job["nms_thresh"])
        return rows[kept[: job["post_nms_top_n"]]]

    def finish(images: list[Tensor]) -> tuple[Tensor, ...]:
        rows = torch.cat([scores.new_zeros(0, 5), *images])
        padded = F.pad(rows, [0, 0, 0, len(job.outputs[0]) - len(rows)])
        return padded[:, :4], padded[:, 4], torch.tensor([len(own) for own in images]), torch.tensor(len(rows))

    return Plan(lambda: [propose(image) for image in range(len(scores))], finish)


def prior_box(job: Job) -> Plan:
    least, ratios, variances, *rest = job.widened()
    most = rest[0].tolist() if rest and rest[0] is not None else []
    sizes = []
    for i, side in enumerate(least.tolist()):
        square = [(math.sqrt(side * most[i]), 1.0)] if most else []
        own = [(side, ratio) for ratio in ratios.tolist()]
        if job["min_max_aspect_ratios_order"]:
            sizes += [(side, 1.0), *square, *(size for size in own if abs(size[1] - 1) >= 1e-6)]
        else:
            sizes += own + square
    halves = least.new_tensor([[side * ratio**0.5 / 2, side / ratio**0.5 / 2] for side, ratio in sizes])
    reach = torch.cat([-halves, halves], -1)
    image = least.new_tensor([job["im_width"], job["im_height"]] * 2)

    def run() -> tuple[Tensor, Tensor]:
        y, x = ((torch.arange(job[side]).to(least) + job["offset"]) * job[f"step_{side[0]}"] for side in ("height", "width"))
        boxes = (torch.stack(torch.meshgrid(x, y, indexing="xy") * 2, -1)[:, :, None] + reach).div_(image)
        return boxes.clamp_(0, 1) if job["clip"] else boxes, variances.expand_as(boxes).contiguous()

    return Plan(run)


def yolo_box(job: Job) -> Plan:
    x, sizes, anchors = job.widened()
    count, (height, width), reach, share = len(anchors) // 2, x.shape[2:], job["scale_x_y"], job["iou_aware_factor"]
    iou, head = x.tensor_split([count if job["iou_aware"] else 0], 1)
    head, image = head.unflatten(1, (count, -1)), sizes.flip(1).to(x)[:, None, :, None, None]
    cells = torch.stack(torch.meshgrid(torch.arange(width), torch.arange(height), indexing="xy")).to(x)
    pitch = image / x.new_tensor([width, height])[:, None, None]
    anchor = anchors.reshape(-1, 2, 1, 1) * pitch / job["downsample_ratio"] / 2

    def run() -> tuple[Tensor, Tensor]:
        confidence = head[:, :, 4:5].sigmoid()
        if job["iou_aware"]:
            confidence = confidence ** (1 - share) * iou[:, :, None].sigmoid() ** share
        dropped = confidence < job["conf_thresh"]
        centre, half = (cells + reach * head[:, :, :2].sigmoid() - (reach - 1) / 2) * pitch, head[:, :, 2:4].exp() * anchor
        low, high = centre - half, centre + half
        if job["clip_bbox"]:
            low, high = low.clamp(min=0), high.minimum(image - 1)
        scores = head[:, :, 5:].sigmoid().mul_(confidence.masked_fill(dropped, 0))
        return torch.cat([low, high], 2).masked_fill_(dropped, 0), scores

    return Plan(run)


def quad_areas(quads: Tensor) -> Tensor:
    """Twice the signed areas of [..., 4, 2]."""
    (ax, ay), (bx, by) = ((quads[..., i + 2, :] - quads[..., i, :]).unbind(-1) for i in range(2))
    return ax * by - ay * bx


def quad_ious(a: Tensor, b: Tensor) -> Tensor:
    """Of a[i] and b[i]: the signed sum, over pairs of edges, of the area between the two."""
    edges_a, edges_b = (torch.cat([q, q.roll(-1, 1) - q], -1) for q in (a, b))
    (x, y, dx, dy), (u, v, du, dv) = edges_a[:, :, None].unbind(-1), edges_b[:, None].unbind(-1)
    left, right = x.minimum(x + dx).maximum(u.minimum(u + du)), x.maximum(x + dx).minimum(u.maximum(u + du))
    first, last = (y - v + (at - x) * dy / dx - (at - u) * dv / du for at in (left, right))
    heights = first.abs() + last.abs()
    heights = heights.where(first * last >= 0, heights + 2 * first * last / heights)
    shared = (heights * (right - left) * (dx * du).sign()).where(left < right, 0).sum((1, 2)).abs() / 2
    union = quad_areas(a).abs() + quad_areas(b).abs() - shared
    return torch.where(union == 0, 1, shared / union)


def poly_nms(job: Job) -> Plan:
    """mmcv's nms_quadri is no use: it keeps other boxes unless all are rectangles."""
    (rows,) = job.widened()

    def run() -> Tensor:
        order = rows[:, 8].argsort(descending=True, stable=True)
        quads = rows[order, :8].unflatten(1, (4, 2))
        reaches, flat = (quads.amin(1)[:, None] <= quads.amax(1)).all(-1), quad_areas(quads) == 0
        i, j = (reaches & reaches.T | flat[:, None] & flat).triu_(1).nonzero(as_tuple=True)
        over = quad_ious(quads[i], quads[j]) > job["iou_threshold"]
        dropped = set()
        for box, other in zip(i[over].tolist(), j[over].tolist()):
            if box not in dropped:
                dropped.add(other)
        return order[[box for box in range(len(order)) if box not in dropped]].sort().values

    return Plan(run, lambda kept: counted(job, kept))


def before(p: Tensor, q: Tensor) -> Tensor:
    """The order of vertices by angle, given as x, y and the cosine times its magnitude."""
    (dx, dy, lead), own, other = (p - q).unbind(-1), p[..., 1], q[..., 1]
    ordered = (own > 0) & ((other < 0) | (other > 0) & (lead > 1e-8)) | (own < 0) & (other < 0) & (lead < 1e-8)
    return ordered & ((dx.abs() >= 1e-8) | (dy.abs() >= 1e-8))


def sort_vertices(job: Job) -> Plan:
    vertices, mask, counts = job.packed()

    def run() -> Tensor:
        x, y = vertices.unbind(-1)
        key = x * x.abs() / (x * x + y * y + 1e-8)
        keyed = torch.stack([x, y, key], -1)
        entries: list[Tensor] = []
        for _ in range(8):
            open_slots = mask & before(keyed.take_along_dim(entries[-1][..., None], -2), keyed) if entries else mask
            best, entry = keyed.new_tensor([1, -1e-8, 1]), torch.zeros_like(counts, dtype=torch.int64)
            for slot in range(24):
                takes = open_slots[..., slot] & before(keyed[..., slot, :], best)
                best, entry = keyed[..., slot, :].where(takes[..., None], best), entry.masked_fill(takes, slot)
            entries.append(entry[..., None])
        outline, places = torch.cat([*entries, entries[0]], -1), torch.arange(9, device=mask.device)
        twice = (outline[..., :4, None] == outline[..., None, 4:8]).sum((-1, -2)) == 4
        count = counts.where((counts != 8) | ~twice, 4).where(counts >= 3, -1)[..., None]
        unmasked, pad = (~mask[..., 8:]).max(-1, keepdim=True)
        return outline.where(places < count, outline[..., :1]).where(places <= count, (pad + 8) * unmasked)

    return job.mmcv_or(
        lambda extension: Plan(lambda: extension.diff_iou_rotated_sort_vertices_forward(vertices, mask, counts)),
        lambda: Plan(run),
        module="_ext",
    )


OPERATORS: dict[str, Operator] = {
    "generate_proposals_v2": generate_proposals,
    "prior_box": prior_box,
    "yolo_box": yolo_box,
    "poly_nms": poly_nms,
    "diff_iou_rotated_sort_vertices_forward": sort_vertices,
}
