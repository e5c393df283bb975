"""A session on the simulator that takes one statement at a time."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
import time
from pathlib import Path

from harness import Bench


class Conversation:
    def __init__(self, bench: Bench, setup: str, **environment: str):
        self.process = subprocess.Popen(
            [str(bench.binary), "--device", "sim", "--strict"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
            cwd=bench.scratch,
            env={**os.environ, **environment},
        )
        self.say(setup)

    def say(self, statements: str) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f'{statements}\necho "over"\n')
        for line in self.process.stdout:
            if line.startswith("not checked for races"):
                break
            if line == "over\n":
                return
        raise RuntimeError(f"curepl did not do all of: {statements}")

    def cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def close(self) -> None:
        self.process.communicate()
