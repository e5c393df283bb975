"""The Python module, against NumPy's own files."""

from __future__ import annotations

import importlib
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from harness import Bench
from support.machine import has_gpu


def sessions(bench: Bench) -> list[tuple[str, Any]]:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "repl/python"))
    curepl = importlib.import_module("curepl")
    devices = ["sim", "gpu"] if has_gpu() else ["sim"]
    return [(device, curepl.Session(device, program=bench.binary)) for device in devices]


def time_round_trip(bench: Bench, device: str, session: Any) -> None:
    numpy = importlib.import_module("numpy")
    array = numpy.arange(1 << 26, dtype="i4")
    path = bench.scratch / "a.npy"

    def through_session() -> Any:
        session["a"] = array
        return session["a"]

    def through_file() -> None:
        numpy.save(path, array)
        numpy.load(path)

    # Untimed, since writing over a file makes the system wait for the disk.
    ours, theirs, _ = bench.seconds(through_session, through_file, path.unlink)
    assert (through_session() == array).all()
    bench.report(f"there and back on {device}", ours, "s")
    bench.report("  numpy.save and numpy.load", theirs, "s")
    bench.report("  ratio", ours / theirs, "x", at_most=2)


def bench_round_trip(bench: Bench) -> None:
    """A 256 MiB array into a session and out again, against numpy.save and numpy.load."""
    for device, session in sessions(bench):
        with session:
            time_round_trip(bench, device, session)


def bench_statement(bench: Bench) -> None:
    """The median time of Session.run, over 1000 calls."""
    for device, session in sessions(bench):
        with session:
            session.run("alloc float a[32] = {}")
            for statement in "print 6 * 7", "print a[3]", "vec_add<<<1, 32>>>(a, a, a, 32)":
                times = []
                for _ in range(1000):
                    start = time.perf_counter()
                    session.run(statement)
                    times.append(time.perf_counter() - start)
                median = statistics.median(times) * 1000
                bench.report(f"{statement} on {device}", median, "ms", at_most=1)
