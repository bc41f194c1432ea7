"""A value from a kustomization or a plugin's config, together with its place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from core.build.kustomize.go_scalars import text_of
from core.build.kustomize.place import Fault, Place
from core.model.structs import Hidden, RedactedRepr


class Setting(RedactedRepr, Struct, frozen=True):
    """An absent field reads as empty. Field names match in any case, as they do in Go."""

    value: Hidden[Any]
    place: Place

    @classmethod
    def gathered(cls, place: Place, **fields: Setting) -> Setting:
        """A map of settings that stand in different places."""
        return cls(fields, place)

    def __getitem__(self, name: str) -> Setting:
        fields = self.value if isinstance(self.value, dict) else {}
        if name not in fields:
            lower = name.lower()
            for key in fields:
                if key.lower() == lower:
                    name = key
                    break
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
    def is_inline(self) -> bool:
        """Of an entry that is either YAML or the path of a file."""
        return "\n" in self.text or self.text.lstrip().startswith("{")

    @property
    def number(self) -> int:
        return int(self.value or 0)

    def pairs(self) -> dict[str, Setting]:
        fields = self.value if isinstance(self.value, dict) else {}
        return {key: Setting(value, self.place.below(key)) for key, value in fields.items()}

    def fault(self, message: str) -> Fault:
        return Fault(message, self.place)
