"""The launches of simulator.cu's kernels, with their data."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any, NamedTuple

from conversation import Conversation
from harness import Bench, Skip

SOURCE = Path(__file__).resolve().parent / "simulator.cu"
SQUARE = (16, 16)


def need_numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        raise Skip("NumPy is not installed") from None


class Workload(NamedTuple):
    kernel: str
    size: int  # threads along each axis
    block: tuple[int, ...] = (256,)
    first_type: str = "float32"
    output_type: str = "float32"
    values_a_thread: int = 1
    may_differ: float = 0  # the share of results that fused multiplications may change outright

    @property
    def threads(self) -> tuple[int, ...]:
        return (self.size,) * len(self.block)

    @property
    def elements(self) -> int:
        return int(self.size ** len(self.block)) * self.values_a_thread

    @property
    def title(self) -> str:
        return f"{self.kernel} {self.size}{'²' * (len(self.block) - 1)}"

    @property
    def launch(self) -> str:
        grid = ", ".join(str(self.size // width) for width in self.block)
        block = ", ".join(map(str, self.block))
        return f"{self.kernel}<<<dim3({grid}), dim3({block})>>>(a, b, c, {self.size})"

    def scaled(self, factor: float) -> Workload:
        """With that many times the threads."""
        return self._replace(size=int(self.size * factor ** (1 / len(self.block))))

    def arrays(self) -> list[Any]:
        """Floats are from 0 to 1, and integers are any that index the arrays."""
        numpy = need_numpy()
        random = numpy.random.default_rng(1)
        if self.first_type == "float32":
            first = random.random(self.elements, "float32")
        else:
            top = min(self.elements, numpy.iinfo(self.first_type).max + 1)
            first = random.integers(0, top, self.elements, self.first_type)
        second = random.random(self.elements, "float32")
        return [first, second, numpy.zeros(self.elements, self.output_type)]

    def open(self, bench: Bench, arrays: list[Any], **environment: str) -> Conversation:
        """A session that has the kernel, the arrays as a, b and c, and checks off."""
        setup = f'compile "{SOURCE}"\nset checks off'
        for name, array in zip("abc", arrays):
            need_numpy().save(bench.scratch / f"{name}.npy", array)
            setup += f'\nload {name} "{name}.npy"'
        return Conversation(bench, setup, **environment)


WORKLOADS = [
    Workload("add", 1 << 24),
    Workload("saxpy32", 1 << 24, (32,)),
    Workload("reduction", 1 << 23),
    Workload("dot1024", 1 << 23, (1024,)),
    Workload("scan", 1 << 22),
    Workload("naive", 512, SQUARE),
    Workload("tiled", 512, SQUARE),
    Workload("stencil", 2048, SQUARE),
    Workload("nbody", 4096, values_a_thread=3),
    Workload("waves", 1 << 22),
    Workload("histogram", 1 << 23, first_type="uint8", output_type="uint32"),
    Workload("gather", 1 << 22, first_type="int32"),
    Workload("mandelbrot", 1024, SQUARE, output_type="int32", may_differ=0.01),
]


def chosen_workloads(bench: Bench) -> list[Workload]:
    chosen = [each for each in WORKLOADS if not bench.only or each.kernel in bench.only]
    if not chosen:
        raise ValueError(f"no kernel is named {' or '.join(bench.only)}")
    return [each.scaled(1 / 4) for each in chosen] if bench.is_quick else chosen
