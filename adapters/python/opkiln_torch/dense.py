"""Matrix products and the FFT."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from opkiln import Decline
from opkiln_torch.job import Job, Operator, Plan, require_elements
from opkiln_torch.pointwise import activation_function


def require_one_float_dtype(job: Job) -> None:
    if any(t and t.fixed for t in job.call.inputs):
        raise Decline("PyTorch has no fixed-point operands")
    dtypes = {t.dtype for t in job.inputs + job.outputs if t is not None}
    if len(dtypes) > 1 or not job.outputs[0].is_floating_point():
        raise Decline("PyTorch needs one floating-point dtype for all operands")


def operand(t: Tensor, transposed: bool) -> Tensor:
    """A matrix that BLAS can read where it lies."""
    t = t if t.mT.is_contiguous() else t.contiguous()
    return t.mT if transposed else t


def destination(t: Tensor) -> Tensor:
    return t if t.is_contiguous() else t.new_empty(t.shape)


def matmul(job: Job) -> Plan:
    require_one_float_dtype(job)
    a, b = operand(job.inputs[0], job["is_trans_a"]), operand(job.inputs[1], job["is_trans_b"])
    rest = (t for t in job.inputs[2:] if t is not None)
    c = next(rest) if job["use_beta"] else None
    bias, scale, shift = (next(rest).flatten() if job[f"has_{name}"] else None for name in ("bias", "scale_alpha", "scale_beta"))
    alpha, beta, d = job["alpha"], job["beta"], destination(job.outputs[0])
    if c is None or beta == 0:
        c, beta, bias = (d, 0, None) if bias is None else (bias, 1, None)
    mode = job["activation_mode"] if job["has_activation"] else None
    if mode == "ACTIVATION_RELU" and c.dim() == 1 and scale is None and shift is None:
        return Plan(lambda: torch._addmm_activation(c, a, b, alpha=alpha, out=d))  # cuBLASLt's fused epilogue
    activate = activation_function(mode, {}) if mode else None

    def run() -> Tensor:
        torch.addmm(c, a, b, beta=beta, alpha=alpha, out=d)
        if bias is not None:
            d.add_(bias)
        if scale is not None:
            d.mul_(scale)
        if shift is not None:
            d.add_(shift)
        return activate(d, d) if activate else d

    return Plan(run)


def batch_matmul(job: Job) -> Plan:
    require_one_float_dtype(job)
    d = destination(job.outputs[0])
    a, b = (operand(t, job[flag] and not job["use_stride"]) for t, flag in zip(job.inputs, ("is_transa", "is_transb")))
    alpha, beta = job["alpha"], job["beta"]
    if alpha == 1 and beta == 0:
        return Plan(lambda: torch.matmul(a, b, out=d))
    count = math.prod(d.shape[:-2])

    def stacked(t: Tensor) -> Tensor:
        return t.expand(*d.shape[:-2], -1, -1).reshape(count, *t.shape[-2:])

    a, b, out = stacked(a), stacked(b), stacked(d)
    # The data of c arrives with each run, so no copy of it can be made ahead.
    return Plan(lambda: torch.baddbmm(stacked(job.inputs[2]) if beta else out, a, b, beta=beta, alpha=alpha, out=out))


def fft(job: Job) -> Plan:
    x, y, lengths, scale = job.widened()[0], job.outputs[0], job["n"], job["scale_factor"]
    x = (x.to(torch.complex64) if x.dtype == torch.complex32 else x).contiguous()
    require_elements(x)
    # norm names the direction that divides by n, so the other one leaves the result alone.
    if not x.is_complex():
        transform, norm = torch.fft.rfftn, "backward"
    elif not y.is_complex():
        transform, norm = torch.fft.irfftn, "forward"
    else:
        transform, norm = (torch.fft.ifftn, "forward") if job["direction"] else (torch.fft.fftn, "backward")

    def run() -> Tensor:
        result = transform(x, lengths, norm=norm)  # out= would only add a copy
        return result if scale == 1 else result.mul_(scale)

    return Plan(run)


OPERATORS: dict[str, Operator] = {"matmul": matmul, "batch_matmul_bcast": batch_matmul, "fft": fft}
