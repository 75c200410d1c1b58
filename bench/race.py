"""Races opkiln against the fastest peer library on each workload, in one run.

    DIR/bin/python bench/race.py --opkiln ./opkiln [NAME...]     (DIR: the environment of peers.yml)

A NAME is a workload or a family. Each is written as a case file, which `opkiln bench` times and judges.
Exit status 0: every result is right and every target is met.
"""

import argparse
import ctypes
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

import workloads
from workloads.model import Peer, Race, Sizes, Workload

DTYPES = {torch.float16: "HALF", torch.float32: "FLOAT", torch.int32: "INT32", torch.complex64: "COMPLEX_FLOAT"}


def write_case(folder: Path, race: Race) -> Path:
    """A peer's answer is the baseline where it has the same contract; otherwise opkiln's reference is."""
    folder.mkdir(parents=True, exist_ok=True)
    stored = all(isinstance(t, torch.Tensor) for t in race.outputs)
    lines = [f'op_name: "{race.op}"', race.params]
    for kind, tensors in (("input", race.inputs), ("output", race.outputs)):
        for i, t in enumerate(tensors):
            name, data = f"{kind}{i + 1}", ""
            if isinstance(t, torch.Tensor) and (kind == "input" or stored):
                t.contiguous().numpy().tofile(folder / name)
                data = f'path: "{name}"'
            shape = f"shape {{ dims: {list(t.shape)} }} layout: LAYOUT_{race.layout if len(t.shape) == 4 else 'ARRAY'}"
            lines.append(f'{kind} {{ id: "{name}" {shape} dtype: DTYPE_{DTYPES[t.dtype]} {data} }}')
    limits = f"error_func: [DIFF1, DIFF2] error_threshold: [{race.limit}, {race.limit}]"
    lines.append(f"test_param {{ {limits} baseline_device: {'GPU' if stored else 'CPU'} }}")
    path = folder / "case.prototxt"
    path.write_text("\n".join(lines) + "\n")
    return path


def peer_ms(call: Peer) -> float:
    """The median after one warm-up, of at least 3 runs and half a second."""
    call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def opkiln_ms(args: argparse.Namespace, case: Path) -> tuple[float, float]:
    """The median, and its share of the roofline."""
    command = [args.opkiln, "bench", str(case), "--threads", str(args.threads), "--json", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    row = json.loads(done.stdout)["cases"][0]
    return row["median_ms"], row["roofline"]


def run(args: argparse.Namespace, workload: Workload, folder: Path) -> bool:
    """Both sides take turns, so that a machine whose speed drifts treats them alike."""
    torch.manual_seed(args.vary)
    race = workload.build(Sizes(args.vary, workload.name))
    case = write_case(folder, race)
    peer = min(race.peers, key=lambda name: peer_ms(race.peers[name]))
    rounds = [(peer_ms(race.peers[peer]), *opkiln_ms(args, case)) for _ in range(args.rounds)]
    theirs, ours, roofline = (statistics.median(column) for column in zip(*rounds, strict=True))
    ratio = statistics.median(a / b for a, b, _ in rounds)
    met = ratio >= workload.target
    print(
        f"{workload.name:20}{peer:>17}{theirs:10.2f}{ours:11.3f}{ratio:9.2f}{workload.target:8.2f}{roofline:10.0%}"
        + ("" if met else "  short"),
        flush=True,
    )
    return met


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("names", nargs="*")
    cli.add_argument("--opkiln", required=True, help="the binary")
    cli.add_argument("--threads", type=int, default=2, help="the targets are for 2")
    cli.add_argument("--rounds", type=int, default=5, help="turns of each side; the ratio is their median")
    cli.add_argument("--vary", type=int, default=0, help="a seed that changes every size by up to a quarter")
    cli.add_argument("--keep", type=Path, help="a folder in which to keep the cases")
    args = cli.parse_args()
    chosen = [w for w in workloads.ALL if not args.names or {w.family, w.name} & set(args.names)]
    if not chosen:
        cli.error("no such workload")

    torch.set_num_threads(args.threads)
    torch.set_grad_enabled(False)
    libc = ctypes.CDLL(None)  # let the peers reuse freed memory, so that they do not pay for page faults
    libc.mallopt(-4, 0)  # M_MMAP_MAX
    libc.mallopt(-1, 2**31 - 1)  # M_TRIM_THRESHOLD

    print(f"{'workload':20}{'fastest peer':>17}{'peer ms':>10}{'opkiln ms':>11}{'ratio':>9}{'target':>8}{'roofline':>10}")
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        for workload in chosen:
            folder = (args.keep or Path(scratch)) / workload.name
            met.append(run(args, workload, folder))
            if not args.keep:
                shutil.rmtree(folder)
    print(f"{sum(met)}/{len(met)} at target")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
