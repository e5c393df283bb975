"""A test with a scratch folder, and ways to start curepl in it.

The variable CUREPL names the binary, and CUREPL_TEST_DEVICE the device.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support.machine import SKIPPED, has_gpu, plain_environment
from support.terminal import PATIENCE, PROMPT, Terminal

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("CUREPL", str(ROOT / "build/curepl"))
COMMAND = [BINARY, "--device", os.environ.get("CUREPL_TEST_DEVICE", "sim")]
if "gpu" in COMMAND and not has_gpu():
    sys.exit(SKIPPED)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="curepl-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = plain_environment(self.folder / "state")

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *arguments: str) -> Terminal:
        terminal = Terminal([*COMMAND, *arguments], self.folder, self.environment)
        self.addCleanup(terminal.__exit__)
        return terminal

    def prompt(self, *arguments: str) -> Terminal:
        terminal = self.start(*arguments)
        terminal.expect(PROMPT)
        return terminal

    def sh(self, script: str, stdin: str = "", patience: float = PATIENCE) -> tuple[int, str, str]:
        """The status, output and errors of a shell command, in which `curepl` is ours."""
        result = subprocess.run(
            ["sh", "-c", f'curepl() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=patience,
        )
        return result.returncode, result.stdout, result.stderr
