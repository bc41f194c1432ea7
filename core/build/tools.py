"""Runs a build's programs, with bounds on time and output. Nothing passes through the disk."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from core.config.urls import hide_credentials
from core.model.errors import GitopsError, InputError, Problem
from core.model.structs import Hidden, RedactedRepr
from core.model.text import one_line
from core.secrets.quoted_values import without_quoted_values
from core.tools.children import kill, supervised
from core.tools.programs import ensure_tool
from core.yamlio import decode_text

DEADLINE = 300.0
_CHATTER = ("Use --debug", "# Warning", "level=INFO", "level=WARN", "walk.go:")
MAX_OUTPUT_BYTES = 256 * 1024 * 1024
_MAX_ERROR_BYTES = 1 << 16


class Piped(RedactedRepr, Struct, frozen=True):
    """An argument that becomes the path of a pipe, from which `data` can be read once."""

    data: Hidden[bytes]


class ToolFailed(InputError):
    """The program ran, and ended with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__([Problem(message)])
        self.status = status


def run_tool(
    name: str, arguments: Sequence[str | Piped], subject: str, environment: Mapping[str, str]
) -> str:
    return decode_text(output_of(name, arguments, subject, environment), f"the output of {name}")


def output_of(
    name: str, arguments: Sequence[str | Piped], subject: str, environment: Mapping[str, str]
) -> bytes:
    """The program comes from PATH, else is fetched on first use."""
    try:
        program = ensure_tool(name)
    except GitopsError as error:
        raise _error(f"{subject} needs {name}, which is not on PATH; {error}") from None
    return run_command(name, [str(program), *arguments], subject, environment)


def run_command(
    name: str,
    command: Sequence[str | Piped],
    subject: str,
    environment: Mapping[str, str],
    folder: Path | None = None,
) -> bytes:
    try:
        status, output, errors = _run(command, environment, folder)
    except OSError as error:
        raise _error(f"{name} cannot be run: {error.strerror}") from None
    if len(output) > MAX_OUTPUT_BYTES:
        raise _error(f"{subject} gives more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
    if status == -signal.SIGKILL:
        raise _error(f"{name} did not finish {subject} within {DEADLINE:g} s")
    if status:
        said = without_quoted_values(hide_credentials(errors.decode(errors="replace")))
        lines = [line.strip() for line in said.splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith(_CHATTER)]
        cause = one_line(" ".join(lines), 1000) or f"it exited with {status}"
        raise ToolFailed(f"{name} failed on {subject}: {cause}", status)
    return output


def _run(
    command: Sequence[str | Piped], environment: Mapping[str, str], folder: Path | None
) -> tuple[int, bytes, bytes]:
    errors = bytearray()
    with supervised(lambda: _start(command, environment, folder), DEADLINE) as process:
        assert process.stdout
        listener = _in_background(_collect, process.stderr, errors)
        with process.stdout:
            output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
            if len(output) > MAX_OUTPUT_BYTES:
                kill(process)
    if process.returncode:
        listener.join(5)  # an agent that the program left behind may keep the pipe open
    return process.returncode, output, bytes(errors)


def _start(
    command: Sequence[str | Piped], environment: Mapping[str, str], folder: Path | None
) -> subprocess.Popen[bytes]:
    words, pipes = [], []
    with ExitStack() as ours:
        for word in command:
            if isinstance(word, Piped):
                reading, writing = os.pipe()
                ours.callback(os.close, reading)
                _in_background(_feed, writing, word.data)
                pipes.append(reading)
            words.append(f"/dev/fd/{pipes[-1]}" if isinstance(word, Piped) else word)
        return subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **environment},
            cwd=folder,
            pass_fds=pipes,
            start_new_session=True,
        )


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(descriptor: int, data: bytes) -> None:
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _collect(stream: IO[bytes], kept: bytearray) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), _MAX_ERROR_BYTES):
            kept += chunk[: _MAX_ERROR_BYTES - len(kept)]


def _error(message: str) -> InputError:
    return InputError([Problem(message)])
