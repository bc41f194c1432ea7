"""A value from a kustomization or a plugin's config, together with its place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from core.build.kustomize.go_scalars import noun_for, text_of
from core.build.kustomize.place import Fault, Place, Report


@dataclass(frozen=True, slots=True, repr=False)
class Setting:
    """An absent field reads as empty. Field names match in any case, as they do in Go."""

    value: Any
    place: Place

    @classmethod
    def gathered(cls, place: Place, **fields: Setting) -> Setting:
        """A map of settings that stand in different places."""
        return cls(fields, place)

    def __getitem__(self, name: str) -> Setting:
        fields = self.value if isinstance(self.value, dict) else {}
        if name not in fields:
            name = next((key for key in fields if key.lower() == name.lower()), name)
        found = fields.get(name)
        return found if isinstance(found, Setting) else Setting(found, self.place.below(name))

    def __iter__(self) -> Iterator[Setting]:
        for index, item in enumerate(self.value if isinstance(self.value, list) else ()):
            yield item if isinstance(item, Setting) else Setting(item, self.place.below(index))

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def given(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        return text_of(self.value)

    @property
    def number(self) -> int:
        return int(self.value or 0)

    def pairs(self) -> dict[str, Setting]:
        fields = self.value if isinstance(self.value, dict) else {}
        return {key: Setting(value, self.place.below(key)) for key, value in fields.items()}

    def fault(self, message: str) -> Fault:
        return Fault(message, self.place)


@dataclass(frozen=True)
class MapOf:
    values: Any


def fits(setting: Setting, shape: Any, report: Report, name: str, *, strict: bool = True) -> bool:
    """Reports each field that is not as `shape` says.

    A shape is a type, `[shape]`, `{field: shape}` or `MapOf(shape)`. kustomize reads plugin
    configs loosely; without `strict`, an unknown field is a notice and any scalar is a string.
    """
    value = setting.value
    if value is None or shape is object:
        return True
    wanted = dict if isinstance(shape, dict | MapOf) else list if isinstance(shape, list) else shape
    if type(value) is not wanted:
        quotable = wanted is str and not isinstance(value, dict | list)
        if quotable and not strict:
            return True
        noun = "a whole number" if wanted is int else noun_for(wanted())
        advice = "; put it in quotes" if quotable else ""
        report.add(f"{name} must be {noun}, not {noun_for(value)}{advice}", setting.place)
        return False
    parts: list[tuple[Setting, Any, str]] = []
    known = True
    if isinstance(shape, list):
        parts = [(item, shape[0], f"an entry of {name}") for item in setting]
    elif isinstance(shape, MapOf):
        parts = [(item, shape.values, f"a value of {name}") for item in setting.pairs().values()]
    elif isinstance(shape, dict):
        fields = {field.lower(): field for field in shape}
        for key, item in setting.pairs().items():
            if field := fields.get(key.lower()):
                parts.append((item, shape[field], field))
            elif strict:
                report.add(_unknown(key, name, list(shape)), item.place)
                known = False
            else:
                report.notice(f"{_unknown(key, name, list(shape))} (it has no effect)", item.place)
    results = [fits(item, inner, report, label, strict=strict) for item, inner, label in parts]
    return known and all(results)


def _unknown(key: str, name: str, fields: list[str]) -> str:
    from difflib import get_close_matches

    # A stray line of a Secret can read as a key, so only what looks like a field is quoted.
    shown = f' "{key}"' if key.isalpha() and len(key) < 40 else ""
    close = get_close_matches(key[:40], fields, 1)
    return f"unknown field{shown} in {name}" + (f'; did you mean "{close[0]}"?' if close else "")
