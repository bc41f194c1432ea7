"""The edits of one `capture` or `promote`, as they are found, and the plan that they become."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from core.config.values import Selection
from core.diff.sides import Version
from core.edit.encoding import lines_of, opcodes, text_of
from core.edit.environment import Built
from core.edit.neighbours import Neighbours
from core.edit.scratch import Scratch, Texts
from core.edit.values import EditPlan, FileEdit, Hunk, Placed, Unplaced
from core.edit.work_tree import committed_lines, uncommitted_line
from core.model.errors import GitopsError
from core.projects.argo.destinations import KubeContexts
from core.secrets.fields import MASK
from core.secrets.redactor import Redactor
from core.source.local import LocalRepository
from core.yamlio.excerpt import without_credentials


def repository_of(version: Version) -> LocalRepository:
    """Raises unless the project is read from a work tree."""
    project, label = version.project, version.label
    place = version.place
    if place.folder is None or version.selection.from_cluster:
        raise GitopsError(
            f"{label} is not read from a folder; run this in a clone of its repository"
        )
    if not isinstance(place.repository, LocalRepository):
        raise GitopsError(f"{label} is not in a Git repository, so an edit could not be undone")
    branches = (
        [project.ref.name] if project.ref else project.found.other_branches if project.found else ()
    )
    if branches:
        raise GitopsError(f"{label} is deployed from {branches[0]}, and not from the files on disk")
    return place.repository


class Draft:
    def __init__(self, scratch: Scratch, selection: Selection, kube: KubeContexts) -> None:
        self.scratch = scratch
        self.neighbours = Neighbours(scratch, selection, kube)
        self.placed: list[Placed] = []
        self.unplaced: list[Unplaced] = []
        self.notes: list[str] = []
        self.redactors: list[Redactor] = []
        self._read: set[Path] = set()
        self._committed: dict[Path, list[str]] = {}

    def learn(self, built: Built) -> None:
        if not built.read <= self._read:
            self.redactors.append(built.redactor)
        self._read |= built.read

    def loss_by(self, texts: Texts) -> str | None:
        scratch = self.scratch
        for path, text in texts.items():
            name = scratch.name_of(path)
            if path not in self._committed:
                self._committed[path] = committed_lines(scratch.original, name)
            first = text_of(scratch.edited[path]) if path in scratch.edited else scratch.text(path)
            if line := uncommitted_line(self._committed[path], first, text):
                return f"it would overwrite {name}:{line}, which is not committed yet"
        return None

    def leak_by(self, texts: Texts) -> str | None:
        """An edit may copy more than its goal, such as the rest of a list."""
        for path, text in texts.items():
            if self._masked(text).count(MASK) > self._masked(self.scratch.text(path)).count(MASK):
                return f"it would copy a secret value into {self.scratch.name_of(path)}"
        return None

    def failure(self, error: GitopsError) -> str:
        cause = str(error).partition("\n")[0].replace(f"{self.scratch.root}/", "")
        return f"with the edit, the build fails: {cause}"

    def plan(self, title: str) -> EditPlan:
        scratch = self.scratch
        status = scratch.repository.status()
        files = []
        for path, before in sorted(scratch.edited.items()):
            name, after = scratch.name_of(path), path.read_bytes()
            hunks = tuple(self._hunks(lines_of(text_of(before)), lines_of(text_of(after))))
            # `status` is silent on a file that is marked assume-unchanged.
            differs = name in status.changed or self._committed[path] != lines_of(text_of(before))
            files.append(FileEdit(name, before, after, hunks, differs))
        read = sorted(self._read & scratch.signatures.keys())
        return EditPlan(
            title,
            scratch.original,
            status.revision.ref or "a detached HEAD",
            tuple(files),
            tuple(self.placed),
            tuple(Unplaced(subject, *map(self._masked, rest)) for subject, *rest in self.unplaced),
            tuple(dict.fromkeys(map(self._masked, self.notes))),
            tuple((scratch.original_of(path), scratch.signatures[path]) for path in read),
        )

    def _hunks(self, old: list[str], new: list[str]) -> Iterator[Hunk]:
        """Without the lines around, which may be a Secret's."""
        was, now = (list(without_credentials(lines)) for lines in (old, new))
        for tag, a, b, c, d in opcodes(old, new):
            if tag != "equal":
                yield Hunk(
                    c + 1, *(tuple(map(self._masked, part)) for part in (was[a:b], now[c:d]))
                )

    def _masked(self, text: str) -> str:
        for redactor in self.redactors:
            text = redactor.text(text)
        return text
