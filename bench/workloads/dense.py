"""Matrix products, convolution and FFT. The peers run products at the processor's peak, so only fewer operations beat them."""

import scipy.fft
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from workloads.data import nhwc
from workloads.model import Peer, Race, Sizes, workload
from workloads.onnxpeer import ort


def matmul(m: int, k: int, n: int) -> Race:
    a, b, d = torch.randn(m, k), torch.randn(k, n), torch.empty(m, n)
    peers: dict[str, Peer] = {"torch (MKL)": lambda: torch.mm(a, b, out=d), "onnxruntime": ort("MatMul", [a, b])}
    return Race("matmul", "", [a, b], [a @ b], peers)


@workload(0.95)
def matmul_square(n: Sizes) -> Race:
    return matmul(n(2048), n(2048), n(2048))


@workload(2)
def matmul_skinny(n: Sizes) -> Race:
    return matmul(n(8), n(4096), n(4096))


@workload(1.1)
def matmul_batched(n: Sizes) -> Race:
    a, b = torch.randn(2, n(96), n(197), 64)
    d, bt = torch.empty(len(a), a.shape[1], a.shape[1]), b.mT
    return Race("batch_matmul_bcast", "", [a, b], [a @ bt], {"torch (MKL)": lambda: torch.bmm(a, bt, out=d)})


def conv(batch: int, side: int, ci: int, co: int, k: int, stride: int = 1, groups: int = 1) -> Race:
    x, w, bias = torch.randn(batch, ci, side, side), torch.randn(co, ci // groups, k, k) / k, torch.randn(co)
    x_last, w_last = (t.contiguous(memory_format=torch.channels_last) for t in (x, w))
    pads, strides = [k // 2] * 4, [stride] * 2
    peers: dict[str, Peer] = {
        "torch (oneDNN)": lambda: conv2d(x_last, w_last, bias, stride, k // 2, groups=groups),
        "onnxruntime": ort("Conv", [x, w, bias], 2, pads=pads, strides=strides, group=groups),
    }
    params = f"convolution_forward_param {{ dimnb: 4 pad: {pads} stride: {strides} group_count: {groups} }}"
    return Race("convolution_forward", params, [nhwc(x), nhwc(w), bias], [nhwc(peers["torch (oneDNN)"]())], peers, layout="NHWC")


@workload(2)
def conv_3x3(n: Sizes) -> Race:
    return conv(8, n(56), n(128, 8), n(128, 8), 3)


@workload(1)
def conv_1x1(n: Sizes) -> Race:
    return conv(8, n(56), n(256, 8), n(64, 8), 1)


@workload(0.95)
def conv_7x7_stem(n: Sizes) -> Race:
    return conv(8, n(224), 3, n(64, 8), 7, 2)


@workload(0.95)
def conv_depthwise(n: Sizes) -> Race:
    c = n(144, 8)
    return conv(8, n(56), c, c, 3, groups=c)


def fft(name: str, x: Tensor, lengths: list[int]) -> Race:
    mkl, pocket, array = getattr(torch.fft, name), getattr(scipy.fft, name), x.numpy()
    peers: dict[str, Peer] = {"torch (MKL)": lambda: mkl(x), "scipy": lambda: pocket(array, workers=torch.get_num_threads())}
    return Race("fft", f"fft_param {{ rank: {len(lengths)} n: {lengths} }}", [x], [mkl(x)], peers)


@workload(1.1)
def fft_complex(n: Sizes) -> Race:
    length = n.pick(1024, 512, 2048, 1536)
    return fft("fft", torch.randn(n(1024), length, dtype=torch.complex64), [length])


@workload(1.2)
def fft_real_audio(n: Sizes) -> Race:
    length = n.pick(400, 320, 480, 600)
    return fft("rfft", torch.randn(n(3000), length), [length])


@workload(1.2)
def fft_2d(n: Sizes) -> Race:
    lengths = n.pick([256, 256], [128, 512], [192, 320])
    return fft("fft2", torch.randn(n(16), *lengths, dtype=torch.complex64), lengths)
