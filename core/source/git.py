"""Runs git through GitPython: away from the terminal, and with a deadline."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from core.config.urls import hide_credentials
from core.model.errors import SourceError
from core.model.text import one_line
from core.tools.children import supervised

LOCAL_DEADLINE = 120.0
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",  # or `git status` would rewrite the user's index
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would fetch what it lacks, into the user's repository. Older versions of
    # git know only the second of these.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_SETTINGS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false")
# Set when we run inside a Git hook. They would point git at another repository.
_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
)


class GitFailed(SourceError):
    def __init__(self, status: int, stderr: bytes) -> None:
        lines = hide_credentials(stderr.decode(errors="replace")).splitlines()
        said = [line.strip().removeprefix("fatal: ") for line in lines if line.strip()]
        super().__init__(one_line("; ".join(said[:4]), 500) or f"git ended with status {status}")
        self.status = status


class GitTimedOut(SourceError):
    """git was stopped: at its deadline, or by `stop_all`."""


def online() -> dict[str, str | None]:
    """The environment for a command that is to reach a remote."""
    return {"GIT_ALLOW_PROTOCOL": os.environ.get("GIT_ALLOW_PROTOCOL")}


def run(
    folder: Path,
    *arguments: str,
    settings: Sequence[str] = (),
    environment: Mapping[str, str | None] | None = None,
    deadline: float = LOCAL_DEADLINE,
    text_in: str | None = None,
) -> str:
    """Standard output, without its last newline. None in `environment` unsets a variable."""
    stdin = subprocess.DEVNULL if text_in is None else subprocess.PIPE
    with started(folder, arguments, settings, environment or {}, deadline, stdin) as process:
        output, errors = process.communicate(os.fsencode(text_in) if text_in else None)
    if process.returncode:
        raise GitFailed(process.returncode, errors)
    return os.fsdecode(output).removesuffix("\n")


def ask(folder: Path, *arguments: str) -> str | None:
    """For questions to which git answers "no" by exiting with 1."""
    try:
        return run(folder, *arguments)
    except GitFailed as error:
        if error.status == 1:
            return None
        raise


@contextmanager
def started(
    folder: Path,
    arguments: Sequence[str],
    settings: Sequence[str] = (),
    environment: Mapping[str, str | None] | None = None,
    deadline: float = LOCAL_DEADLINE,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
) -> Iterator[subprocess.Popen[bytes]]:
    if shutil.which("git") is None:
        raise SourceError("git is not installed, or not on PATH")
    from git import Git, GitCommandNotFound  # slow to import, and `build` of a folder needs none

    variables = {**dict.fromkeys(_INHERITED), **_ENVIRONMENT, **(environment or {})}
    if not os.path.lexists(folder / ".git"):
        variables["GIT_DIR"] = "."  # a bare one: git must not go looking in the folders above
    unset = [f"-u{name}" for name, value in variables.items() if not value and name in os.environ]
    options = [word for setting in (*_SETTINGS, *settings) for word in ("-c", setting)]
    command = [*(["env", *unset] if unset else []), "git", "-C", str(folder), *options, *arguments]
    execute: Callable[..., Any] = Git("/").execute  # its hints omit the options that it hands on
    handle: Any = None  # GitPython ends the process when this is dropped

    def start() -> subprocess.Popen[bytes]:
        nonlocal handle
        try:
            # In a session of its own, neither git nor ssh can open the terminal to ask anything.
            handle = execute(
                command,
                istream=stdin,
                as_process=True,
                env={name: value for name, value in variables.items() if value},
                start_new_session=True,
            )
        except (GitCommandNotFound, OSError, ValueError) as error:
            raise SourceError(f"git cannot be started: {one_line(str(error), 200)}") from None
        process: subprocess.Popen[bytes] = handle.proc
        return process

    with supervised(start, deadline) as process:
        yield process
    if process.returncode == -signal.SIGKILL:
        raise GitTimedOut(f"git {arguments[0]} did not finish within {deadline:g} s")
