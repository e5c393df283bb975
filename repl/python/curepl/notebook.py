"""`%%curepl` cells, for IPython and Jupyter."""

from __future__ import annotations

import codecs
import shlex
import sys
from typing import Any

from .errors import Error
from .session import Session

MIME_TYPES = {"html": "text/html", "svg": "image/svg+xml"}
STAND_INS = {"html": "<a table>", "svg": "<a figure>"}

_session: Session | None = None
_options: list[str] = []


def notebook_session() -> Session:
    """The session that the cells share. A new one takes the place of one that has ended."""
    global _session
    if _session and not _session._connection.is_open:
        print("curepl: the session had ended, so this is a new and empty one", file=sys.stderr)
        _session.close()
        _session = None
    if not _session:
        _session = Session(options=_options)
    return _session


def _restart(line: str) -> None:
    """%curepl [OPTION]... starts the cells' session afresh, as in `%curepl --device sim`."""
    global _session, _options
    options = shlex.split(line)
    fresh = Session(options=options)
    if _session:
        _session.close()
    _session, _options = fresh, options


def _run_cell(shell: Any, cell: str) -> None:
    kind = "cell" if hasattr(shell, "kernel") else "text"
    utf8 = codecs.getincrementaldecoder("utf-8")
    decoders = {name: utf8("replace") for name in ("stdout", "stderr", "stray")}
    last = sys.stdout
    with notebook_session()._connection.exchange([(kind, [cell.encode()])]) as answer:
        for kind, data in answer:
            stream = sys.stdout if kind == "stdout" else sys.stderr
            # Jupyter keeps the order of two streams only as they are flushed.
            if stream is not last:
                last.flush()
                last = stream
            if kind in decoders:
                stream.write(decoders[kind].decode(data))
            elif kind in MIME_TYPES:
                bundle = {MIME_TYPES[kind]: data.decode(), "text/plain": STAND_INS[kind]}
                shell.display_pub.publish(bundle)
    if kind in ("failed", "stopped"):
        raise Error("the cell stopped at the error above")


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext curepl` calls."""

    def curepl_cell(line: str, cell: str) -> None:
        """Runs curepl's statements, or a whole CUDA program, in the session that cells share."""
        if line.strip():
            raise Error(f"%%curepl takes nothing on its line. Options go in `%curepl {line}`.")
        _run_cell(shell, cell)

    def cuda_cell(line: str, cell: str) -> None:
        """As %%curepl, for cells that were written for nvcc."""
        if line.strip():
            print(f"curepl: `{line.strip()}` is for nvcc, and has no effect", file=sys.stderr)
        _run_cell(shell, cell)

    shell.register_magic_function(_restart, "line", "curepl")
    shell.register_magic_function(curepl_cell, "cell", "curepl")
    for name in "cuda", "cu":
        shell.register_magic_function(cuda_cell, "cell", name)
