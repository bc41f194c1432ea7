"""Finds and validates themes. A theme gives each role a style; the console names only roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rich.errors import StyleSyntaxError
from rich.style import Style

from core.folders import config_folder
from core.model.errors import InputError, Problem
from themes.settings import SettingsFile, unknown

BUILT_IN = ("dark", "light", "high-contrast", "colour-blind", "ansi", "mono")
_OTHER_SPELLINGS = {
    "colour-blind-safe": "colour-blind",
    "color-blind": "colour-blind",
    "colorblind": "colour-blind",
}


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    styles: Mapping[str, Style]


def _user_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_folder() / "themes").glob("*.toml"))}


def theme_names() -> list[str]:
    return list(dict.fromkeys((*BUILT_IN, *_user_files())))


def built_in(name: str) -> Theme:
    file = SettingsFile.read(Path(__file__).with_name(f"{name}.toml"), ("styles",))
    return Theme(name, {role: Style.parse(text) for role, text in file.table("styles").items()})


def load_theme(name: str) -> Theme:
    """A user's file wins over a built-in theme of the same name. Raises InputError."""
    if path := _user_files().get(name):
        return _user_theme(path)
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in BUILT_IN:
        raise InputError([Problem(unknown("theme", name, theme_names()))])
    return built_in(name)


def _user_theme(path: Path) -> Theme:
    file = SettingsFile.read(path, ("extends", "styles"))
    base = file.values.get("extends", path.stem if path.stem in BUILT_IN else "dark")
    if base not in BUILT_IN:
        raise InputError([file.problem("extends", unknown("theme", str(base), BUILT_IN))])
    styles = dict(built_in(base).styles)
    problems = []
    for role, text in file.table("styles").items():
        if role not in styles:
            problems.append(file.problem(role, unknown("role", role, styles)))
        elif not isinstance(text, str):
            problems.append(file.problem(role, f'{role} must be text, such as "bold #ff8800"'))
        else:
            try:
                styles[role] = Style.parse(text)
            except StyleSyntaxError as error:
                problems.append(file.problem(role, f"{role}: {error}"))
    if problems:
        raise InputError(problems)
    return Theme(path.stem, styles)
