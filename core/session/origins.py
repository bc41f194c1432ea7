"""The file, line and commit behind each changed field."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from core.model.build import Origin
from core.model.plan import Change, Task
from core.plan.proposal import Proposal
from core.projects import ProjectSource


def with_origins(
    task: Task, proposal: Proposal, source: ProjectSource, *, blame: bool = True
) -> Task:
    """It blocks."""
    objects, inputs = proposal.desired.objects, proposal.desired.inputs
    if task.key not in objects or not task.changes:
        return task

    def origin_of(change: Change) -> Origin:
        key, name = task.key, change.desired
        # A reference to a generated name moves because the generator's input did.
        if isinstance(name, str) and (renamed := proposal.plan.renames.get((key.namespace, name))):
            key, change = renamed.key, renamed.changes[0]
        origin = inputs.build.locate(objects[key].manifest, change.position)
        origin = _at_first_new_line(origin, change, inputs.snapshot.root)
        commit = source.blame(inputs.snapshot, origin.file, origin.line) if blame else None
        return replace(origin, commit=commit)

    return replace(task, changes=tuple(replace(c, origin=origin_of(c)) for c in task.changes))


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
