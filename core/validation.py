"""Checks the values of a user's file against msgspec types, and finds every fault at once.

msgspec judges each value and writes the JSON Schema. It stops at the first fault and knows one
spelling of a key, so maps and lists are taken apart here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import Struct, field

from core.model.keys import FieldPath
from core.model.structs import Hidden, RedactedRepr


class Rule(Struct, frozen=True):
    """Goes into `Annotated`, beside msgspec's `Meta`."""

    hint: str = ""  # what a value of the right type must also be
    read: Callable[[Any], Any] | None = None  # converts a valid value; may raise ValueError
    write: Callable[[Any], Any] | None = None  # the way back
    required: bool = False


class UnknownKey(Struct, frozen=True):
    path: FieldPath
    known: tuple[str, ...]


class RepeatedKey(Struct, frozen=True):
    path: FieldPath
    name: str


class MissingKey(Struct, frozen=True):
    path: FieldPath  # of the map
    name: str


class WrongType(RedactedRepr, Struct, frozen=True):
    path: FieldPath
    value: Hidden[Any]
    wanted: Any  # dict, list, str, int, bool, a record or a Literal


class BadValue(RedactedRepr, Struct, frozen=True):
    path: FieldPath
    value: Hidden[Any]
    reason: str


Mismatch = UnknownKey | RepeatedKey | MissingKey | WrongType | BadValue


def record(name: str, fields: Mapping[str, Any]) -> Any:
    """The type of a map with known keys. It is read as a dict of those that are given."""
    declared: list[Any] = [
        (key, kind) if any(r.required for r in _parts(kind)[1]) else (key, kind, msgspec.UNSET)
        for key, kind in fields.items()
    ]
    return msgspec.defstruct(name, declared, kw_only=True, forbid_unknown_fields=True)


def list_of(kind: Any) -> Any:
    return tuple[kind, ...]


def annotated(kind: Any, *notes: Rule | msgspec.Meta) -> Any:
    return Annotated[kind, *notes]


def fields_of(kind: Any) -> dict[str, Any]:
    """Empty for anything but a record."""
    base = _parts(kind)[0]
    is_record = isinstance(base, type) and issubclass(base, msgspec.Struct)
    return dict(base.__annotations__) if is_record else {}


def is_valid(value: Any, kind: Any) -> bool:
    """By msgspec alone: keys as they are declared, and no Rule."""
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True


class Validator(Struct):
    spelling: Callable[[str], str] = str  # keys that it makes equal are one key
    is_absent: Callable[[Any, Any], bool] = lambda value, kind: value is None
    mismatches: list[Mismatch] = field(default_factory=list)

    def read(self, value: Any, kind: Any, path: FieldPath = ()) -> Any:
        """The converted value, which is of no use if `mismatches` grew."""
        before = len(self.mismatches)
        result = self._unruled(value, kind, path)
        for rule in _parts(kind)[1]:
            if rule.read and len(self.mismatches) == before:
                try:
                    result = rule.read(result)
                except ValueError as error:
                    self.mismatches.append(BadValue(path, value, str(error)))
        return result

    def _unruled(self, value: Any, kind: Any, path: FieldPath) -> Any:
        base, rules = _parts(kind)
        container = get_origin(base)
        if isinstance(value, dict) and (fields := fields_of(base)):
            return self._record(value, fields, path)
        if isinstance(value, dict) and container is dict:
            inner = get_args(base)[1]
            return {key: self.read(item, inner, (*path, key)) for key, item in value.items()}
        if isinstance(value, list) and container is tuple:
            inner = get_args(base)[0]
            return tuple(self.read(item, inner, (*path, n)) for n, item in enumerate(value))
        if not is_valid(value, kind):
            hint = next((rule.hint for rule in rules if rule.hint), "")
            if hint and (base is not str or isinstance(value, str)):
                self.mismatches.append(BadValue(path, value, hint))
            else:
                wanted = {dict: dict, tuple: list}.get(container, base)
                self.mismatches.append(WrongType(path, value, wanted))
        return value

    def _record(self, value: dict[str, Any], fields: dict[str, Any], path: FieldPath) -> Any:
        names = {self.spelling(name): name for name in fields}
        given: dict[str, Any] = {}
        for key, item in value.items():
            name = names.get(self.spelling(key))
            if name is None:
                self.mismatches.append(UnknownKey((*path, key), tuple(fields)))
            elif not self.is_absent(item, fields[name]):
                if name in given:
                    self.mismatches.append(RepeatedKey((*path, key), name))
                given[name] = self.read(item, fields[name], (*path, key))
        for name, kind in fields.items():
            if name not in given and any(rule.required for rule in _parts(kind)[1]):
                self.mismatches.append(MissingKey(path, name))
        return given


def written(value: Any, kind: Any) -> Any:
    """What `Validator.read` returned, in the file's own shape again."""
    base, rules = _parts(kind)
    for rule in reversed(rules):
        value = rule.write(value) if rule.write else value
    if fields := fields_of(base):
        given = (name for name in fields if value.get(name) is not None)
        return {name: written(value[name], fields[name]) for name in given}
    if get_origin(base) is tuple:
        return [written(item, get_args(base)[0]) for item in value]
    return value


def _parts(kind: Any) -> tuple[Any, list[Rule]]:
    base, *notes = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    return base, [note for note in notes if isinstance(note, Rule)]
