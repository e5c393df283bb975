"""The machine that the tests run on."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Callable

from support.terminal import PATIENCE

SKIPPED = 77  # the status that CTest is told to read as a skip


def has_gpu() -> bool:
    """Asks the system and not curepl, so that a GPU which curepl cannot use fails the tests."""
    if os.path.exists("/dev/dxg"):  # Windows has it for any maker's card
        import ctypes.util  # slow to import

        return ctypes.util.find_library("cuda") is not None
    return os.path.exists("/dev/nvidiactl")


def find_nvcc() -> str | None:
    """One that runs: a wrapper in PATH may outlive its toolkit."""
    path = shutil.which("nvcc")
    works = path and subprocess.run([path, "--version"], capture_output=True).returncode == 0
    return path if works else None


def plain_environment(home: Path) -> dict[str, str]:
    """The same on every machine, with none of the user's settings or history."""
    personal = re.compile(r"LC_.*|LANGUAGE|XDG_.*|NO_COLOR|COLORTERM|EDITOR|VISUAL|LINES|COLUMNS")
    kept = {name: value for name, value in os.environ.items() if not personal.fullmatch(name)}
    fixed = {"LANG": "C.UTF-8", "TERM": "xterm-256color", "INPUTRC": os.devnull, "PAGER": "cat"}
    return {**kept, **fixed, "XDG_CACHE_HOME": str(home), "XDG_STATE_HOME": str(home)}


def status_fields(pid: int) -> list[str]:
    """Those of /proc/PID/stat that follow the name; none for a process that has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    fields = {other: status_fields(other) for other in pids}
    members = [pid]
    for member in members:
        members += [child for child, row in fields.items() if row and int(row[1]) == member]
    return members


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_running(pid: int) -> bool:
    return status_fields(pid)[:1] not in ([], ["Z"])


def gpu_worker(shell: int) -> int:
    for pid in filter(is_running, family(shell)):
        if Path(f"/proc/{pid}/cmdline").read_bytes() == b"curepl-gpu\0":
            return pid
    raise AssertionError("the shell has no GPU worker")
