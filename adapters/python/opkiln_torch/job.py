"""What the operators are written in terms of."""

from __future__ import annotations

import functools
import importlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from opkiln import Call, Decline


@dataclass
class Plan:
    """A call, with its inputs in the layout that PyTorch likes best. Only run is timed."""

    run: Callable[[], Any]
    # Makes of what run returned a tensor, or one for each output, with the elements in the case's order.
    finish: Callable[[Any], Any] = lambda results: results
    # The tensors that run reads in place of the differentiable inputs.
    staged: Sequence[Tensor] = ()
    # Other ways to the same result. An accelerator tries them all, and keeps the fastest.
    alternatives: Sequence[Plan] = ()


@dataclass
class Job:
    """A call with its tensors on the device."""

    call: Call
    inputs: list[Tensor]
    outputs: list[Tensor]
    use_mmcv: bool

    def __getitem__(self, param: str) -> Any:  # noqa: ANN401 - the schema decides
        return self.call.params[param]

    def widened(self) -> list[Tensor]:
        """The inputs with halves as float32, as autocast has them for operators that compute coordinates."""
        return [t.float() if t is not None and t.dtype in (torch.float16, torch.bfloat16) else t for t in self.inputs]

    def packed(self) -> list[Tensor]:
        """The widened inputs, each contiguous."""
        return [t if t is None else t.contiguous() for t in self.widened()]

    def mmcv_or(
        self, native: Callable[[ModuleType], Plan], composite: Callable[[], Plan] | None = None, module: str = "ops"
    ) -> Plan:
        """Plans with a module of mmcv, if that is installed and has a kernel for this device and dtype."""
        if self.use_mmcv and (mmcv := installed(f"mmcv.{module}")):
            try:
                plan = native(mmcv)
                plan.run()
                return plan
            except RuntimeError as error:
                if not re.search("for device .* not found|not implemented|not compiled|expected scalar type", str(error)):
                    raise
        if composite is None:
            raise Decline("only mmcv has this, and it is missing or has no kernel for the device")
        return composite()


Operator = Callable[[Job], Plan]


@functools.cache
def installed(module: str) -> ModuleType | None:
    """The module, or None."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def torchvision_ops() -> ModuleType:
    if ops := installed("torchvision.ops"):
        return ops
    raise Decline("torchvision is not installed")


def channels_first(t: Tensor) -> Tensor:
    return t.movedim(-1, 1)


def channels_last(t: Tensor) -> Tensor:
    return t.movedim(1, -1)


def nchw(t: Tensor) -> Tensor:
    return channels_first(t).contiguous()


def require_elements(*tensors: Tensor | None) -> None:
    if any(t is not None and t.numel() == 0 for t in tensors):
        raise Decline("PyTorch takes no empty input here")


def from_hex(text: str, dtype: torch.dtype) -> Tensor:
    """One element, made of the low bits of a hexadecimal number."""
    return torch.frombuffer(bytearray(int(text, 16).to_bytes(16, "little")), dtype=dtype)[0]


def backward(forward: Callable[..., Plan], inputs: Sequence[Tensor], gradient: Tensor) -> Plan:
    """Plans the gradients of forward(*inputs). Autograd also changes the layouts, off the clock, as does the forward pass."""
    inputs = [t.detach().requires_grad_() for t in inputs]
    plan = forward(*inputs)
    result = plan.run()
    (seed,) = torch.autograd.grad(plan.finish(result).reshape(gradient.shape), result, gradient)
    seed = seed.contiguous()
    return Plan(
        lambda: torch.autograd.grad(result, plan.staged, seed, retain_graph=True),
        lambda gradients: torch.autograd.grad(plan.staged, inputs, gradients, retain_graph=True),
    )


def linear_backward(job: Job, forward: Callable[[Tensor], Plan], gradient: Tensor) -> Plan:
    """backward for an operator that is linear in one input. The job lacks that input, and zeros serve as well."""
    return backward(forward, [gradient.new_zeros(job.outputs[0].shape)], gradient)
