"""Kubernetes objects as plain data, and what identifies one."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from operator import is_not
from typing import Any, NamedTuple

Json = dict[str, Any]
# Map keys and list positions, from the top of an object down to one field.
FieldPath = tuple[str | int, ...]


class ObjectKey(NamedTuple):
    """An object's identity. It has no version, and no namespace on a cluster-scoped kind."""

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, body: Json) -> ObjectKey:
        metadata = body.get("metadata") or {}
        return cls(
            (body.get("apiVersion") or "").rpartition("/")[0],
            body.get("kind", ""),
            metadata.get("namespace") or "",
            metadata.get("name") or metadata.get("generateName") or "",
        )

    @property
    def group_kind(self) -> tuple[str, str]:
        return self.group, self.kind

    def __str__(self) -> str:
        prefix = f"{self.namespace}/" if self.namespace else ""
        return f"{self.kind} {prefix}{self.name}"


def replaced_keys(
    old: Mapping[ObjectKey, object], new: Mapping[ObjectKey, object]
) -> list[ObjectKey]:
    """The keys of `new` whose value is not the very one that `old` has."""
    if list(old) == list(new):  # the usual case, and many times faster
        return list(compress(new, map(is_not, old.values(), new.values())))
    return [key for key, value in new.items() if key not in old or old[key] is not value]


def dig(value: Any, *path: str) -> Any:
    """The value under nested map keys, or None where the way ends early."""
    for step in path:
        if not isinstance(value, dict):
            return None
        value = value.get(step)
    return value


def map_at(value: Any, *path: str) -> Json:
    """As `dig`, for a field that no server may have checked. Of another shape, it is empty."""
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def maps_at(value: Any, *path: str) -> list[Json]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def texts_at(value: Any, *path: str) -> list[str]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def text_at(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def annotations_of(body: Json | None) -> dict[str, str]:
    return _map_in_metadata(body, "annotations")


def labels_of(body: Json | None) -> dict[str, str]:
    return _map_in_metadata(body, "labels")


def _map_in_metadata(body: Any, name: str) -> dict[str, str]:
    """Without `dig`, since a plan asks this a dozen times of each object."""
    try:
        found = body["metadata"].get(name)
    except (TypeError, KeyError, AttributeError):
        return {}
    return found if isinstance(found, dict) else {}


def pointer_steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
