#!/usr/bin/env python3
"""Runs the examples in Markdown pages: from top to bottom, at one 80-column prompt a page.

    ```curepl          a script that must succeed; or, if it starts with "curepl> ", a transcript
    ```console         a transcript of a Unix shell, whose commands follow "$ "
    ```cuda file=NAME  a file for later examples, in any language
    ```curepl gpu      only on a GPU. There the page's other examples run too, but of their output
                       only the errors must match: as many as the page shows, and no others
    ```curepl new      starts a new session first

A transcript's output must match, but for times. A line of just "..." stands for any lines but the
first of an error.
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # for a run by hand
from support.machine import SKIPPED, has_gpu, plain_environment
from support.terminal import PATIENCE, PROMPT, Terminal

BLOCK = re.compile(r"(?ms)^```(?P<words>[^\n]*)\n(?P<text>.*?)^```$")
TIME = re.compile(r'\b\d+(\.\d+)? (ns|µs|us|ms|s)\b|(?<="seconds":) ?[-+.e\d]+')
ERROR = re.compile(r"(?m)(?:^|(?<=: ))error: .*")
# What the user types, and then what comes back.
STEPS = {
    "curepl": re.compile(r"(?m)^((?:curepl|debug)> .*\n(?:   \.\.\.>.*\n)*)((?:(?!(?:curepl|debug)> ).*\n)*)"),
    "console": re.compile(r"(?m)^(\$ (?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)"),
}


def tidy(output: str) -> str:
    lines = [line.rstrip() for line in output.rstrip().splitlines()]
    return "".join(line + "\n" for line in lines)


def agrees(expected: str, actual: str) -> bool:
    lines = tidy(TIME.sub("<time>", expected)).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, tidy(TIME.sub("<time>", actual))) is not None


def errs_alike(expected: str, actual: str) -> bool:
    """An error's first line is alike on both devices."""
    return ERROR.findall(TIME.sub("<time>", expected)) == ERROR.findall(TIME.sub("<time>", actual))


class Page:
    def __init__(self, path: Path, binary: Path, device: str, stack: ExitStack):
        self.path, self.device, self.stack = path, device, stack
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="curepl-test-")))
        self.folder = home / "work"
        self.folder.mkdir()
        self.command = [str(binary), "--device", device]
        self.environment = {**plain_environment(home), "NO_COLOR": "1", "EDITOR": "true"}
        self.terminal: Terminal | None = None
        self.faults: list[str] = []

    def enter(self, entry: str) -> str:
        if not self.terminal:
            terminal = Terminal(self.command, self.folder, self.environment)
            self.terminal = self.stack.enter_context(terminal)
            self.terminal.expect(PROMPT)
        return tidy(self.terminal.run(entry))

    def sh(self, command: str) -> str:
        result = subprocess.run(
            ["sh", "-c", f'curepl() {{ {shlex.join(self.command)} "$@"; }}\n{command}'],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=PATIENCE,
        )
        return tidy(result.stdout.decode())

    def run_script(self, script: str, place: str) -> None:
        output = self.enter(script + 'echo "the script got here"')
        if not output.endswith("the script got here\n"):
            self.faults.append(f"{place}: this script fails:\n{output[-2000:]}")

    def run_transcript(self, kind: str, text: str, place: str, compare: bool) -> str:
        """Returns the transcript as it should be."""

        def run_step(step: re.Match[str]) -> str:
            typed, expected = step.groups()
            if kind == "console":
                actual = self.sh(typed[2:])
            else:
                actual = self.enter("\n".join(line.split(">", 1)[1][1:] for line in typed.splitlines()))
            if errs_alike(expected, actual) and (not compare or agrees(expected, actual)):
                return step[0]
            lines = (typed + expected).splitlines(True), (typed + actual).splitlines(True)
            self.faults.append("".join(difflib.unified_diff(*lines, place, "what curepl prints")))
            return typed + actual

        return STEPS[kind].sub(run_step, text)

    def run_block(self, block: re.Match[str]) -> str:
        kind, *words = block["words"].split() or [""]
        text = block["text"]
        line = block.string.count("\n", 0, block.start()) + 1
        place = f"{os.path.relpath(self.path)}:{line}"
        if name := next((word[5:] for word in words if word.startswith("file=")), None):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        elif kind in STEPS and (self.device == "gpu" or "gpu" not in words):
            if "new" in words:
                self.terminal = None
            if STEPS[kind].match(text):
                compare = self.device == "sim" or "gpu" in words
                text = self.run_transcript(kind, text, place, compare)
            elif kind == "curepl":
                self.run_script(text, place)
            else:
                self.faults.append(f"{place}: a console block starts with `$ `")
        elif kind not in STEPS and re.search(PROMPT, text):
            self.faults.append(f"{place}: mark this block `curepl`, so that it is tested")
        return f"```{block['words']}\n{text}```"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("-b", "--binary", default=Path(__file__).parents[2] / "build/curepl")
    parser.add_argument("-d", "--device", choices=("sim", "gpu"), default="sim")
    parser.add_argument("-u", "--update", action="store_true", help="rewrite outputs that differ")
    arguments = parser.parse_args()
    if arguments.device == "gpu" and not has_gpu():
        return SKIPPED
    failed = 0
    for path in arguments.pages:
        with ExitStack() as stack:
            page = Page(path, Path(arguments.binary).resolve(), arguments.device, stack)
            text = BLOCK.sub(page.run_block, path.read_text())
        print(*page.faults, sep="\n", end="")
        failed += bool(page.faults)
        if arguments.update:
            path.write_text(text)
    print(f"{len(arguments.pages) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
