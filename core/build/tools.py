"""Runs helm or kustomize, with bounds on time and output."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from core.build.masking import without_quoted_values
from core.config.urls import hide_credentials
from core.model.errors import InputError, Problem
from core.model.text import one_line
from core.yamlio import decode_text

DEADLINE = 300.0
MAX_OUTPUT_BYTES = 256 * 1024 * 1024


def run_tool(
    name: str, arguments: Sequence[str], subject: str, environment: Mapping[str, str]
) -> str:
    program = shutil.which(name)
    if program is None:
        raise _error(f"{subject} needs {name}, which is not on PATH; install {name}")
    try:
        status, output, errors = _run([program, *arguments], environment)
    except OSError as error:
        raise _error(f"{name} cannot be run: {error.strerror}") from None
    if len(output) > MAX_OUTPUT_BYTES:
        raise _error(f"{subject} gives more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB")
    if status == -signal.SIGKILL:
        raise _error(f"{name} did not finish {subject} within {DEADLINE:g} s")
    if status:
        said = without_quoted_values(hide_credentials(errors.decode(errors="replace")))
        lines = [line.strip() for line in said.splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith(("Use --debug", "# Warning"))]
        raise _error(f"{name} failed on {subject}: {one_line(' '.join(lines), 1000)}")
    return decode_text(output, f"the output of {name}")


def _run(command: list[str], environment: Mapping[str, str]) -> tuple[int, bytes, bytes]:
    def kill() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**os.environ, **environment},
            start_new_session=True,
        ) as process,
    ):
        assert process.stdout
        watchdog = threading.Timer(DEADLINE, kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
            if len(output) <= MAX_OUTPUT_BYTES:
                process.wait()
        finally:
            watchdog.cancel()
            if process.returncode is None:
                kill()
        errors.seek(0)
        return process.wait(), output, errors.read(1 << 16)


def _error(message: str) -> InputError:
    return InputError([Problem(message)])
