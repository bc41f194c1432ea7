"""KIND/NAME, as the command line names objects."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from core.model.errors import GitopsError
from core.model.keys import ObjectKey


def matches(pattern: str, key: ObjectKey, other_kind_names: Iterable[str] = ()) -> bool:
    """KIND may have `.GROUP` after it, NAME may have `NAMESPACE/` before it, and `*` is wild."""
    kind, *place = pattern.split("/")
    if len(place) not in (1, 2) or not all((kind, *place)):
        raise GitopsError(f'"{pattern}" is neither KIND/NAME nor KIND/NAMESPACE/NAME')
    if not all(map(fnmatchcase, (key.name, key.namespace), reversed(place))):
        return False
    names = (key.kind.lower(), *other_kind_names)
    return kind == "*" or kind.lower() in (*names, *(f"{name}.{key.group}" for name in names))
