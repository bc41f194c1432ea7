"""The kinds of value in a config. Each reads, writes back and describes itself as JSON Schema."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from core.config.durations import PATTERN, format_duration, parse_duration
from core.config.urls import hide_credentials
from core.model.keys import FieldPath, Json
from core.model.text import one_line


@dataclass(frozen=True)
class Place:
    """Where in the file a value stands, and where its faults are collected."""

    faults: list[tuple[str, FieldPath]] = field(default_factory=list)
    path: FieldPath = ()
    noun: str = "config"

    def below(self, step: str | int, noun: str | None = None) -> Place:
        return replace(self, path=(*self.path, step), noun=noun or self.noun)

    def fail(self, message: str) -> None:
        self.faults.append((message, self.path))

    def invalid(self, value: Any, hint: str) -> None:
        self.fail(f"invalid {self.noun}: {shown(value)} ({hint})")


def shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return f'"{one_line(hide_credentials(value), 200)}"'
    return "null" if value is None else str(value).lower()


def suggestion(word: str, known: list[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(word[:100].lower(), known, 1, 0.7)), None)


class Shape(ABC):
    @abstractmethod
    def read(self, value: Any, place: Place) -> Any:
        """What is returned after a fault is never used."""

    @abstractmethod
    def schema(self) -> Json: ...

    def write(self, value: Any) -> Any:
        return value


@dataclass
class Text(Shape):
    pattern: str | None = None
    hint: str = ""
    check: Callable[[str], object] | None = None  # raises ValueError
    keeps_empty: bool = False

    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, str):
            scalar = isinstance(value, int | float)
            place.invalid(value, "put it in quotes" if scalar else "expected a string")
        elif one_line(value, len(value)) != value:
            place.invalid(value, "it holds a control character")
        elif self.pattern and not re.fullmatch(self.pattern, value):
            place.invalid(value, self.hint)
        elif self.check:
            try:
                self.check(value)
            except ValueError as error:
                place.invalid(value, str(error))
        return value

    def write(self, value: str) -> str:
        return hide_credentials(value)

    def schema(self) -> Json:
        return {"type": "string"} | ({"pattern": f"^(?:{self.pattern})?$"} if self.pattern else {})


@dataclass
class Choice(Shape):
    values: tuple[str, ...]

    def read(self, value: Any, place: Place) -> Any:
        if value not in self.values:
            close = suggestion(value, list(self.values)) if isinstance(value, str) else None
            guess = f'did you mean "{close}"? ' if close else ""
            place.invalid(value, f"{guess}allowed: {', '.join(self.values)}")
        return value

    def schema(self) -> Json:
        return {"enum": [*self.values, ""]}


class Switch(Shape):
    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, bool):
            place.invalid(value, "allowed: true, false, without quotes")
        return value

    def schema(self) -> Json:
        return {"type": "boolean"}


class Scalar(Shape):
    """Any single value, kept as its JSON text."""

    def read(self, value: Any, place: Place) -> Any:
        if value is None or isinstance(value, dict | list):
            place.invalid(value, "expected a string, a number, true or false")
        return value if isinstance(value, str) else str(value).lower()

    def schema(self) -> Json:
        return {"type": ["string", "number", "boolean"]}


@dataclass
class Duration(Shape):
    least: float = 0

    def read(self, value: Any, place: Place) -> Any:
        try:
            seconds = parse_duration(value if isinstance(value, str) else "")
        except ValueError as error:
            return place.invalid(value, str(error))
        if seconds < self.least:
            place.invalid(value, f"the least is {format_duration(self.least)}")
        return seconds

    def write(self, value: float) -> str:
        return format_duration(value)

    def schema(self) -> Json:
        return {"type": "string", "pattern": f"^(?:{PATTERN})?$"}


@dataclass
class ListOf(Shape):
    item: Shape

    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, list):
            return place.invalid(value, 'expected a list, each entry beginning with "- "')
        return tuple(self.item.read(item, place.below(index)) for index, item in enumerate(value))

    def write(self, value: tuple[Any, ...]) -> list[Any]:
        return [self.item.write(item) for item in value]

    def schema(self) -> Json:
        return {"type": "array", "items": self.item.schema()}


@dataclass
class Key:
    shape: Shape
    help: str
    required: bool = False
    noun: str | None = None  # its name in messages


@dataclass
class Record(Shape):
    """A map with known keys. `make` takes those that are set, and may raise ValueError."""

    keys: dict[str, Key]
    make: Callable[..., Any]
    unmake: Callable[[Any], Json] = vars

    def read(self, value: Any, place: Place) -> Any:
        if not isinstance(value, dict):
            return place.invalid(value, f"expected a map with the keys {', '.join(self.keys)}")
        faults_before = len(place.faults)
        given: Json = {}
        for written, item in value.items():
            # Protobuf JSON, which the agent reads, takes lowerCamelCase names as well.
            name = re.sub("(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", written)
            key = self.keys.get(name)
            if key is None:
                close = suggestion(name, list(self.keys))
                hint = f'did you mean "{close}"?' if close else f"known: {', '.join(self.keys)}"
                place.below(written).fail(f"unknown key {shown(written)} ({hint})")
            elif name in given:
                place.below(written).fail(f"{name} is given twice")
            elif item is not None and (item != "" or getattr(key.shape, "keeps_empty", False)):
                given[name] = key.shape.read(item, place.below(written, key.noun or name))
        for name, key in self.keys.items():
            if key.required and name not in given:
                place.fail(f"{name} is required in {place.noun}")
        if len(place.faults) > faults_before:
            return None
        try:
            return self.make(**given)
        except ValueError as error:
            return place.fail(f"invalid {place.noun}: {error}")

    def write(self, value: Any) -> Json:
        fields = self.unmake(value)
        present = [name for name in self.keys if fields.get(name) is not None]
        return {name: self.keys[name].shape.write(fields[name]) for name in present}

    def schema(self) -> Json:
        properties = {n: {"description": k.help} | k.shape.schema() for n, k in self.keys.items()}
        required = [name for name, key in self.keys.items() if key.required]
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return schema | ({"required": required} if required else {})
