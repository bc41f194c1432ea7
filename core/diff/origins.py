"""The file, line and commit behind each changed field."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from core.build.values import Build, Origin
from core.model.keys import ObjectKey
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL
from core.model.structs import replace
from core.plan.renames import Wanted
from core.plan.values import Change, Task
from core.projects.source import ProjectSource
from core.source.values import Snapshot

MOST_BLAMED = 40  # objects; each costs a call to git
_NAMES = re.compile(r'(?<=\[")[^"]+(?="\])|(?<=\[)[^"\]]+(?=\])|[^.\[\]"]+')


class Origins(Struct, frozen=True):
    source: ProjectSource
    snapshot: Snapshot
    build: Build
    objects: Mapping[ObjectKey, Wanted]
    renames: Mapping[tuple[str, str], Task]  # as in a plan

    def added_to(self, task: Task, *, blame: bool = True) -> Task:
        """It blocks."""
        if task.key not in self.objects or not task.changes:
            return task
        changes = (replace(c, origin=self._of(task.key, c, blame)) for c in task.changes)
        return replace(task, changes=tuple(changes))

    def _of(self, key: ObjectKey, change: Change, blame: bool) -> Origin | None:
        # A reference to a generated name moves because the generator's input did.
        name = change.desired
        if isinstance(name, str) and (renamed := self.renames.get((key.namespace, name))):
            key, change = renamed.key, renamed.changes[0]
        origin = self.build.locate(self.objects[key].manifest, change.position)
        if not change.in_git:
            if (
                change.live is None
                or PROJECT_LABEL in change.path
                or OWNER_ANNOTATION in change.path
            ):
                return None  # we add it, or the server does
            return replace(origin, commit=self._remover(change, origin) if blame else None)
        origin = _at_first_new_line(origin, change, self.snapshot.root)
        commit = self.source.blame(self.snapshot, origin.file, origin.line) if blame else None
        return replace(origin, commit=commit)

    def _remover(self, change: Change, origin: Origin) -> str | None:
        """A field that is gone has no line to blame, so the history is searched for its name."""
        name = _NAMES.findall(change.path)[-1]
        text = str(change.live) if name.isdecimal() else name
        folders = {self.snapshot.path, posixpath.dirname(origin.file)}
        return self.source.remover_of(self.snapshot, text, folders)


def _at_first_new_line(origin: Origin, change: Change, root: Path) -> Origin:
    """A text of many lines starts on one that is often older than the change."""
    if not (isinstance(change.live, str) and isinstance(change.desired, str)):
        return origin
    old, new = set(change.live.split("\n")), change.desired.split("\n")
    added = next((line.strip() for line in new if line not in old and line.strip()), None)
    if len(new) < 2 or added is None:
        return origin
    try:
        lines = (root / origin.file).read_text("utf-8").split("\n")
    except (OSError, ValueError):  # such as a file of a remote base
        return origin
    for number, line in enumerate(lines[origin.line - 1 :][: len(new) + 1], origin.line):
        if line.strip() == added:
            return replace(origin, line=number)
    return origin
