"""Results go to standard output; notices, progress and errors go to standard error."""

from __future__ import annotations

import contextlib
import io
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TextIO

from core.model.errors import Ambiguous, GitopsError, InputError, Refused
from core.model.text import one_line, printable
from themes.loader import built_in

if TYPE_CHECKING:
    from tui.presentation.lines import Line

_QUIET_SECONDS = 1.5

_status_shown = False
_last_status = 0.0
_json_alone = False
_json_printed = False
_said_once: set[str] = set()
_hints: Callable[[], list[str]] = list


def prepare(hints: Callable[[], list[str]] = list) -> None:
    """`hints` follow the error that SOURCE is ambiguous."""
    global _last_status, _hints, _json_alone, _json_printed
    _json_alone = _json_printed = False
    _said_once.clear()
    _last_status, _hints = time.monotonic(), hints
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _is_capable(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM", "dumb") != "dumb"


def scrolls(lines: int) -> bool:
    """Whether a result of that many lines pushes its start off a terminal."""
    return sys.stdout.isatty() and lines >= shutil.get_terminal_size().lines


def result(lines: str | Iterable[str | Line]) -> None:
    """Outside text may be anywhere in the lines, so all of it is made printable."""
    paint = _painter()
    rows = (
        printable(line)
        if isinstance(line, str)
        else "".join(paint(one_line(text), roles) for text, roles in line)
        for line in ([lines] if isinstance(lines, str) else lines)
    )
    text = "\n".join(rows)
    if _json_alone:
        notice(text)
        return
    with _writing():
        print(text, flush=True)


def _painter() -> Callable[[str, str], str]:
    """Colours by role, in the theme that suits both a light and a dark terminal."""
    if _json_alone or not _is_capable(sys.stdout) or os.environ.get("NO_COLOR"):
        return lambda text, roles: text
    theme = built_in("ansi")
    return lambda text, roles: theme.style(roles).render(text)


def keep_for_json() -> None:
    """From now on, standard output is for one JSON document. Text goes to standard error."""
    global _json_alone
    _json_alone = True


def failure_json(error: GitopsError) -> None:
    if not _json_printed:
        result_json({"version": 1, "projects": [], "error": str(error)})


def notice_once(text: str) -> None:
    if text not in _said_once:
        _said_once.add(text)
        notice(text)


def result_json(value: Any) -> None:
    global _json_printed
    _json_printed = True
    with _writing():
        print(json.dumps(value, indent=2).replace("\x7f", "\\u007f"), flush=True)


def result_file(text: str) -> None:
    """A file's content, which is UTF-8 whatever the locale."""
    with _writing():
        rest = memoryview(text.encode())
        while rest:  # with PYTHONUNBUFFERED, a write may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()


class OutputFailed(GitopsError, OSError):
    """Standard output cannot be written, as on a full disk."""


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    _clear_status()
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        silence(sys.stdout)  # or Python would try again as it exits, and exit with 120
        raise OutputFailed(f"the output cannot be written: {error.strerror}") from None


def notice(text: str) -> None:
    """Never fails: a sync goes on when its terminal has hung up."""
    _clear_status()
    try:
        print(printable(text), file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def status(text: str) -> None:
    """Progress of long work: one line that is rewritten, or a line now and then in a log."""
    global _status_shown, _last_status
    if not text:
        return _clear_status()
    capable, quiet = _is_capable(sys.stderr), time.monotonic() - _last_status
    if quiet < (0.1 if _status_shown else _QUIET_SECONDS if capable else 4 * _QUIET_SECONDS):
        return None
    _last_status = time.monotonic()
    if not capable:
        return notice(text)
    with contextlib.suppress(OSError):
        print(f"\r{one_line(text)[:78]}\x1b[K", end="", file=sys.stderr, flush=True)
        _status_shown = True
    return None


def _clear_status() -> None:
    global _status_shown
    if _status_shown:
        _status_shown = False
        with contextlib.suppress(OSError):
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def failure(error: GitopsError, project: str | None = None) -> None:
    lead = ("refused: " if isinstance(error, Refused) else "error: ") + (
        f"{project}: " if project else ""
    )
    if not isinstance(error, InputError):
        return notice(f"{lead}{error}")
    for problem in error.problems:
        notice(f"{lead}{problem}")
        for number, text in problem.excerpt:
            notice(f"  {'>' if number == problem.line else ' '} {number:4} | {one_line(text, 200)}")
    for line in _hints() if isinstance(error, Ambiguous) else ():
        notice(line)
    return None


def failure_code(error: Exception) -> int:
    return 1 if isinstance(error, Refused) else 2


def table(rows: list[tuple[str, ...]]) -> list[str]:
    # rich.table takes 5 s for 10,000 rows, and cuts them to the terminal's width.
    from tabulate import tabulate

    cells = [[one_line(cell) for cell in row] for row in rows]
    return tabulate(cells, tablefmt="plain", disable_numparse=True).split("\n")
