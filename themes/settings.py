"""Reads the small TOML files in which a user keeps themes and key bindings."""

from __future__ import annotations

import difflib
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.model.errors import InputError, Problem

VERSION = 1


def unknown(what: str, name: str, allowed: Collection[str]) -> str:
    close = difflib.get_close_matches(name, allowed, n=1)
    hint = f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(allowed)}"
    return f'unknown {what} "{name}"; {hint}'


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str
    values: dict[str, Any]

    @classmethod
    def read(cls, path: Path, allowed: Collection[str]) -> SettingsFile:
        try:
            raw = path.read_bytes()
            text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
            file = cls(path, text, tomllib.loads(text))
        except OSError as error:
            raise InputError([Problem(error.strerror or "cannot be read", str(path))]) from None
        except UnicodeDecodeError:
            raise InputError([Problem("is not UTF-8 text", str(path))]) from None
        except tomllib.TOMLDecodeError as error:
            found = re.search(r"at line (\d+)", str(error))
            line = int(found[1]) if found else len(text.splitlines())
            raise InputError([Problem(f"invalid TOML: {error}", str(path), line)]) from None
        if file.values.get("version", VERSION) != VERSION:
            raise InputError([file.problem("version", f"only version {VERSION} can be read")])
        known = ("version", *allowed)
        if strays := [name for name in file.values if name not in known]:
            raise InputError(file.problem(name, unknown("setting", name, known)) for name in strays)
        return file

    def table(self, name: str) -> dict[str, Any]:
        table = self.values.get(name, {})
        if not isinstance(table, dict):
            raise InputError([self.problem(name, f"{name} must be a table: write [{name}]")])
        return table

    def problem(self, name: str, message: str) -> Problem:
        """A fault at the line that sets `name`."""
        sets = re.compile(rf"""\s*\[?["']?{re.escape(name)}["']?\s*[=\]]""")
        for number, line in enumerate(self.text.splitlines(), 1):
            if sets.match(line):
                return Problem(message, str(self.path), number, ((number, line),))
        return Problem(message, str(self.path))
