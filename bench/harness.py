"""What a benchmark is given: ways to run curepl and its rivals, to time them, and to report."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Union

from support.machine import has_gpu

Word = Union[str, Path]


class Skip(Exception):
    """This machine lacks what the benchmark needs."""


@dataclass
class Bench:
    binary: Path
    scratch: Path  # the working directory of every command, empty at first
    repeats: int
    is_quick: bool = False  # small sizes, one thread and CPU time, for tuning on a busy machine
    only: tuple[str, ...] = ()  # the cases to run, where a benchmark has several
    missed: int = 0
    release: Path | None = None  # an earlier curepl

    def need_gpu(self) -> None:
        if not has_gpu():
            raise Skip("there is no GPU")

    def tool(self, name: str) -> str:
        """A program of this folder, or one on the PATH."""
        path = shutil.which(name, path=self.binary.parent / "bench") or shutil.which(name)
        if not path:
            raise Skip(f"{name} is not installed")
        return path

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.write_text(text)
        return path

    def run(self, *command: Word) -> str:
        """Its standard output. A command that fails ends the benchmark."""
        result = subprocess.run(
            command, cwd=self.scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        if result.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr}")
        return result.stdout

    def curepl(self, device: str, script: str, *options: str) -> str:
        return self.run(self.binary, "--device", device, *options, "-e", script)

    def seconds(self, *actions: Callable[[], object], repeats: int = 0) -> list[float]:
        """The median wall time of each action. After one warm-up, they take turns."""
        samples: list[list[float]] = [[] for _ in actions]
        for _ in range(1 + (repeats or self.repeats)):
            for action, times in zip(actions, samples):
                start = time.perf_counter()
                action()
                times.append(time.perf_counter() - start)
        return [statistics.median(times[1:]) for times in samples]

    def report(
        self,
        what: str,
        value: float,
        unit: str,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """One row. A figure with a goal says whether it meets it."""
        digits = f"{value:.3g}" if value < 1000 else f"{value:.0f}"
        row = f"  {what:<58}{digits:>8} {unit:<6}"
        for words, goal, sign in ("at most", at_most, 1), ("at least", at_least, -1):
            if goal is not None:
                met = sign * value <= sign * goal
                self.missed += not met
                row += f" {words} {goal:g}: {'met' if met else 'MISSED'}"
        print(row.rstrip(), flush=True)
