"""A program at a pseudo-terminal. Nothing here sleeps: each step waits for what it expects."""

from __future__ import annotations

import codecs
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import Mapping, Sequence

PATIENCE = 30  # seconds, against a hang
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b[=>78]|[\r\a]")
PROGRESS_BAR = re.compile(r"\r[^\r\n]*\x1b\[K")  # which only a slow machine shows
# Readline turns bracketed paste off while an entry runs.
ENTRY_OUTPUT = re.compile(r"(?s)\x1b\[\?2004l(.*?)\x1b\[\?2004h.*?(curepl|debug|paused|answer|\.\.\.)>")
PROMPT = r"(?m)^curepl> "
CONTINUATION = r"(?m)^   \.\.\.> "
PAUSED = r"(?m)^paused> "
CTRL_C, CTRL_D, UP, DOWN, LEFT = "\x03", "\x04", "\x1b[A", "\x1b[B", "\x1b[D"


def take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]):
        self.fd, inner = pty.openpty()
        self.resize(80)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        os.close(inner)
        os.set_blocking(self.fd, False)
        self.decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self.raw = ""  # everything so far, with its escape sequences
        self.taken = 0  # how much of it `expect` has returned, without them

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def hang_up(self) -> None:
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.fd)

    def resize(self, columns: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))

    def read(self) -> bool:
        """False once the program has closed the terminal."""
        try:
            self.raw += self.decoder.decode(os.read(self.fd, 1 << 16))
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return True

    def type(self, keys: str) -> None:
        pending = keys.encode()
        while pending:
            readable, writable, _ = select.select([self.fd], [self.fd], [], PATIENCE)
            if writable:
                pending = pending[os.write(self.fd, pending) :]
            elif not (readable and self.read()):
                raise AssertionError("the program takes no more keys")

    def paste(self, text: str) -> None:
        self.type("\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~")

    def expect(self, pattern: str) -> str:
        """Returns the text up to and including the next match."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = ESCAPES.sub("", self.raw)[self.taken :]
            if match := re.search(pattern, text):
                self.taken += match.end()
                return text[: match.end()]
            ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
            if not (ready and self.read()) or time.monotonic() > deadline:
                raise AssertionError(f"no {pattern!r} in:\n{text[-3000:]}")

    def enter(self, keys: str = "") -> str:
        """Types the keys and Enter, and returns the screen's text up to the next prompt."""
        self.type(keys + "\r")
        return self.expect(r"\ncurepl> ").removesuffix("curepl> ")

    def run(self, entry: str) -> str:
        """Pastes an entry and presses Enter, also at `pause` and `ask`. Returns its output."""
        start = len(self.raw)
        self.paste(entry)
        self.type("\r")
        output = ""
        while True:
            if match := ENTRY_OUTPUT.search(self.raw, start):
                output += ESCAPES.sub("", PROGRESS_BAR.sub("", match[1]))
                if match[2] not in ("paused", "answer"):
                    return output
                output += f"{match[2]}>\n"
                start = match.end()
                self.type("\r")
            elif not (select.select([self.fd], [], [], PATIENCE)[0] and self.read()):
                raise AssertionError(f"no prompt after:\n{self.raw[start:][-3000:]}")

    def status(self) -> int:
        """Waits for the program to end."""
        while select.select([self.fd], [], [], PATIENCE)[0] and self.read():
            pass
        return self.process.wait(PATIENCE)
