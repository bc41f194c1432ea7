"""Reads the small TOML files in which a user keeps themes and key bindings."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from core.model.errors import InputError, Problem
from core.validation import BadValue, Mismatch, Rule, UnknownKey, Validator, annotated, record
from themes.names import unknown

_VERSION = annotated(Literal[1], Rule("only version 1 can be read"))
_TABLES = {"styles": "role", "keys": "action"}  # and what the keys of each are called


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str
    values: dict[str, Any]

    @classmethod
    def read(cls, path: Path, settings: Mapping[str, Any]) -> SettingsFile:
        """`settings` gives the type of each. Raises InputError, with every fault in the file."""
        from core.yamlio.text import decode_text  # PyYAML would hold up the first frame

        try:
            text = decode_text(path.read_bytes(), str(path))
            given = tomllib.loads(text)
        except OSError as error:
            raise InputError([Problem(error.strerror or "cannot be read", str(path))]) from None
        except tomllib.TOMLDecodeError as error:
            found = re.search(r"at line (\d+)", str(error))
            line = int(found[1]) if found else len(text.splitlines())
            raise InputError([Problem(f"invalid TOML: {error}", str(path), line)]) from None
        validator = Validator()
        kind = record("settings", {"version": _VERSION, **settings})
        file = cls(path, text, validator.read(given, kind))
        if found_wrong := validator.mismatches:
            raise InputError(file.problem(str(m.path[-1]), _worded(m)) for m in found_wrong)
        return file

    def problem(self, name: str, message: str) -> Problem:
        """A fault at the line that sets `name`."""
        sets = re.compile(rf"""\s*\[?["']?{re.escape(name)}["']?\s*[=\]]""")
        for number, line in enumerate(self.text.splitlines(), 1):
            if sets.match(line):
                return Problem(message, str(self.path), number, ((number, line),))
        return Problem(message, str(self.path))


def _worded(mismatch: Mismatch) -> str:
    *table, name = map(str, mismatch.path)
    if isinstance(mismatch, UnknownKey):
        return unknown(_TABLES[table[0]] if table else "setting", name, mismatch.known)
    if isinstance(mismatch, BadValue):
        return mismatch.reason
    if name in _TABLES and not table:
        return f"{name} must be a table: write [{name}]"
    return f"{name} must be text, in quotes"
