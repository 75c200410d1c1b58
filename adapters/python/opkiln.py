"""Makes a Python program a backend of opkiln: opkiln test --backend 'exec:python program.py' CASES

It needs only NumPy. example.py shows its use.
"""

from __future__ import annotations

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

_GUARD = b"\xfa\x7f" * 256  # a NaN in every float type
_CACHE_LINE = 64
_PARSERS: dict[str, Callable[[str], Any]] = {"int": int, "float": float, "bool": "1".__eq__, "text": unquote}


class Decline(Exception):
    """Turns down a valid case, which then counts as unsupported."""


class Fatal(Exception):
    """Says that this process is spoilt, as after a fault on a GPU. opkiln starts another."""


class Fault(Exception):
    """Fails the case for what only the backend can see. The kinds include out_of_bounds and input_changed."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)


class Fixed(NamedTuple):
    """A fixed-point format: the code q stands for (q - offset) * 2**position / scale."""

    bits: int
    position: int
    scale: float
    offset: int
    tie: int  # halves go 0: away from zero, 1: up, 2: to even


class Algorithm(NamedTuple):
    id: str
    workspace: int = 0
    name: str = ""
    declined: str = ""  # why it cannot run this call


class Buffer:
    """The memory of a tensor, gaps included, between guards. Tensors that share storage share their Buffer.

    Once its call is freed, the memory may go to another.
    """

    def __init__(self, role: str, size: int, label: str, spare: list[Buffer]) -> None:
        self.is_output, self.label = role == "out", label
        self._whole: NDArray[np.uint8]
        self._original: bytearray  # starts with what an input held
        needed = size + 2 * len(_GUARD)
        for old in spare:  # new pages cost more than the transfer into them
            if old.is_output == self.is_output and needed <= len(old._whole) <= 2 * needed:
                spare.remove(old)
                self._whole, self._original = old._whole, old._original
                break
        else:
            raw = np.empty(needed + _CACHE_LINE, np.uint8)
            self._whole = raw[-raw.ctypes.data % _CACHE_LINE :][:needed]
            self._original = bytearray(0 if self.is_output else size)
        self.memory = self._whole[len(_GUARD) : len(_GUARD) + size]
        view = self._whole.data
        self._before, self._after = view[: len(_GUARD)], view[len(_GUARD) + size : needed]
        self._before[:] = self._after[:] = _GUARD

    def _check(self) -> Fault | None:
        if self._after.tobytes() != _GUARD:
            return Fault("out_of_bounds", f"{self.label}: a write went past the end")
        if self._before.tobytes() != _GUARD:
            return Fault("out_of_bounds", f"{self.label}: a write landed before the start")
        if not self.is_output and not self._original.startswith(self.memory.data):  # one memcmp, unlike ==
            return Fault("input_changed", f"{self.label}: the kernel changed this input")
        return None


@dataclass
class Tensor:
    dtype: str  # as NumPy or ml_dtypes names it
    layout: str  # such as ARRAY or NHWC
    buffer: Buffer
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    fixed: Fixed | None = None

    @property
    def array(self) -> NDArray[Any]:
        """A view of the elements. It declines the case if NumPy lacks their dtype."""
        try:
            dtype = np.dtype(self.dtype)
        except TypeError:
            raise Decline(f"NumPy has no {self.dtype}") from None
        return np.ndarray(self.shape, dtype, self.buffer.memory, strides=[s * dtype.itemsize for s in self.strides])


@dataclass
class Call:
    op: str
    inputs: list[Any] = field(default_factory=list)  # each a Tensor, or None if that is null or never read
    outputs: list[Any] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)  # with the schema's defaults; enums by name
    given: set[str] = field(default_factory=set)  # the params that the case itself sets
    algorithm: str = ""  # the one to run, if opkiln has chosen
    threads: int = 0  # a limit, if not 0
    buffers: list[Buffer] = field(default_factory=list)


# kernel(runs, transfer) runs a call so many times, and returns the seconds that took. If transfer is set, a kernel
# that works on a device copies the outputs there first and back afterwards, off the clock.
Kernel = Callable[[int, bool], float]


def on_host(functions: Mapping[str, Callable[[Call], object]]) -> Callable[[Call], Kernel]:
    """Returns the load argument of serve for plain functions, by operator, that each fill a call's outputs."""

    def load(call: Call) -> Kernel:
        if call.op not in functions:
            raise Decline(f"this backend has no {call.op}")
        function = functions[call.op]

        def kernel(runs: int, _transfer: bool) -> float:
            start = time.perf_counter()
            for _ in range(runs):
                function(call)
            return time.perf_counter() - start

        return kernel

    return load


def serve(
    load: Callable[[Call], Kernel], device: str = "", algorithms: Callable[[Call], Iterable[Algorithm]] | None = None
) -> None:
    """Answers opkiln until it is done. From now on, what the process prints goes to standard error.

    device describes the hardware and libraries, unless kernels run on opkiln's own processor.
    """
    with open(os.dup(1), "wb", buffering=1 << 16) as out:
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr
        _Server(sys.stdin.buffer, out, load, device, algorithms).serve()


@dataclass
class _Server:
    source: Any
    sink: BinaryIO
    load: Callable[[Call], Kernel]
    device: str
    algorithms: Callable[[Call], Iterable[Algorithm]] | None
    loaded: dict[str, tuple[Call, Kernel]] = field(default_factory=dict)
    spare: list[Buffer] = field(default_factory=list)  # of the calls that were freed since the last one came

    def serve(self) -> None:
        self.sink.write(b"\nopkiln-backend 1\n")  # on a line of its own, whatever was printed before
        self.sink.flush()
        while self.source.peek(1):
            try:
                self.answer(*self.receive())
            except Decline as reason:
                self.send("declined", str(reason))
            except Fatal as reason:
                self.send("fatal", str(reason))
                return
            except Exception as error:
                frames = traceback.format_tb(error.__traceback__, limit=-3)
                self.send("error", f"{type(error).__name__}: {error}\n{''.join(frames)}")
            self.sink.flush()

    def send(self, verb: str, *words: str) -> None:
        self.sink.write(" ".join([verb, *(quote(word, errors="replace") for word in words)]).encode() + b"\n")

    def receive(self) -> list[str]:
        line: bytes = self.source.readline()
        if not line:
            raise Fatal("the request was cut short")
        return line.decode(errors="replace").rstrip("\r\n").split(" ")

    def read(self, memory: NDArray[np.uint8]) -> None:
        if self.source.readinto(memory.data) != len(memory):
            raise Fatal("the request was cut short")

    def answer(self, verb: str, key: str = "", argument: str = "") -> None:
        if verb in ("run", "time"):
            return self.run(*self.loaded[key], int(argument), verb == "run")
        if verb == "device":
            return self.send("ok", self.device)
        if verb == "load":
            call = self.receive_call(argument)
            self.loaded[key] = call, self.load(call)
        elif verb == "free":
            self.spare += self.loaded.pop(key)[0].buffers
        elif verb == "algorithms":
            call = self.receive_call(argument)
            if self.algorithms is None:
                raise Decline("this backend has no choice of algorithms")
            for a in self.algorithms(call):
                self.send("algorithm", a.id, str(a.workspace), a.name, a.declined)
        else:
            raise Fatal(f"unknown request {verb[:40]!r}")
        return self.send("ok")

    def receive_call(self, op: str) -> Call:
        call = Call(op)
        try:
            while (words := self.receive()) != ["end"]:
                if words[0] == "buffer":
                    call.buffers.append(Buffer(words[1], int(words[2]), unquote(words[3]), self.spare))
                else:
                    _add_line(call, *words)
            self.spare.clear()
            for buffer in call.buffers:
                if not buffer.is_output:
                    self.read(buffer.memory)
                    memoryview(buffer._original)[: len(buffer.memory)] = buffer.memory.data
        except Exception as cause:  # the rest of the request is still in the stream
            raise Fatal(f"cannot take the call: {cause!r}") from cause
        return call

    def run(self, call: Call, kernel: Kernel, runs: int, transfer: bool) -> None:
        outputs = [buffer.memory for buffer in call.buffers if transfer and buffer.is_output]
        for memory in outputs:
            verb, *pattern = self.receive()
            if verb == "data":
                self.read(memory)
            else:
                even, odd = map(int, pattern)
                memory[-1:] = even  # which stays only if the size is odd
                memory[: len(memory) & ~1].view("<u2").fill(even | odd << 8)
        seconds, fault = 0.0, None
        try:
            seconds = kernel(runs, transfer)
        except Fault as raised:
            fault = raised
        for buffer in call.buffers if transfer else ():
            fault = fault or buffer._check()
        if fault:
            self.send("fault", *fault.args)
        self.sink.write(b"ok %d\n" % round(seconds * 1e9))
        if transfer:
            self.sink.writelines([*(memory.data for memory in outputs), b"end\n"])


def _add_line(call: Call, verb: str, *words: str) -> None:
    if verb in ("param", "default"):
        name, kind = unquote(words[0]), words[1]
        values = [_PARSERS[kind.rstrip("[]")](word) for word in words[2:]]
        call.params[name] = values if kind.endswith("[]") else values[0]
        if verb == "param":
            call.given.add(name)
    elif verb in ("input", "output"):
        tensor = None
        if words[0] != "null":
            index, rank, *dims = map(int, words[2:])
            tensor = Tensor(words[0], words[1], call.buffers[index], tuple(dims[:rank]), tuple(dims[rank:]))
        (call.inputs if verb == "input" else call.outputs).append(tensor)
    elif verb == "fixed":
        call.inputs[-1].fixed = Fixed(int(words[0]), int(words[1]), float(words[2]), int(words[3]), int(words[4]))
    elif verb == "algorithm":
        call.algorithm = unquote(words[0])
    elif verb == "threads":
        call.threads = int(words[0])
