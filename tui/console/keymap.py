"""The keys of each action: the registry's, with the user's keys.toml over them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from core.folders import config_folder
from core.model.errors import InputError, Problem
from core.validation import Rule, annotated, record
from themes.names import unknown
from themes.settings import SettingsFile
from tui.console.user_commands import UserCommand, read_command

Keymap = Mapping[str, tuple[str, ...]]

_ESSENTIAL = ("quit", "palette")
_SPELLINGS = {
    "space": "Space",
    "enter": "Enter",
    "escape": "Esc",
    "tab": "Tab",
    "shift+tab": "Shift-Tab",
    "backspace": "Backspace",
    "delete": "Delete",
    "insert": "Insert",
    "up": "Up",
    "down": "Down",
    "left": "Left",
    "right": "Right",
    "home": "Home",
    "end": "End",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}


def spelled(key: str) -> str:
    return f"Ctrl-{key[5:].upper()}" if key.startswith("ctrl+") else _SPELLINGS.get(key, key)


def textual_keys(action: str, keys: tuple[str, ...]) -> str:
    """For Textual's keymap, in which only a key that no keyboard has leaves an action unbound."""
    return ",".join("comma" if key == "," else key for key in keys) or f"unbound_{action}"


def _fault(key: object) -> str | None:
    if not isinstance(key, str):
        return 'a key is text, such as "x" or "ctrl+x"'
    if re.fullmatch(r"ctrl\+[absq]|alt\+.+|f\d+", key):
        return f'"{key}" cannot be bound: tmux, screen or SSH would take it'
    if re.fullmatch(r"ctrl\+[him]", key):
        return f'"{key}" cannot be bound: terminals send it as Backspace, Tab or Enter'
    if key in _SPELLINGS or re.fullmatch(r"\S|ctrl\+[a-z]", key):
        return None
    return unknown("key", key, ("one character", "ctrl+LETTER", *_SPELLINGS))


def _keys(action: str, value: Any) -> tuple[str, ...]:
    keys = value if isinstance(value, list) else [value]
    if not keys and action in _ESSENTIAL:
        raise ValueError(f"{action} needs a key")
    if faults := [fault for fault in map(_fault, keys) if fault]:
        raise ValueError("; ".join(faults))
    return tuple(keys)


def _commands(file: SettingsFile, problems: list[Problem]) -> Iterator[UserCommand]:
    for name, given in file.values.get("commands", {}).items():
        try:
            if not isinstance(given, dict):
                raise ValueError(f"a command is a table: write [commands.{name}]")
            yield read_command(name, given, _keys(name, given.get("key", [])))
        except ValueError as error:
            place = f"commands.{name}" if isinstance(given, dict) else name
            problems.append(file.problem(place, str(error)))


def _table(value: Any) -> Any:
    if not isinstance(value, dict):
        raise ValueError("commands must be tables: write [commands.NAME]")
    return value


def load_keys(defaults: Keymap) -> tuple[Keymap, tuple[UserCommand, ...]]:
    """A user's binding wins over ours. Raises InputError, with every fault in the file."""
    path = config_folder() / "keys.toml"
    if not path.exists():
        return defaults, ()
    actions = {action: annotated(Any, Rule(read=partial(_keys, action))) for action in defaults}
    tables = {"keys": record("keys", actions), "commands": annotated(Any, Rule(read=_table))}
    file = SettingsFile.read(path, tables)
    problems: list[Problem] = []
    commands = tuple(_commands(file, problems))
    chosen: Keymap = file.values.get("keys", {}) | {each.id: each.keys for each in commands}
    own = {key for keys in chosen.values() for key in keys}
    keymap = {a: tuple(k for k in keys if k not in own) for a, keys in defaults.items()}
    keymap |= chosen
    for action, bound in chosen.items():
        for key in bound:
            rivals = [other for other, taken in chosen.items() if other != action and key in taken]
            rivals += [
                other for other in _ESSENTIAL if not keymap[other] and key in defaults[other]
            ]
            problems += [
                file.problem(action, f'"{key}" is also the key of {other}; give that one another')
                for other in rivals
            ]
    if problems:
        raise InputError(problems)
    return keymap, commands
