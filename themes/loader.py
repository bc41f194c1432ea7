"""Finds and validates themes. A theme gives each role a style; the console names only roles."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct
from rich.errors import StyleSyntaxError
from rich.style import Style

from core.folders import config_folder
from core.model.errors import InputError, Problem
from core.validation import Rule, annotated, record
from themes.names import unknown
from themes.settings import SettingsFile

BUILT_IN = ("dark", "light", "high-contrast", "colour-blind", "ansi", "mono")
_OTHER_SPELLINGS = {
    "colour-blind-safe": "colour-blind",
    "color-blind": "colour-blind",
    "colorblind": "colour-blind",
}


class Theme(Struct, frozen=True, eq=False):
    name: str
    styles: Mapping[str, Style]

    def style(self, roles: str) -> Style:
        """Of roles separated by spaces, the later over the earlier."""
        return Style.combine(self.styles[role] for role in ("text", *roles.split()))


def _user_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_folder() / "themes").glob("*.toml"))}


def theme_names() -> list[str]:
    return list(dict.fromkeys((*BUILT_IN, *_user_files())))


def built_in(name: str) -> Theme:
    styles = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))["styles"]
    return Theme(name, {role: Style.parse(text) for role, text in styles.items()})


def load_theme(name: str) -> Theme:
    """A user's file wins over a built-in theme of the same name. Raises InputError."""
    if path := _user_files().get(name):
        return _user_theme(path)
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in BUILT_IN:
        raise InputError([Problem(unknown("theme", name, theme_names()))])
    return built_in(name)


def _user_theme(path: Path) -> Theme:
    roles = {
        role: annotated(str, Rule(read=partial(_style, role))) for role in built_in("dark").styles
    }
    settings = {"extends": annotated(str, Rule(read=_base)), "styles": record("styles", roles)}
    given = SettingsFile.read(path, settings).values
    base = given.get("extends", path.stem if path.stem in BUILT_IN else "dark")
    return Theme(path.stem, {**built_in(base).styles, **given.get("styles", {})})


def _base(name: str) -> str:
    if name not in BUILT_IN:
        raise ValueError(unknown("theme", name, BUILT_IN))
    return name


def _style(role: str, text: str) -> Style:
    try:
        return Style.parse(text)
    except StyleSyntaxError as error:
        raise ValueError(f"{role}: {error}") from None
