"""Functions of each element."""

import numpy as np
import torch

from workloads.model import Peer, Race, Sizes, workload


@workload(2)
def log(n: Sizes) -> Race:
    x = torch.rand(n(1 << 20)) * 100 + 0.01
    y = torch.empty_like(x)
    peers: dict[str, Peer] = {"torch": lambda: torch.log(x, out=y), "numpy": lambda: np.log(x.numpy(), out=y.numpy())}
    return Race("log", "", [x], [x.log()], peers, limit=1e-6)


@workload(5)
def lgamma(n: Sizes) -> Race:
    x = torch.rand(n(1 << 20)) * 40 - 10
    y = torch.empty_like(x)
    return Race("lgamma", "", [x], [x.double().lgamma().float()], {"torch": lambda: torch.lgamma(x, out=y)}, limit=1e-6)


@workload(0.95)
def div_half(n: Sizes) -> Race:
    a, b = (torch.rand(2, n(1 << 22)) + 0.5).half()
    y = torch.empty_like(a)
    return Race("div", "", [a, b], [a / b], {"torch": lambda: torch.div(a, b, out=y)})
