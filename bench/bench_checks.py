"""What the unoptimised checks cost. bench_simulator.py has the others."""

from __future__ import annotations

import itertools

from conversation import Conversation
from harness import Bench


def bench_as_written(bench: Bench) -> None:
    """Defining a kernel and launching it, beside the same with checks off."""
    kernel = """__global__ void fold(float *sums, const float *x) {
        __shared__ float part[256];
        int t = threadIdx.x;
        part[t] = x[blockIdx.x * 256 + t] * SALT;
        for (int half = 128; half; half /= 2) {
            __syncthreads();
            if (t < half) part[t] += part[t + half];
        }
        if (t == 0) sums[blockIdx.x] = part[0];
    }"""
    salts = itertools.count(2)
    session = Conversation(bench, "alloc float sums[64], x[64 * 256] = {0}")

    def launch(checks: str) -> None:
        definition = kernel.replace("SALT", str(next(salts)))
        session.say(f"set checks {checks}\n{definition}\nfold<<<64, 256>>>(sums, x)")

    checked, unchecked = bench.seconds(lambda: launch("on"), lambda: launch("off"))
    session.close()
    bench.report("a new kernel's result, checked as written", checked * 1e3, "ms")
    bench.report("  over the same with checks off", checked / unchecked, "x", at_most=1.5)
