#!/usr/bin/env python3
"""Runs the benchmarks, each beside its rival, and prints the figures with their goals.

A benchmark is a function `bench_NAME(bench: harness.Bench)` in a file bench_TOPIC.py here. The
first line of its docstring heads its figures.
"""

from __future__ import annotations

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from harness import Bench, Skip

HERE = Path(__file__).resolve().parent


def benchmarks(patterns: list[str]) -> Iterator[tuple[str, Callable[[Bench], None]]]:
    for path in sorted(HERE.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            title = f"{path.stem}/{name}".replace("bench_", "")
            if name.startswith("bench_") and (not patterns or any(p in title for p in patterns)):
                yield title, function


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [model[1] if model else os.uname().machine, f"{len(os.sched_getaffinity(0))} cores"]
    if shutil.which("nvidia-smi"):
        parts.append(subprocess.getoutput("nvidia-smi --query-gpu=name --format=csv,noheader -i 0"))
    return ", ".join(parts) + f"; load {os.getloadavg()[0]:.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of those to run")
    parser.add_argument("-b", "--binary", type=Path, default=HERE.parent / "build/curepl")
    parser.add_argument("-r", "--repeats", type=int, default=5)
    parser.add_argument("-q", "--quick", action="store_true", help="simulator: one thread, CPU time")
    parser.add_argument("-k", "--only", default="", help="simulator: kernels, such as add,scan")
    parser.add_argument("--release", type=Path, help="checks: an earlier curepl, to set beside it")
    arguments = parser.parse_args()
    chosen = list(benchmarks(arguments.names))
    if not chosen:
        sys.exit("no benchmark matches")
    print(describe_machine())
    failed = missed = 0
    for title, function in chosen:
        print(f"\n{title}: {(function.__doc__ or title).splitlines()[0]}", flush=True)
        with tempfile.TemporaryDirectory(prefix="curepl-bench-") as scratch:
            os.environ.update(XDG_STATE_HOME=scratch, XDG_CACHE_HOME=scratch)
            bench = Bench(arguments.binary.resolve(), Path(scratch), arguments.repeats)
            bench.is_quick, bench.only = arguments.quick, tuple(arguments.only.replace(",", " ").split())
            bench.release = arguments.release and arguments.release.resolve()
            try:
                function(bench)
            except Skip as reason:
                print(f"  skipped: {reason}")
            except (AssertionError, RuntimeError, OSError, ValueError) as error:
                print(f"  FAILED: {error}")
                failed += 1
            missed += bench.missed
    print(f"\n{missed} goals missed, {failed} benchmarks failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
