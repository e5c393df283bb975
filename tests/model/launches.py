"""The launches that the model of a card is held to, and their recorded times.

Each script in a folder here is one problem, with its versions and sizes. The model was tuned on
`tuning`. Each held-out set was first tried on a finished model, and two faults that it showed
were then mended, but for the last. So only that one is still unseen.

On an idle card that the model knows, this records the times anew:

    python3 tests/model/launches.py build/curepl h100
"""

from __future__ import annotations

import csv
import itertools
import json
import re
import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
CARDS = ("h100", "h200")
LAUNCH = re.compile(r"profile .*?>>>\(.*?\)(?=;| }|$)", re.MULTILINE)

Times = dict[str, list[tuple[str, float]]]  # by problem, each launch's kernel and seconds


def problems(folder: str = "*") -> list[str]:
    paths = sorted(FOLDER.glob(f"{folder}/*.curepl"))
    return [f"{path.parent.name}/{path.stem}" for path in paths]


def profile(command: Sequence[str], names: Iterable[str], suffix: str = "") -> Times:
    """Runs the problems in one session, with `suffix` after each launch."""
    script = ""
    for name in names:
        text = (FOLDER / f"{name}.curepl").read_text()
        script += f'echo "{name}"\n' + LAUNCH.sub(rf"\g<0>{suffix}", text) + "reset\n"
    output = subprocess.run(
        [*command, "--format", "json", "-"],
        input=script,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    times: Times = {}
    for line in output.splitlines():
        for result in json.loads(line)["results"]:
            if result["kind"] == "echo":
                launches = times[result["text"].strip()] = []
            elif result["kind"] == "table" and result["name"] == "profile":
                rows = [dict(zip(result["columns"], row)) for row in result["rows"]]
                launches += [(row["kernel"], row["seconds"]) for row in rows]
    return times


def recorded(card: str) -> Times:
    times: Times = {}
    with (FOLDER / f"{card}.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            seconds = float(row["microseconds"]) * 1e-6
            times.setdefault(row["problem"], []).append((row["kernel"], seconds))
    return times


def record(card: str, times: Times) -> None:
    lines = ["problem\tkernel\tmicroseconds\n"]
    for name, launches in times.items():
        lines += [f"{name}\t{kernel}\t{seconds * 1e6:.2f}\n" for kernel, seconds in launches]
    (FOLDER / f"{card}.tsv").write_text("".join(lines))


@dataclass
class Accuracy:
    launches: int
    median: float  # of |estimate - time| / time
    mean: float
    within_two: float  # the share that is within a factor of two
    pairs: int  # of one problem's launches whose times differ by 30% or more
    ordered: float  # the share of those whose estimates are in the same order


def accuracy(estimates: Times, truth: Times) -> Accuracy:
    ratios, orders = [], []
    for name, launches in estimates.items():
        if [kernel for kernel, _ in launches] != [kernel for kernel, _ in truth[name]]:
            raise ValueError(f"{name} has changed since its times were recorded")
        both = [(guess, time) for (_, guess), (_, time) in zip(launches, truth[name])]
        ratios += [guess / time for guess, time in both]
        orders += [a[0] > b[0] for a, b in itertools.permutations(both, 2) if a[1] >= 1.3 * b[1]]
    errors = [abs(ratio - 1) for ratio in ratios]
    return Accuracy(
        len(ratios),
        statistics.median(errors),
        statistics.mean(errors),
        statistics.mean(0.5 <= ratio <= 2 for ratio in ratios),
        len(orders),
        statistics.mean(orders),
    )


def estimate(binary: str, card: str, names: Iterable[str]) -> Accuracy:
    return accuracy(profile([binary, "--device", "sim"], names, f" on {card}"), recorded(card))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in CARDS:
        sys.exit(__doc__)
    record(sys.argv[2], profile([sys.argv[1], "--device", "gpu"], problems()))
