"""Moves a call's tensors to a device, and times it there."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch

import opkiln
from opkiln_torch.job import Job, Operator, Plan


class Device:
    def __init__(self, name: str, operators: Mapping[str, Operator], use_mmcv: bool) -> None:
        self.device, self.operators, self.use_mmcv = torch.device(name), operators, use_mmcv
        self.accelerator: Any = None
        self.all_threads = torch.get_num_threads()
        if self.device.type != "cpu":
            self.accelerator = getattr(torch, self.device.type)
            self.accelerator.set_device(self.device.index or 0)
        torch.backends.cudnn.benchmark = True
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    def describe(self) -> str:
        if self.accelerator is None:
            return ""
        return f"{self.accelerator.get_device_name(self.device.index or 0)}, PyTorch {torch.__version__}"

    def load(self, call: opkiln.Call) -> opkiln.Kernel:
        if call.op not in self.operators:
            raise opkiln.Decline(f"PyTorch has no {call.op}")
        with self.running(call):
            host = {b: torch.from_numpy(b.memory) for b in call.buffers}
            memory = {b: data.to(self.device) for b, data in host.items()}  # on the CPU, the same memory
            job = Job(call, [view(t, memory) for t in call.inputs], [view(t, memory) for t in call.outputs], self.use_mmcv)
            empty = not any(t is not None and t.numel() for t in job.outputs)
            plan = Plan(tuple) if empty else self.fastest(self.operators[call.op](job))
        written = [b for b in call.buffers if b.is_output]
        in_place = any(t and t.buffer.is_output for t in call.inputs)

        def kernel(runs: int, transfer: bool) -> float:
            with self.running(call):
                for b in written if transfer else ():
                    memory[b].copy_(host[b])
                results, seconds = self.time(plan, runs, warm=not in_place)
                if transfer:
                    store(plan.finish(results), job.outputs)
                    for b in written:
                        host[b].copy_(memory[b])
                return seconds

        return kernel

    def fastest(self, plan: Plan) -> Plan:
        if self.accelerator is None or not plan.alternatives:
            return plan

        def seconds(candidate: Plan) -> float:
            try:
                return min(self.time(candidate, 3, warm=True)[1] for _ in range(2))
            except RuntimeError:  # if no way works, the first will say why
                return math.inf

        return min([plan, *plan.alternatives], key=seconds)

    @contextlib.contextmanager
    def running(self, call: opkiln.Call) -> Iterator[None]:
        """Applies the call's settings, which are global in PyTorch, and sorts its errors."""
        tf32 = bool(call.params.get("allow_tf32"))
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32
        if (threads := min(call.threads or self.all_threads, self.all_threads)) != torch.get_num_threads():
            torch.set_num_threads(threads)
        try:
            yield
        except RuntimeError as error:
            if isinstance(error, NotImplementedError) or "not implemented for" in str(error):
                raise opkiln.Decline(f"PyTorch: {error}".splitlines()[0]) from error
            if self.accelerator:
                try:
                    self.accelerator.synchronize()
                except RuntimeError:  # a kernel's fault sticks to the process
                    raise opkiln.Fatal(str(error)) from error
            raise

    def time(self, plan: Plan, runs: int, warm: bool) -> tuple[Any, float]:
        results, run = None, plan.run
        if self.accelerator is None:
            began = time.perf_counter()
            for _ in range(runs):
                results = None  # so that the allocator can reuse their memory
                results = run()
            return results, time.perf_counter() - began
        start, end = (self.accelerator.Event(enable_timing=True) for _ in range(2))
        if warm:
            run()  # the device is still busy with this while Python issues the first timed run
        start.record()
        for _ in range(runs):
            results = None
            results = run()
        end.record()
        end.synchronize()
        return results, start.elapsed_time(end) / 1e3


def view(t: opkiln.Tensor | None, memory: Mapping[opkiln.Buffer, torch.Tensor]) -> torch.Tensor | None:
    if t is None:
        return None
    data, dtype = memory[t.buffer], getattr(torch, t.dtype, None)
    if dtype is None:
        raise opkiln.Decline(f"PyTorch has no {t.dtype}")
    if data.numel() == 0:
        return data.new_empty(t.shape, dtype=dtype)
    return data.view(dtype).as_strided(t.shape, t.strides)


def store(results: torch.Tensor | Iterable[torch.Tensor], outputs: list[torch.Tensor]) -> None:
    """Copies results to the outputs, unless they were made there."""
    for result, output in zip([results] if torch.is_tensor(results) else results, (t for t in outputs if t is not None)):
        if result.data_ptr() != output.data_ptr():
            output.copy_(result.detach().reshape(output.shape))
