"""What a workload is."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")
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
    layout: str = "ARRAY"  # of the tensors with four axes


class Sizes:
    """n(size) is size itself, or with a seed a size within 25% of it."""

    def __init__(self, seed: int, name: str) -> None:
        self.rng = random.Random(f"{seed} {name}") if seed else None

    def __call__(self, size: int, step: int = 1) -> int:
        return max(1, round(size * self.rng.uniform(0.75, 1.25) / step)) * step if self.rng else size

    def pick(self, usual: T, *others: T) -> T:
        """The usual choice, or with a seed one of the others."""
        return self.rng.choice(others) if self.rng else usual


Build = Callable[[Sizes], Race]


class Workload(NamedTuple):
    name: str
    family: str
    target: float
    build: Build


REGISTERED: defaultdict[str, list[Workload]] = defaultdict(list)  # by module


def workload(target: float) -> Callable[[Build], Build]:
    """Registers a function as a workload of the family that its module names."""

    def register(build: Build) -> Build:
        REGISTERED[build.__module__].append(Workload(build.__name__, build.__module__.rpartition(".")[2], target, build))
        return build

    return register
