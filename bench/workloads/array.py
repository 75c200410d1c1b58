"""Reductions, scans and sorting."""

import numpy as np
import torch

from workloads.data import padded
from workloads.model import Peer, Race, Sizes, workload


@workload(0.95)
def reduce_columns(n: Sizes) -> Race:
    x = torch.rand(n(4096), n(1024))
    peers: dict[str, Peer] = {"torch": lambda: x.sum(0), "numpy": lambda: x.numpy().sum(0)}
    return Race("reduce", "reduce_param { axis: 0 mode: REDUCE_TENSOR_ADD }", [x], [x.double().sum(0).float()], peers, limit=1e-6)


@workload(5)
def logcumsumexp(n: Sizes) -> Race:
    x = torch.randn(n(1024), n(1024))
    return Race("logcumsumexp", "logcumsumexp_param { dim: 1 }", [x], [x.logcumsumexp(1)], {"torch": lambda: x.logcumsumexp(1)})


@workload(3)
def unique(n: Sizes) -> Race:
    x = torch.randint(100000, (n(1 << 20),), dtype=torch.int32)
    peers: dict[str, Peer] = {
        "torch": lambda: x.unique(return_inverse=True),
        "numpy": lambda: np.unique(x.numpy(), return_inverse=True),
    }
    found, inverse = peers["torch"]()
    values, count = padded(found, len(x))
    params = "unique_param { mode: UNIQUE_SORT_ASCEND return_inverse: true }"
    return Race("unique", params, [x], [count, values, inverse.int()], peers)
