"""Where a value was written, and the faults that point there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import yaml
from msgspec import Struct

from core.build.sops import is_ciphertext
from core.build.values import Origin
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.yamlio import Document, problem_at

_MAX_PROBLEMS = 100


class Spelling(NamedTuple):
    """A scalar as it was typed. kustomize tells `1.10` from `1.1`, and `a:` from `a: null`."""

    text: str
    quoted: bool


class Place(Struct, frozen=True):
    """Cheap to make: the line is worked out only when it is asked for."""

    file: str
    document: Document | None = None
    path: FieldPath = ()
    line: int = 1  # used when there is no document
    host: Place | None = None  # the string field that holds an inline document

    def below(self, *segments: str | int) -> Place:
        return Place(self.file, self.document, self.path + segments, self.line, self.host)

    def origin(self) -> Origin:
        line = self.document.line_of(self.path) if self.document else self.line
        if self.host is None:
            return Origin(self.file, line)
        outer, node = self.host.origin(), self.host._scalar()
        # Only a literal block keeps its lines.
        keeps_lines = node is not None and node.style == "|"
        return Origin(outer.file, outer.line + line) if keeps_lines else outer

    def spelling(self) -> Spelling | None:
        node = self._scalar()
        if node is None or is_ciphertext(node.value):
            return None
        return Spelling(node.value, bool(node.style))

    def problem(self, message: str) -> Problem:
        origin, outermost = self.origin(), self
        while outermost.host is not None:
            outermost = outermost.host
        if outermost.document is None:
            return Problem(message, origin.file, origin.line)
        return problem_at(message, origin.file, origin.line, outermost.document.text)

    def _scalar(self) -> yaml.ScalarNode | None:
        segments = self.document._walk(self.path) if self.document else []
        node = segments[-1][1] if segments and len(segments) == len(self.path) else None
        return node if isinstance(node, yaml.ScalarNode) else None


class Fault(Exception):
    """Its message never quotes a field's value, which may be a Secret's."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place


class Absent(Fault):
    """An object was looked for in vain. Not worth reporting when some failed to load."""


class Report:
    """The problems and notices of one build."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.notices: dict[str, None] = {}
        self.objects_missing = False
        self.sought_in_vain = False  # for what may be among the missing

    def add(self, message: str, place: Place) -> None:
        self._extend([place.problem(message)])

    def notice(self, message: str, place: Place) -> None:
        self.notices[f"{place.origin()}: {message}"] = None

    @contextmanager
    def catching(self, place: Place, *, loads_objects: bool = False) -> Iterator[None]:
        """Records a failure and goes on. `place` stands in for a fault that names none."""
        try:
            yield
        except Fault as fault:
            if isinstance(fault, Absent) and self.objects_missing:
                self.sought_in_vain = True
            else:
                self.add(fault.message, fault.place or place)
            self.objects_missing |= loads_objects
        except InputError as error:
            self._extend([p if p.file else place.problem(p.message) for p in error.problems])
            self.objects_missing |= loads_objects

    def _extend(self, problems: list[Problem]) -> None:
        self.problems += problems
        if len(self.problems) > _MAX_PROBLEMS:
            raise TooManyProblems


class TooManyProblems(Exception):
    """Ends a build whose report is already longer than anyone reads."""
