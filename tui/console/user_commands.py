"""The commands that a user binds in keys.toml. Names reach them as arguments or variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from msgspec import Struct

from core.model.errors import GitopsError
from themes.names import unknown

VARIABLES = ("PROJECT", "CONTEXT", "NAMESPACE", "GROUP", "KIND", "NAME", "POD")
_SETTINGS = ("key", "run", "reads_only", "wait")


class UserCommand(Struct, frozen=True):
    name: str
    keys: tuple[str, ...]
    run: tuple[str, ...]
    reads_only: bool = False  # then it asks nothing, and is there in read-only mode too
    wait: bool = True  # for Enter, so that its output can be read

    @property
    def id(self) -> str:
        return f"commands.{self.name}"

    def words(self, values: Mapping[str, str]) -> list[str]:
        """Only a whole argument is replaced, so a name never becomes part of a script."""
        words = []
        for word in self.run:
            if (variable := word.removeprefix("$")) in VARIABLES and variable != word:
                if (word := values[variable]).startswith("-"):
                    raise GitopsError(f'"{word}" would be read as an option of {self.run[0]}')
                if not word and variable in ("KIND", "NAME", "POD"):
                    raise GitopsError(f"{self.name} needs ${variable}, and there is none here")
            words.append(word)
        return words


def read_command(name: str, given: Any, keys: tuple[str, ...]) -> UserCommand:
    """Raises ValueError."""
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError("a command's name has only letters, digits, - and _")
    if strange := given.keys() - set(_SETTINGS):
        raise ValueError(unknown("setting", min(strange), _SETTINGS))
    run = given.get("run")
    words = ["sh", "-c", run] if isinstance(run, str) and run else run
    if not (words and isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise ValueError('run must be a list of arguments, such as ["less", "$NAME"], or a script')
    # These would run a name, as a program or as a script.
    scripts = [
        words[0],
        *(b for a, b in pairwise(words) if _is_c_flag(words, a)),
    ]
    if any(word[1:] in VARIABLES and word[0] == "$" for word in scripts if word):
        raise ValueError("a name cannot be the program or the script that is run")
    switches = {each: given[each] for each in ("reads_only", "wait") if each in given}
    for setting, value in switches.items():
        if not isinstance(value, bool):
            raise ValueError(f"{setting} must be true or false")
    return UserCommand(name, keys, tuple(words), **switches)


def _is_c_flag(words: list[str], word: str) -> bool:
    return words[0].endswith("sh") and re.fullmatch(r"-[a-z]*c", word) is not None
