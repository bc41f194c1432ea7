"""Which theme the console starts with, and remembering the last one chosen."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from rich.color import ColorSystem

from core.folders import state_folder
from core.model.errors import InputError
from themes.loader import Theme, built_in, load_theme

_FILE = "console.json"
_VERSION = 1


def remember(name: str) -> None:
    with suppress(OSError):  # a read-only home costs the preference, not the console
        draft = state_folder() / f"{_FILE}.{os.getpid()}"
        draft.write_text(json.dumps({"version": _VERSION, "theme": name}))
        draft.replace(draft.with_name(_FILE))


def remembered() -> str | None:
    with suppress(OSError, ValueError):
        match json.loads((state_folder() / _FILE).read_bytes()):
            case {"version": version, "theme": str(name)} if version == _VERSION:
                return name
    return None


def colour_system() -> ColorSystem:
    if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
        return ColorSystem.TRUECOLOR
    many = os.environ.get("TERM", "").endswith(("-256color", "-kitty"))
    return ColorSystem.EIGHT_BIT if many else ColorSystem.STANDARD


def starting_theme(asked: str | None) -> tuple[Theme, InputError | None]:
    """The theme, and why the remembered one was passed over. A bad `asked` raises InputError."""
    if asked is not None:
        theme = load_theme(asked)
        remember(theme.name)
        return theme, None
    if os.environ.get("NO_COLOR"):
        return built_in("mono"), None
    light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    few_colours = colour_system() is ColorSystem.STANDARD
    default = "ansi" if few_colours else "light" if light else "dark"
    try:
        return load_theme(remembered() or default), None
    except InputError as error:
        return built_in(default), error
