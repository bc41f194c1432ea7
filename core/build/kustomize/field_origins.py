"""The edits that made an object, kept so that a field can be traced back on demand.

Asked about a field, an edit answers with the place that set it, or with the path that the
field had before the edit.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from core.build.kustomize.place import Place, Spelling
from core.model.keys import FieldPath


class Source(NamedTuple):
    place: Place
    verbatim: bool  # the value stands at the place as it is, so its spelling can be read there
    spelling: Spelling | None = None


class Edit(Protocol):
    def trace(self, path: FieldPath) -> Source | FieldPath: ...


class Wrote(NamedTuple):
    path: FieldPath
    place: Place
    verbatim: bool = False
    spelling: Spelling | None = None

    def trace(self, path: FieldPath) -> Source | FieldPath:
        if path[: len(self.path)] != self.path:
            return path
        place = self.place.below(*path[len(self.path) :]) if self.verbatim else self.place
        return Source(place, self.verbatim, self.spelling)


class Shifted(NamedTuple):
    """An item was put into a list (`by` is 1) or taken out of it (-1)."""

    list_path: FieldPath
    position: int
    by: int

    def trace(self, path: FieldPath) -> Source | FieldPath:
        depth = len(self.list_path)
        if len(path) > depth and path[:depth] == self.list_path:
            index = path[depth]
            if isinstance(index, int) and index >= self.position:
                return (*self.list_path, index - self.by, *path[depth + 1 :])
        return path


def source_of(history: list[Edit], path: FieldPath) -> tuple[Source, int]:
    """Also gives the number of the edit. The first edit wrote the whole object."""
    for number in range(len(history) - 1, -1, -1):
        found = history[number].trace(path)
        if isinstance(found, Source):
            return found, number
        path = found
    raise AssertionError("a history begins with the whole object")
