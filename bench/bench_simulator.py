"""The speed of launches typed at the simulator, beside PoCL, vectorised C and Oclgrind."""

from __future__ import annotations

import ctypes
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, NamedTuple

from conversation import Conversation
from harness import Bench, Skip
from pocl import Pocl, PoclLaunch
from workloads import SOURCE, WORKLOADS, Workload, chosen_workloads, need_numpy

CORES = len(os.sched_getaffinity(0))


class Times(NamedTuple):
    pocl: float
    vectorised: float
    unchecked: float
    checked: float


def launcher(session: Conversation, workload: Workload, checks: str) -> Callable[[], None]:
    return lambda: session.say(f"set checks {checks}\n{workload.launch}")


def vectorised(
    bench: Bench, workload: Workload, arrays: list[Any], pool: ThreadPoolExecutor
) -> Callable[[], object]:
    library = ctypes.CDLL(str(bench.binary.parent / "bench/libvectorised.so"))
    function = getattr(library, "vectorised_" + workload.kernel)
    parts = 1 if bench.is_quick else 4 << (CORES - 1).bit_length()
    step = workload.size // parts

    def run_part(part: int) -> None:
        sizes = map(ctypes.c_ssize_t, (workload.size, part * step, (part + 1) * step))
        function(*(array.ctypes for array in arrays), *sizes)

    return lambda: list(pool.map(run_part, range(parts)))


def least_cpu_seconds(bench: Bench, session: Conversation, action: Callable[[], object]) -> float:
    samples = []
    for _ in range(1 + bench.repeats):
        start = time.process_time() + session.cpu_seconds()
        action()
        samples.append(time.process_time() + session.cpu_seconds() - start)
    return min(samples)


def require_same(workload: Workload, who: str, theirs: Any, ours: Any) -> None:
    """Sums in another order, and other sines, differ in the last places."""
    numpy = need_numpy()
    slack = 1e-4 * abs(ours).max() if workload.output_type == "float32" else 0
    differs = ~numpy.isclose(theirs, ours, rtol=0, atol=slack)
    if not ours.any() or differs.mean() > workload.may_differ:
        raise RuntimeError(f"{workload.kernel}: {who} and the simulator disagree")


def race(bench: Bench, pocl: Pocl, workload: Workload, pool: ThreadPoolExecutor) -> Times:
    """Each runs once for its result, and is then timed."""
    numpy, arrays = need_numpy(), workload.arrays()
    session = workload.open(bench, arrays, CUREPL_SIM_THREADS="1" if bench.is_quick else "")
    peer = PoclLaunch(pocl, workload.kernel, arrays, workload.size)
    actions = [
        lambda: peer.run(workload.threads, workload.block),
        vectorised(bench, workload, arrays, pool),
        launcher(session, workload, "off"),
        launcher(session, workload, "on"),
    ]
    for action in actions[:3]:
        action()
    session.say('save c "result.npy"')
    ours = numpy.load(bench.scratch / "result.npy")
    require_same(workload, "vectorised C", arrays[-1], ours)
    peer.read_last(arrays[-1])
    require_same(workload, "PoCL", arrays[-1], ours)
    if bench.is_quick:
        seconds = [least_cpu_seconds(bench, session, action) for action in actions]
    else:
        seconds = bench.seconds(*actions)
    peer.close()
    session.close()
    return Times(*seconds)


def bench_pocl(bench: Bench) -> None:
    """The same source on the simulator and on PoCL, with vectorised C as the limit."""
    if bench.is_quick:
        os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"
    else:
        os.environ["POCL_MAX_PTHREAD_COUNT"] = str(CORES)
    pocl = Pocl(SOURCE.read_text())
    print(f"  {'ms, and times PoCL':<20}" + "".join(f"{name:>16}" for name in Times._fields))
    rows = []
    with ThreadPoolExecutor(CORES) as pool:
        for workload in chosen_workloads(bench):
            times = race(bench, pocl, workload, pool)
            rows.append(Times(*(each / times.pocl for each in times)))
            cells = (f"{1e3 * each:10.2f}{each / times.pocl:6.2f}" for each in times)
            print(f"  {workload.title:<20}" + "".join(cells), flush=True)
    goals = {"vectorised": (None, None), "unchecked": (0.6, 1.5), "checked": (1.5, 4)}
    for name, (mean_goal, worst_goal) in goals.items():
        ratios = [getattr(row, name) for row in rows]
        bench.report(f"{name}: geometric mean", statistics.geometric_mean(ratios), "x", mean_goal)
        bench.report(f"{name}: worst", max(ratios), "x", worst_goal)


def timed(bench: Bench, workload: Workload, *checks: str, **environment: str) -> list[float]:
    session = workload.open(bench, workload.arrays(), **environment)
    seconds = bench.seconds(*(launcher(session, workload, each) for each in checks))
    session.close()
    return seconds


def bench_cores(bench: Bench) -> None:
    """The speed-up from one host thread to one a core, with four times the threads."""
    if CORES == 1:
        raise Skip("there is one core")
    for workload in (each.scaled(4) for each in chosen_workloads(bench)):
        one = timed(bench, workload, "off", "on", CUREPL_SIM_THREADS="1")
        every = timed(bench, workload, "off", "on")
        for name, alone, together in zip(("unchecked", "checked"), one, every):
            times = f"{alone * 1e3:.0f} ms / {together * 1e3:.1f} ms on {CORES}"
            goal = 10 / 16 * CORES if name == "checked" else None
            bench.report(f"{workload.title}, {name}: {times}", alone / together, "x", at_least=goal)


def bench_size(bench: Bench) -> None:
    """Time at ten times the size, and the memory that checks add, with the copy for undo."""
    for workload in chosen_workloads(bench):
        if len(workload.block) > 1 or workload.values_a_thread > 1:
            continue
        small, large = workload._replace(size=1 << 22), workload._replace(size=10 << 22)
        arrays = large.arrays()
        session = large.open(bench, arrays)
        seconds = bench.seconds(launcher(session, large, "off"))
        before = session.peak_bytes()
        seconds += bench.seconds(launcher(session, large, "on"))
        growth = (session.peak_bytes() - before) / sum(array.nbytes for array in arrays)
        session.close()
        pairs = zip(seconds, timed(bench, small, "off", "on"))
        for name, (slow, quick) in zip(("unchecked", "checked"), pairs):
            bench.report(f"{workload.kernel}, {name}: 40M over 4M", slow / quick, "x", at_most=12)
        bench.report(f"{workload.kernel}: added memory, over the buffers'", growth, "x", at_most=2)


def bench_instruction_sets(bench: Bench) -> None:
    """The tiled product with each instruction set that this machine has."""
    (tiled,) = (each for each in WORKLOADS if each.kernel == "tiled")
    for name in "avx512", "avx2", "portable":
        try:
            bench.run(
                "env",
                f"CUREPL_SIM_SIMD={name}",
                bench.binary,
                "--device",
                "sim",
                "-e",
                "alloc int a[1]",
            )
        except RuntimeError as error:
            if "the best that this machine has" not in str(error):
                raise
        else:
            bench.report(name, timed(bench, tiled, "off", CUREPL_SIM_SIMD=name)[0] * 1e3, "ms")


def oclgrind_script(workload: Workload) -> str:
    shapes = (
        " ".join(map(str, (*shape, 1, 1)[:3])) for shape in (workload.threads, workload.block)
    )
    buffers = [f"<size={4 * workload.elements} fill={value}>" for value in (1, 1, 0)]
    size = f"<size=4 fill={workload.size}>"
    return "\n".join([str(SOURCE), workload.kernel, *shapes, *buffers, size, ""])


def bench_oclgrind(bench: Bench) -> None:
    """Smaller launches, checked, beside Oclgrind less its start-up and compilation."""
    tool = bench.tool("oclgrind-kernel")

    def seconds(workload: Workload) -> float:
        script = bench.write("kernel.sim", oclgrind_script(workload))
        start = time.perf_counter()
        bench.run(tool, script)
        return time.perf_counter() - start

    start_up = min(seconds(WORKLOADS[0]._replace(size=256)) for _ in range(3))
    for workload in (each.scaled(1 / 16) for each in chosen_workloads(bench)):
        theirs = seconds(workload) - start_up
        (ours,) = timed(bench, workload, "on")
        times = f"{theirs * 1e3:.0f} ms / {ours * 1e3:.2f} ms"
        bench.report(f"{workload.title}: {times}", theirs / ours, "x")
