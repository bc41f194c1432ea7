"""Lends the terminal to a shell in a pod, to the user's editor, or to a command of their own."""

from __future__ import annotations

import asyncio
import os
import shlex
import shutil
import termios
import tty
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from core.model.errors import GitopsError
from core.model.text import one_line

_STDIN, _STDOUT = 0, 1
_SIZE_CHECKED_EVERY = 0.25
# These take FILE:LINE. All others take +LINE FILE, as vi does.
_FILE_THEN_LINE = {"code": ("--goto",), "codium": ("--goto",), "subl": (), "zed": (), "hx": ()}


class RawTerminal:
    """The local end of a shell in a pod."""

    @contextmanager
    def raw(self) -> Iterator[None]:
        modes = termios.tcgetattr(_STDIN)
        tty.setraw(_STDIN, termios.TCSANOW)
        try:
            yield
        finally:
            with suppress(termios.error):  # it may have hung up
                termios.tcsetattr(_STDIN, termios.TCSANOW, modes)

    async def input(self) -> AsyncIterator[bytes | tuple[int, int]]:
        size = None
        while True:
            if size != (size := shutil.get_terminal_size()):
                yield size.columns, size.lines
            if await _is_readable(_SIZE_CHECKED_EVERY):
                if not (typed := os.read(_STDIN, 4096)):
                    return
                yield typed

    async def write(self, data: bytes) -> None:
        # A stalled link must not hold up the loop, where a sync may be running.
        await asyncio.to_thread(_write, data)


def _write(data: bytes) -> None:
    with suppress(OSError):
        while data:
            data = data[os.write(_STDOUT, data) :]


async def _is_readable(patience: float | None) -> bool:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(_STDIN, readable.set)
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(readable.wait(), patience)
    finally:
        loop.remove_reader(_STDIN)
    return readable.is_set()


async def announce(text: str) -> None:
    await asyncio.to_thread(_write, f"{one_line(text)}\r\n".encode())


async def wait_for_enter() -> None:
    await announce("Press Enter to go back to the console.")
    await _is_readable(None)
    with suppress(OSError):
        os.read(_STDIN, 4096)


async def run_program(words: Sequence[str], variables: Mapping[str, str]) -> int:
    try:
        process = await asyncio.create_subprocess_exec(*words, env={**os.environ, **variables})
    except OSError as error:
        raise GitopsError(f"cannot run {words[0]}: {error.strerror}") from None
    try:
        return await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.terminate()


def editor_command(file: Path, line: int) -> list[str]:
    """`file` is absolute, so it cannot be taken for an option."""
    try:
        words = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "") or ["vi"]
    except ValueError as error:
        raise GitopsError(f"$VISUAL or $EDITOR cannot be read: {error}") from None
    if (flags := _FILE_THEN_LINE.get(Path(words[0]).name)) is None:
        return [*words, f"+{line}", str(file)]
    return [*words, *flags, f"{file}:{line}"]
