"""Races opkiln's layout transforms and casts against NumPy, ml_dtypes and a plain copy of memory.

    go build -o formattimer ./bench/formattimer
    DIR/bin/python bench/formats.py --timer ./formattimer [PATTERN...]     (DIR: the environment of peers.yml)

A PATTERN is a regular expression for names such as NCHW:NC1HWC0/odd/uint16 and cast/bfloat16.
Exit status 0: every result has the peer's bits and every target is met.
"""

import argparse
import ctypes
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from formatjobs import Job, jobs


def run(args: argparse.Namespace, job: Job, path: Path) -> bool:
    source = job.source()
    source.tofile(path)
    times = []
    for _ in range(1 + args.rounds):
        start = time.perf_counter()
        result = job.peer(source)
        times.append(1e3 * (time.perf_counter() - start))
        shape, checksum = result.shape, zlib.crc32(result.view("uint8").data)
        del result  # the next round reuses its memory
    request = {"path": str(path), "dtype": source.dtype.name, "shape": source.shape, "result": shape}
    text = json.dumps(request | job.request | {"threads": args.threads, "rounds": args.rounds})
    ours = json.loads(subprocess.run([args.timer], input=text, stdout=subprocess.PIPE, text=True, check=True).stdout)

    theirs = statistics.median(times[1:])
    ratio, share = theirs / ours["ms"], ours["copy_ms"] / ours["ms"]
    met = ratio >= 1 and (share >= job.share or ratio >= job.ratio)
    verdict = "  wrong" if ours["crc32"] != checksum else "" if met else "  short"
    print(f"{job.name:40}{theirs:10.1f}{ours['ms']:11.1f}{ratio:9.2f}{share:9.0%}{verdict}", flush=True)
    return not verdict


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("patterns", nargs="*", default=[""])
    cli.add_argument("--timer", required=True, help="the binary of bench/formattimer")
    cli.add_argument("--megabytes", type=int, default=256, help="of each stored tensor; the targets are for 256")
    cli.add_argument("--threads", type=int, default=1, help="for opkiln and the copy alike; the peers use one")
    cli.add_argument("--rounds", type=int, default=3, help="timed calls of each side, after one to warm up")
    args = cli.parse_args()
    chosen = [job for job in jobs(args.megabytes << 20) if any(re.search(p, job.name) for p in args.patterns)]
    if not chosen:
        cli.error("no such job")

    libc = ctypes.CDLL(None)  # the peers reuse freed memory, as opkiln does its destination
    libc.mallopt(-4, 0)  # M_MMAP_MAX
    libc.mallopt(-1, 2**31 - 1)  # M_TRIM_THRESHOLD

    print(f"{'job':40}{'peer ms':>10}{'opkiln ms':>11}{'ratio':>9}{'of copy':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        met = [run(args, job, Path(scratch) / "source") for job in chosen]
    print(f"{sum(met)}/{len(met)} at target")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
