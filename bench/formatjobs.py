"""The jobs of formats.py, and how NumPy and ml_dtypes do each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SLACK = 16 << 20  # bytes by which whole blocks may exceed the size asked for


@dataclass
class Job:
    """The target is met at either share of a copy's bandwidth, or ratio to the peer; and never behind the peer."""

    name: str
    request: dict[str, str]
    kind: str  # jobs of one kind share a pool, whose first elements are their source
    pool: Callable[[], Array]
    dtype: str
    shape: list[int]
    peer: Callable[[Array], Array]
    share: float = math.inf
    ratio: float = math.inf


# The stored dimensions. A capital is a plain axis or its blocks, and a small letter the place within a block.
STORED = {
    "NC1HWC0": "N C H W c",
    "NDC1HWC0": "N D C H W c",
    "FRACTAL_Z": "CHW N n c",
    "FRACTAL_Z_3D": "DCHW N n c",
    "ND FRACTAL_NZ": "K R r k",
    "ND FRACTAL_Z": "R K k r",
    "NC1HWC0 FRACTAL_Z": "CHW N n T",
}

# The sizes of plain axes. The one that is 0 grows until the stored tensor has the size asked for.
IMAGES = {
    "aligned": dict(N=0, C=64, D=4, H=56, W=56),
    "odd": dict(N=0, C=45, D=3, H=37, W=41),
    "c3": dict(N=0, C=3, D=2, H=224, W=224),
    "7x7": dict(N=0, C=512, D=2, H=7, W=7),
}
FILTERS = {
    "1x1": dict(N=0, C=4096, D=1, H=1, W=1),
    "3x3": dict(N=0, C=1024, D=3, H=3, W=3),
    "odd": dict(N=0, C=1001, D=3, H=3, W=3),
    "c3": dict(N=0, C=3, D=3, H=3, W=3),
}
MATRICES = {"aligned": dict(R=0, K=8192), "odd": dict(R=0, K=5003)}
BLOCKED = {"aligned": dict(N=0, C=64, H=4, W=4), "odd": dict(N=0, C=63, H=3, W=3)}

PAIRS = [
    *((plain, "NC1HWC0", IMAGES) for plain in ("NCHW", "NHWC")),
    *((plain, "NDC1HWC0", IMAGES) for plain in ("NCDHW", "NDHWC")),
    *((plain, "FRACTAL_Z", FILTERS) for plain in ("NCHW", "NHWC", "HWCN")),
    *((plain, "FRACTAL_Z_3D", FILTERS) for plain in ("NCDHW", "NDHWC", "DHWCN")),
    *(("ND", stored, MATRICES) for stored in ("FRACTAL_NZ", "FRACTAL_Z")),
    ("NC1HWC0", "FRACTAL_Z", BLOCKED),
]


class Blocking:
    """Pad, reshape and transpose, with no copy that NumPy can do without."""

    def __init__(self, plain: str, stored: str, sizes: dict[str, int], c0: int, elements: int, ragged: bool) -> None:
        axes = {"ND": "RK", "NC1HWC0": "NCHWT"}.get(plain, plain)
        dimensions = (STORED.get(f"{plain} {stored}") or STORED[stored]).split()
        order = "".join(dimensions)
        block = {a: (c0 if order[-1] == a.lower() else 16) if a.lower() in order else 1 for a in axes}
        sizes = {"T": c0, **sizes}
        rest = math.prod(math.ceil(sizes[a] / block[a]) * block[a] for a in axes if sizes[a])
        grown = max(1, elements // rest)
        grown = (grown - 1) | 1 if ragged else grown
        self.shape = [sizes[a] or grown for a in axes]
        self.padding = [(0, -size % block[a]) for a, size in zip(axes, self.shape, strict=True)]
        digits: dict[str, int] = {}
        for a, size in zip(axes, self.shape, strict=True):
            digits[a] = math.ceil(size / block[a])
            if block[a] > 1:
                digits[a.lower()] = block[a]
        self.split = list(digits.values())
        self.order = [list(digits).index(digit) for digit in order]
        self.stored = [math.prod(digits[digit] for digit in dimension) for dimension in dimensions]

    def pack(self, x: Array) -> Array:
        if any(after for _, after in self.padding):
            x = np.pad(x, self.padding)
        return x.reshape(self.split).transpose(self.order).copy().reshape(self.stored)

    def unpack(self, x: Array) -> Array:
        padded = [size + after for size, (_, after) in zip(self.shape, self.padding, strict=True)]
        whole = x.reshape([self.split[i] for i in self.order]).transpose(np.argsort(self.order)).reshape(padded)
        return np.ascontiguousarray(whole[tuple(slice(size) for size in self.shape)])


@cache
def noise(size: int) -> Array:
    return np.random.PCG64(0).random_raw(size // 8)


@cache
def normal(count: int) -> Array:
    return np.random.default_rng(0).standard_normal(count, np.float32)


def cast(dtype: str, x: Array) -> Array:
    return x.astype(getattr(ml_dtypes, dtype, dtype))


def jobs(size: int) -> Iterator[Job]:
    """Every job, on stored tensors of about so many bytes."""
    bits = partial(noise, size + SLACK)
    for plain, stored, shapes in PAIRS:
        back = "FRACTAL_NZ" if plain == "NC1HWC0" else stored
        for label, sizes in shapes.items():
            for dtype, c0 in (("uint8", 32), ("uint16", 16), ("uint32", 16)):
                b = Blocking(plain, stored, sizes, c0, size // np.dtype(dtype).itemsize, label in ("odd", "c3"))
                for old, new, shape, peer in ((plain, stored, b.shape, b.pack), (back, plain, b.stored, b.unpack)):
                    name = f"{old}:{new}/{label}/{dtype}"
                    yield Job(name, {"from": old, "to": new}, "bits", bits, dtype, shape, peer, 0.6, 3)
    floats = ("floats", partial(normal, size // 4), "float32", [size // 4])
    for dtype in ("float16", "bfloat16"):
        yield Job(f"cast/{dtype}", {"cast": dtype}, *floats, partial(cast, dtype), share=0.8)
    for dtype in ("float8_e4m3fn", "float8_e5m2"):
        yield Job(f"cast/{dtype}", {"cast": dtype}, *floats, partial(cast, dtype), ratio=10)
