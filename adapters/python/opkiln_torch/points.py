"""Neighbour search. cdist is no use: its fast form cancels digits, and so picks other neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType

import torch
from torch import Tensor

from opkiln_torch.job import Job, Operator, Plan, require_elements

MAX_PAIRS = 1 << 27  # held at once


def clouds(job: Job) -> tuple[Tensor, Tensor]:
    queries, points = job.packed()
    require_elements(points)
    return queries, points


def squared_distances(queries: Tensor, points: Tensor) -> Iterator[Tensor]:
    """Yields [B, some queries, points], for all the queries in order."""
    columns = points.permute(2, 0, 1).contiguous()[:, :, None]
    for some in queries.split(max(MAX_PAIRS // columns[0].numel(), 1), 1):
        x, y, z = ((some[..., axis, None] - columns[axis]).square_() for axis in range(3))
        yield x.add_(y).add_(z)


def three_nn(job: Job) -> Plan:
    queries, known = clouds(job)

    def native(extension: ModuleType) -> Plan:  # mmcv's wrapper would take the root
        results = torch.empty_like(queries), torch.empty_like(queries, dtype=torch.int32)
        sizes = {"b": len(queries), "n": queries.shape[1], "m": known.shape[1]}
        return Plan(lambda: extension.three_nn_forward(queries, known, *results, **sizes), lambda _: results)

    def nearest(distances: Tensor) -> list[Tensor]:
        found = [distances.min(-1, keepdim=True)]  # unlike topk, min gives a tie to the lowest index
        for _ in range(2):
            found.append(distances.scatter_(-1, found[-1].indices, torch.inf).min(-1, keepdim=True))
        return [torch.cat(column, -1) for column in zip(*found)]

    def run() -> list[list[Tensor]]:
        return [nearest(distances) for distances in squared_distances(queries, known)]

    return job.mmcv_or(native, lambda: Plan(run, lambda parts: [torch.cat(column, 1) for column in zip(*parts)]), module="_ext")


def ball_query(job: Job) -> Plan:
    centres, points = clouds(job)
    radii, wanted = (job["min_radius"], job["max_radius"]), job["nsample"]
    least, limit = torch.tensor(radii, dtype=points.dtype).square().tolist()
    ranks = torch.arange(1, wanted + 1, dtype=torch.int32, device=points.device)

    def first_matches(distances: Tensor) -> Tensor:
        matches = distances < limit
        if least > 0 or limit == 0:
            matches = matches & (distances >= least) | (distances == 0)
        so_far = matches.cumsum(-1, dtype=torch.int32)
        index = torch.searchsorted(so_far, ranks.expand(*so_far.shape[:2], -1).contiguous(), out_int32=True)
        return torch.where(index < points.shape[1], index, index[..., :1] % points.shape[1])

    return job.mmcv_or(
        lambda mmcv: Plan(lambda: mmcv.ball_query(*radii, wanted, points, centres)),
        lambda: Plan(lambda: [first_matches(d) for d in squared_distances(centres, points)], lambda parts: torch.cat(parts, 1)),
    )


OPERATORS: dict[str, Operator] = {"three_nn_forward": three_nn, "ball_query": ball_query}
