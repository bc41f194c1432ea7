"""Kubernetes label selectors, such as `app=web,tier in (a, b),!canary`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from core.build.kustomize.place import Fault
from core.model.integers import INTEGER

_WORD = r"[^\s=!(),<>]"
_REQUIREMENT = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++)\s*+(?:
            (?P<sign>==|!=|=|<|>)\s*+(?P<value>{_WORD}*+)
          | (?P<word>in|notin)\s*\((?P<values>[^()=!<>]*)\)
        )?
    )\s*(?P<end>,|\Z)""",
    re.VERBOSE,
)
_NAME = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_KEY = re.compile(rf"(?:(?=[^/]{{1,253}}/){_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}", re.ASCII)
_VALUE = re.compile(f"(?:{_NAME})?", re.ASCII)
_OPERATORS = {"=": "in", "==": "in", "!=": "notin"}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...]

    def holds(self, labels: dict[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("in", "notin"):
            return (value in self.values) == (self.operator == "in")
        if self.operator in ("exists", "absent"):
            return (value is not None) == (self.operator == "exists")
        if value is None or not INTEGER.fullmatch(value):
            return False
        bound = int(self.values[0])
        return int(value) > bound if self.operator == ">" else int(value) < bound


@lru_cache(maxsize=256)
def parse(selector: str) -> list[Requirement]:
    requirements: list[Requirement] = []
    position, more = 0, bool(selector.strip())
    while more:
        found = _REQUIREMENT.match(selector, position)
        if found is None:
            raise Fault(f"the selector cannot be read from character {position + 1} on")
        requirements.append(_requirement(found))
        position, more = found.end(), bool(found["end"])
    return requirements


def _requirement(found: re.Match[str]) -> Requirement:
    key = found["absent"] or found["key"]
    values: tuple[str, ...] = ()
    operator = "absent" if found["absent"] else "exists"
    if found["sign"]:
        operator, values = _OPERATORS.get(found["sign"], found["sign"]), (found["value"],)
    elif found["word"]:
        operator, values = found["word"], tuple(v.strip() for v in found["values"].split(","))
    if not _KEY.fullmatch(key):
        raise Fault(f'"{key[:100]}" is not a valid key in a selector')
    if not all(_VALUE.fullmatch(value) for value in values):
        raise Fault(f'the selector gives "{key}" a value that no label can have')
    if operator in "<>" and not INTEGER.fullmatch(values[0]):
        raise Fault(f'the selector compares "{key}" with something other than a whole number')
    return Requirement(key, operator, values)
