"""The user's private folders, under the XDG base directories, and writing a file."""

from __future__ import annotations

import os
import shutil
from pathlib import Path


def _base(variable: str, fallback: str) -> Path:
    chosen = Path(os.environ.get(variable, ""))
    return (chosen if chosen.is_absolute() else Path.home() / fallback) / "gitops-tui"


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def cache_folder() -> Path:
    return _private(_base("XDG_CACHE_HOME", ".cache"))


def state_folder() -> Path:
    return _private(_base("XDG_STATE_HOME", ".local/state"))


def config_folder() -> Path:
    """Written by the user alone, so it is not created here."""
    return _base("XDG_CONFIG_HOME", ".config")


def write_whole(path: Path, content: bytes) -> None:
    """If it fails, the file stays as it was."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
