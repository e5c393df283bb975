"""Random kernels that have a race, or come close to one, and launches for them."""

from __future__ import annotations

from random import Random

# `pad` makes the buffers too large for the unoptimised run, which would find the races anyway.
SETUP = [
    "alloc int g[1 << 19], h[1 << 16], sink[1 << 16], order[1024], pad[1 << 18]",
    "fill order[i] = (i * 389 + 7) % 1024",
]
REFILL = ["fill g = 0", "fill h = 0"]

# Of thread t of n, with an argument p that is mostly 0. Each is below 2048.
APART = [
    "t",
    "t",
    "t + p",
    "n - 1 - t",
    "2 * t",
    "2 * t + 1 - p % 2",
    "order[t]",
    "t ^ 1",
    "t ^ 32",
]
APART += ["(t + 1) % n", "(t & ~31) | ((t + 1) & 31)", "threadIdx.x * blockDim.y + threadIdx.y"]
TOGETHER = ["p", "t / 2", "order[t] % 5", "t / 32", "threadIdx.y", "order[(t + b) % 1024] % 64"]
GUARDS = ["true"] * 6 + ["t < 16", "t % 2", "t == 0", "t % 32 < 16", "t >= n / 2", "b == 1"]
GUARDS += ["order[(t + b) % 1024] & 4", "t == 0 && b == p"]
SYNCS = [""] * 4 + ["__syncthreads();"] * 5 + ["__syncwarp();"] * 3
SYNCS += [
    "__syncwarp(t & 16 ? 0xffff0000 : 0xffff);",
    "__threadfence();",
    "sum += __shfl_xor_sync(~0u, sum, 1);",
    "if (t < 32) __syncwarp();",
]
PLAIN = ["sum += @;"] * 4 + ["@ = sum + t;"] * 3 + ["@ += t;"] * 2 + ["@ = 1;", "@ = p + 1;"]
ATOMIC = ["atomicAdd(&@, 1);"] * 4 + ["sum += atomicMax(&@, t);", "atomicAdd_block(&@, 1);"]
VOLATILE = ["sum += *(volatile int *)&@;", "*(volatile int *)&@ = t;"]
SHAPES = ["32", "64", "256", "512", "dim3(16, 16)", "dim3(8, 4, 2)", "dim3(24, 4)"]


def make_access(random: Random, array: str, index: str, actions: list[str]) -> str:
    if random.random() < 0.8:
        return random.choice(actions).replace("@", f"{array}[{index}]")
    name, per_int = random.choice([("char", 4), ("short", 2), ("long long", 1), ("int2", 1)])
    if per_int > 1 and random.random() < 0.7:
        index = f"({index}) * {per_int} + {random.randrange(per_int)}"
    place = f"(({name} *){array})[{index}]"
    if name == "int2":
        return random.choice([f"{place} = make_int2(t, b);", f"sum += {place}.y;"])
    return random.choice(PLAIN).replace("@", place)


def make_kernel(random: Random, name: str) -> str:
    arrays = random.choice([["s"], ["own"], ["s", "own"], ["s", "d"], ["s", "own", "h"]])
    actions = random.choice([PLAIN, PLAIN, PLAIN + ATOMIC, ATOMIC, PLAIN + ATOMIC + VOLATILE])
    lines = [
        f"__global__ void {name}(int *g, int *h, int *sink, const int *order, const int *pad,",
        "                        int step, int p, int ready) {",
        "__shared__ __align__(16) int s[4096];",
        "extern __shared__ __align__(16) int d[];",
        "int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), sum = 0;",
        "int n = blockDim.x * blockDim.y * blockDim.z, b = blockIdx.x, *own = g + b * step;",
    ]
    if "s" in arrays:
        lines += ["for (int i = t; i < ready; i += n) s[i] = d[i] = i;", "__syncthreads();"]
    index = random.choice(APART)
    for _ in range(random.randint(2, 5)):
        if random.random() < 0.4:
            index = random.choice(APART if random.random() < 0.75 else TOGETHER)
        access = make_access(random, random.choice(arrays), index, actions)
        if random.random() < 0.04:  # long enough to be taken in pieces
            access = f"for (int i = 0; i < (b ? 1 : 4000); i++) {{ {access} __threadfence(); }}"
        lines += [f"if ({random.choice(GUARDS)}) {{ {access} }}", random.choice(SYNCS)]
    return "\n".join([*filter(None, lines), "sink[b * n + t] = sum;", "}"])


def make_launch(random: Random, name: str, kernel: str) -> str:
    shape = f"{random.choice([1, 2, 3, 9, 40])}, {random.choice(SHAPES)}, 16384"
    step = random.choice([4096, 4096, 4098, 4098, 512, 256, 62, 0])
    if "s[i] = d[i]" not in kernel and random.random() < 0.3:  # small blocks, run several at a time
        shape = f"2000, {random.choice(['32', 'dim3(8, 4)'])}"
        step = random.choice([256, 128, 64, 32, 30])
    p = random.choice([0, 0, 0, 1, 2, 32])
    ready = random.choice([4096, 4096, 4096, 4095, 512, 255, 0])
    return f"{name}<<<{shape}>>>(g, h, sink, order, pad, {step}, {p}, {ready})"
