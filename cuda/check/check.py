"""Checks opkiln-cuda on a GPU: the golden cases, a hunt on each operator, and a race against PyTorch.

    python3 cuda/check/check.py --bin FOLDER [--only STEP] [NAME...]

FOLDER holds opkiln and opkiln-cuda. It needs PyTorch for CUDA and torchvision, but no network and no Go.
A NAME picks workloads or operators by the start of their names. Exit status 0: every result right, every target met.
It ends within 8 minutes. A hunt that runs out of time counts the cases that it reached; any other step fails.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import races

ROOT = Path(__file__).resolve().parents[2]
# The seconds from the start at which each step is stopped. The hunt is last, as it can use whatever time is left.
DEADLINES = {"golden": 120, "race": 370, "hunt": 460}
GRACE = 5  # seconds for a stopped command to write its report
HUNTS = 8  # at a time, as most of it goes to compiling


class Opkiln:
    def __init__(self, folder: Path, work: Path) -> None:
        self.path, self.work, self.began = folder.resolve() / "opkiln", work, time.monotonic()

    def left(self, step: str) -> float:
        return self.began + DEADLINES[step] - time.monotonic()

    def report(self, name: str, seconds: float, *args: str | Path) -> dict[str, Any]:
        """Runs a command on the GPU and returns its JSON, if any, with "stopped" set if the time ran out.
        It shows the text only if something failed."""
        path = self.work / f"{name}.json"
        log = path.with_suffix(".log")
        path.unlink(missing_ok=True)
        if seconds <= 0:
            return {"stopped": True}
        limit = ["timeout", "--foreground", f"--kill-after={GRACE}", str(seconds)]
        with log.open("w") as text:
            done = subprocess.run([*limit, self.path, *args, "--backend", "cuda", "--json", path], stdout=text, stderr=text)
        if done.returncode == 1 or not path.exists():
            print(log.read_text()[-1500:], flush=True)
        return {"stopped": done.returncode in (124, 137), **(json.loads(path.read_text()) if path.exists() else {})}


def golden(opkiln: Opkiln) -> tuple[bool, list[str]]:
    """Also returns the operators that the backend has."""
    report = opkiln.report("golden", opkiln.left("golden"), "test", "--quiet", ROOT / "testdata/golden", ROOT / "examples")
    cases = [case for case in report.get("cases", []) if case["status"] != "unsupported"]
    operators = sorted({case["op"] for case in cases})
    passed, failed = (sum(case["status"] in kinds for case in cases) for kinds in (["pass"], ["fail", "error"]))
    late = "; out of time" if report["stopped"] else ""
    print(f"golden: {passed} passed, {failed} failed, of {len(operators)} operators{late}", flush=True)
    return passed > 0 and not failed and not report["stopped"], operators


def hunt(opkiln: Opkiln, operators: list[str], count: int, seed: int) -> bool:
    def one(turn: int) -> dict[str, Any]:
        op, rounds = operators[turn], math.ceil((len(operators) - turn) / HUNTS)  # leave a share for those that wait
        options = [
            "--fixed",
            f"--count={count}",
            f"--seed={seed}",
            "--threads=4",
            "--shrink=1",
            f"--output={opkiln.work}/findings",
        ]
        report = opkiln.report(f"hunt_{op}", opkiln.left("hunt") / rounds, "hunt", op, *options)
        found: dict[str, Any] = (report.get("ops") or [{"passed": 0, "failed": 0, "declined": 0, "error": "no report"}])[0]
        if report["stopped"] or "error" in found:
            why = "out of time" if report["stopped"] else found["error"]
            print(f"hunt: {op} ended after {found['passed'] + found['failed']} cases: {why}", flush=True)
        return found | {"right": found["passed"] > 0 and not found["failed"] and (report["stopped"] or "error" not in found)}

    with ThreadPoolExecutor(HUNTS) as pool:
        reports = list(pool.map(one, range(len(operators))))
    passed, failed, declined = (sum(report[key] for report in reports) for key in ("passed", "failed", "declined"))
    print(f"hunt: {passed} passed, {failed} failed, {declined} declined", flush=True)
    return all(report["right"] for report in reports)


def bandwidth() -> float:
    """Returns the GB/s of a copy of 1 GiB within the device, counting both the reads and the writes."""
    import torch

    src = torch.rand(1 << 28, device="cuda")
    dst, best = torch.empty_like(src), math.inf
    for _ in range(10):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        dst.copy_(src)
        end.record()
        end.synchronize()
        best = min(best, start.elapsed_time(end))
    return 2 * (1 << 30) / best / 1e6


def race(opkiln: Opkiln, chosen: list[races.Workload]) -> bool:
    cases, cache, limit = opkiln.work / "cases", opkiln.work / "tuned.json", bandwidth()
    paths = {w.name: w.write(cases) for w in chosen}
    cache.write_text("")
    if tuned := [paths[w.name] for w in chosen if w.target is races.TUNED]:
        report = opkiln.report("tune", opkiln.left("race") / 2, "tune", "--cache", cache, "--time=100ms", *tuned)
        if report["stopped"]:
            print("race: out of time for tuning; some convolutions run untuned", flush=True)
    peer = "exec:" + shlex.join([sys.executable, str(ROOT / "adapters/python/torch_backend.py"), "--device=cuda"])
    report = opkiln.report("race", opkiln.left("race"), "bench", "--vs", peer, "--tuned", cache, "--time=300ms", *paths.values())
    rows, short = {Path(row["path"]).stem: row for row in report.get("cases", [])}, []
    print(f"{'workload':28}{'PyTorch µs':>12}{'opkiln µs':>11}{'ratio':>8}{f'of {limit:.0f} GB/s':>14}  target")
    for w in chosen:
        row = rows.get(w.name, {"status": "not reached"})
        ours, theirs = (1e3 * side.get("median_ms", math.nan) for side in (row, row.get("vs", {})))
        share = row.get("gb_per_s", 0) / limit
        met = row["status"] == "pass" and (theirs / ours >= w.target.ratio or share >= w.target.bandwidth)
        short += [] if met else [w.name]
        notes = [
            f"{who} {side['status']}"
            for who, side in (("ours:", row), ("PyTorch:", row.get("vs", row)))
            if side["status"] != "pass"
        ]
        print(f"{w.name:28}{theirs:12.1f}{ours:11.1f}{theirs / ours:8.2f}{share:14.0%}  {'met' if met else 'SHORT'}", *notes)
    print(f"race: {len(chosen) - len(short)} of {len(chosen)} at target; short: {' '.join(short) or 'none'}", flush=True)
    return not short


def use_libraries_of_pytorch() -> None:
    """Has both sides call the same builds of NVIDIA's libraries, unless the user chose others."""
    wheels = importlib.util.find_spec("nvidia")
    if wheels and wheels.submodule_search_locations:
        folders = [str(lib) for root in wheels.submodule_search_locations for lib in sorted(Path(root).glob("*/lib"))]
        os.environ.setdefault("OPKILN_CUDA_PATH", os.pathsep.join(folders))


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("names", nargs="*", default=[""])
    cli.add_argument("--bin", type=Path, required=True, help="the folder of opkiln and opkiln-cuda")
    cli.add_argument("--only", action="append", choices=DEADLINES, help="run this step; hunt needs golden's list of operators")
    cli.add_argument("--count", type=int, default=200, help="cases to hunt for each operator")
    cli.add_argument("--vary", type=int, default=0, help="change the hunt's seed and the race's sizes")
    cli.add_argument("--keep", type=Path, help="keep cases, findings and reports in this folder")
    args = cli.parse_args()
    names, steps, right = tuple(args.names), args.only or DEADLINES, True
    use_libraries_of_pytorch()
    with tempfile.TemporaryDirectory() as folder:
        opkiln = Opkiln(args.bin, args.keep or Path(folder))
        opkiln.work.mkdir(parents=True, exist_ok=True)
        if subprocess.run([args.bin.resolve() / "opkiln-cuda", "--info"], timeout=opkiln.left("golden")).returncode != 0:
            return 1
        if "golden" in steps or "hunt" in steps:
            right, operators = golden(opkiln)
        if "race" in steps and (chosen := [w for w in races.workloads(args.vary) if w.name.startswith(names)]):
            right &= race(opkiln, chosen)
        if "hunt" in steps:
            right &= hunt(opkiln, [op for op in operators if op.startswith(names)], args.count, 1 + args.vary)
    print(f"{time.monotonic() - opkiln.began:.0f} s")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
