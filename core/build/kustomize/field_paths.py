"""The dotted paths of replacements and vars, such as `spec.containers.[name=web].image`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from core.build.kustomize.field_specs import misshapen
from core.build.kustomize.go_regexp import compiled
from core.build.kustomize.go_scalars import unquoted
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.resource import MISSING, Resource
from core.model.integers import INTEGER
from core.model.keys import FieldPath
from core.yamlio.limits import MAX_NESTING

# What is created below a null is lost, and kustomize counts that as a success.
NOWHERE: FieldPath = ()


def split(path: str) -> list[str]:
    """A dot is part of a key when it is escaped, or stands between brackets."""
    pieces = iter(re.split(r"(?<!\\)\.", path.removeprefix(".")))
    parts = []
    for piece in pieces:
        part = piece
        if part.startswith("[") and not part.endswith("]"):
            for following in pieces:
                part += f".{following}"
                if following.endswith("]"):
                    break
            if "=" not in part:
                part = part.strip("[]")
        parts.append(part.replace("\\.", "."))
    if len(parts) > MAX_NESTING:
        raise Fault(f"a field path has more than {MAX_NESTING} parts")
    return parts


def _is_filter(part: str) -> bool:
    return part.startswith("[") and part.endswith("]")


def _filter_of(part: str) -> tuple[str, str]:
    key, equals, wanted = part[1:-1].partition("=")
    if not equals:
        raise Fault("a list filter in a field path has the form [key=value]")
    return key, wanted


def _container(resource: Resource, path: FieldPath, wanted: type) -> Any:
    value = resource.get(path)
    if value is not None and not isinstance(value, wanted):
        raise misshapen(resource, path, "a map" if wanted is dict else "a list")
    return wanted() if value is None else value


def _empty_for(following: Sequence[str]) -> Any:
    """What to make so that the rest of a path can go on. The caller sets the last field."""
    if not following:
        return MISSING
    return [] if _is_filter(following[0]) or INTEGER.fullmatch(following[0]) else {}


def look_up(
    resource: Resource, parts: Sequence[str], creator: Place | None = None
) -> FieldPath | None:
    """The one field that a path names. A filter picks the first item that equals its value."""
    path: FieldPath = ()
    parts = [part.strip() for part in parts if part.strip()]
    for depth, part in enumerate(parts):
        if resource.get(path) is None:
            return None
        segment: str | int | None = part
        if part == "*":
            raise Fault("a path that is read from cannot have a wildcard")
        if part == "-" or INTEGER.fullmatch(part):
            size = len(_container(resource, path, list))
            if part != "-" and int(part) < 0:
                raise Fault("an index in a field path cannot be negative")
            index = size - 1 if part == "-" else int(part)
            segment = index if 0 <= index < size else None
        elif _is_filter(part):
            key, wanted = _filter_of(part)
            size = len(_container(resource, path, list))
            segment = next(
                (i for i in range(size) if _key_text(resource, path, i, key) == wanted), None
            )
            if segment is None and creator:
                segment = size
                resource.set((*path, size), {key: unquoted(wanted)} if key else wanted, creator)
        elif part not in _container(resource, path, dict):
            if creator is None:
                return None
            if (empty := _empty_for(parts[depth + 1 :])) is not MISSING:
                resource.set((*path, part), empty, creator)
        if segment is None:
            return None
        path = (*path, segment)
    return path


def _key_text(resource: Resource, path: FieldPath, index: int, key: str) -> str | None:
    at = (*path, index, key) if key else (*path, index)
    return None if resource.get(at, MISSING) is MISSING else resource.text_at(at)


def matches(
    resource: Resource, parts: Sequence[str], creator: Place | None, path: FieldPath = ()
) -> list[FieldPath]:
    """Every field that a path reaches. Here `*` is any item, and a filter's value is a pattern.

    With `creator`, what is missing on the way is made; the last field is left to the caller.
    """
    if not parts:
        return [path]
    part, rest = parts[0], parts[1:]
    if creator and resource.get(path) is None:
        return [NOWHERE] if resource.text_at(path) else []
    segments: Sequence[str | int]
    if part == "*":
        segments = range(len(_container(resource, path, list)))
    elif _is_filter(part):
        return _filtered(resource, parts, creator, path)
    elif INTEGER.fullmatch(part) and int(part) >= 0:
        segments, size = [int(part)], len(_container(resource, path, list))
        if int(part) > size or (int(part) == size and not creator):
            raise Fault(f"the path asks for item {part} of a list of {size} in {resource}")
    elif not part:
        raise Fault("a field path has an empty part")
    else:
        segments = [part] if part in _container(resource, path, dict) or creator else []
    found = []
    for segment in segments:
        if creator and rest and resource.get((*path, segment), MISSING) is MISSING:
            resource.set((*path, segment), _empty_for(rest), creator)
        found += matches(resource, rest, creator, (*path, segment))
    return found


def _filtered(
    resource: Resource, parts: Sequence[str], creator: Place | None, path: FieldPath
) -> list[FieldPath]:
    key, wanted = _filter_of(parts[0])
    pattern, size = compiled(wanted), len(_container(resource, path, list))
    rest = parts[1:] if key else ()
    found = []
    for index in range(size):
        text = _key_text(resource, path, index, key)
        if text is not None and pattern.search(text):
            found += matches(resource, rest, creator, (*path, index))
    if found or not creator:
        return found
    resource.set((*path, size), {key: unquoted(wanted)} if key else unquoted(wanted), creator)
    return matches(resource, rest, creator, (*path, size))
