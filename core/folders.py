"""The user's private folders, under the XDG base directories."""

from __future__ import annotations

import os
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
