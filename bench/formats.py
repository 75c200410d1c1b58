"""Races opkiln's layout transforms and casts against NumPy, ml_dtypes and a plain copy of memory.

    go build -o formattimer ./bench/formattimer
    DIR/bin/python bench/formats.py --timer ./formattimer [PATTERN...]     (DIR: the environment of peers.yml)

A PATTERN is a regular expression for names such as NCHW:NC1HWC0/odd/uint16 and cast/bfloat16.
The peers use one thread. opkiln and the copy are timed on one, and on all.
Exit status 0: every result has the peer's bits and every target is met.
"""

import argparse
import ctypes
import json
import math
import re
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from formatjobs import Job, jobs


def run(args: argparse.Namespace, job: Job, path: Path) -> bool:
    pool = job.pool()
    if not path.exists():
        pool.tofile(path)
    source = pool.view(job.dtype)[: math.prod(job.shape)].reshape(job.shape)
    theirs, result = math.inf, source
    for _ in range(args.rounds):
        del result  # this round reuses its memory
        start = time.perf_counter()
        result = job.peer(source)
        theirs = min(theirs, 1e3 * (time.perf_counter() - start))
    request = {"path": str(path), "dtype": job.dtype, "shape": job.shape, "result": result.shape, "rounds": args.rounds}
    text = json.dumps(request | job.request)
    timed = json.loads(subprocess.run([args.timer], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout)

    line, verdict = f"{job.name:40}{theirs:9.1f}", ""
    for threads in ("one", "all"):
        ours, copy = timed[threads]["ms"], timed[threads]["copy_ms"]
        ratio, share = theirs / ours, copy / ours
        line += f"{ours:13.1f}{ratio:7.2f}{share:9.0%}"
        if ratio < 1 or (share < job.share and ratio < job.ratio):
            verdict += f"  short on {threads}"
    if timed["crc32"] != zlib.crc32(result.view("uint8").data):
        verdict = "  wrong"
    print(line + verdict, flush=True)
    return not verdict


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("patterns", nargs="*", default=[""])
    cli.add_argument("--timer", required=True, help="the binary of bench/formattimer")
    cli.add_argument("--megabytes", type=int, default=256, help="of each stored tensor; the targets are for 256")
    cli.add_argument("--rounds", type=int, default=2, help="timed calls of each side, of which the best counts")
    args = cli.parse_args()
    chosen = [job for job in jobs(args.megabytes << 20) if any(re.search(p, job.name) for p in args.patterns)]
    if not chosen:
        cli.error("no such job")

    libc = ctypes.CDLL(None)  # the peers reuse freed memory, as opkiln does its destination
    libc.mallopt(-4, 0)  # M_MMAP_MAX
    libc.mallopt(-1, 2**31 - 1)  # M_TRIM_THRESHOLD

    print(f"{'job':40}{'peer ms':>9}" + "".join(f"{n:>13}{'ratio':>7}{'of copy':>9}" for n in ("1 thread ms", "all ms")))
    with tempfile.TemporaryDirectory() as scratch:
        met = [run(args, job, Path(scratch) / job.kind) for job in chosen]
    print(f"{sum(met)}/{len(met)} at target")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
