"""What `capture` or `promote` would write. What is shown of it holds no secret value."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from core.model.structs import Hidden, RedactedRepr


class Placed(NamedTuple):
    subject: str  # an object, or a chart
    path: str
    files: tuple[str, ...]


class Unplaced(NamedTuple):
    subject: str
    path: str  # empty for a whole object
    why: str


class Hunk(NamedTuple):
    line: int  # where it begins in the edited file
    removed: tuple[str, ...]
    added: tuple[str, ...]


class FileEdit(RedactedRepr, Struct, frozen=True):
    name: str  # below the top of the repository
    before: Hidden[bytes]
    after: Hidden[bytes]
    hunks: tuple[Hunk, ...]  # masked
    has_other_changes: bool  # that are not committed


class EditPlan(Struct, frozen=True, eq=False):
    title: str  # also the subject of its commit
    root: Path
    context: str  # the branch. No cluster is written to
    files: tuple[FileEdit, ...] = ()
    placed: tuple[Placed, ...] = ()
    unplaced: tuple[Unplaced, ...] = ()
    notes: tuple[str, ...] = ()
    # The signature of each file that was built. The edit was checked against these.
    rests_on: tuple[tuple[Path, tuple[int, ...]], ...] = ()
