"""The one write to a kubeconfig: a user's refreshed OIDC tokens."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from core.cluster.kubeconfig import Target

_LOCK_SECONDS = 2.0


@contextlib.contextmanager
def turn_to_refresh(target: Target) -> Iterator[None]:
    """A refresh token may be good for one use, so our processes and connections take turns."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # not every file system has locks
            folder = os.open(Path(target.user_file).resolve().parent, os.O_RDONLY)
            held.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def store_tokens(target: Target, tokens: Mapping[str, str]) -> None:
    """Edits the parsed nodes, so that every other value keeps its spelling. Raises OSError."""
    path = Path(target.user_file).resolve()
    with _kubectls_lock(Path(f"{target.user_file}.lock")):
        try:
            documents = list(yaml.compose_all(path.read_bytes(), yaml.SafeLoader))
            users = _child(documents[0], "users").value
            user = next(each for each in users if _child(each, "name").value == target.user_name)
            settings = _child(_child(_child(user, "user"), "auth-provider"), "config")
        except (yaml.YAMLError, LookupError, StopIteration, TypeError, ValueError):
            raise OSError(errno.ENOENT, "the user's settings are not there") from None
        settings.value = [pair for pair in settings.value if pair[0].value not in tokens]
        style = '"' if settings.flow_style else None  # JSON stays JSON
        for pair in tokens.items():
            nodes = (yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style) for text in pair)
            settings.value.append(tuple(nodes))
        _replace(path, yaml.serialize_all(documents, width=sys.maxsize, allow_unicode=True))


def _child(mapping: Any, name: str) -> Any:
    return {key.value: value for key, value in mapping.value}[name]


@contextlib.contextmanager
def _kubectls_lock(lock: Path) -> Iterator[None]:
    give_up = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > give_up:
                raise OSError(errno.EEXIST, f"{lock} exists") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _replace(path: Path, text: str) -> None:
    """Whole or not at all, with the same owner and mode."""
    before = path.stat()
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fchown(descriptor, before.st_uid, before.st_gid)
            os.fchmod(descriptor, before.st_mode & 0o777)
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
