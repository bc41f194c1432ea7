"""Whether a project's inputs are the same in two trees, found without building it.

It may take more for an input than a build reads, but never less.
"""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from core.build.builders.registry import is_program
from core.build.files import FileCache
from core.build.walk import find_matches, is_kustomization, kustomization_in, shown
from core.config.globs import Glob
from core.config.values import DEFAULT_GLOB, ProjectConfig
from core.diff.declared import paths_named_by
from core.model.errors import InputError
from core.model.keys import dig
from core.secrets.fields import scalars_in
from core.source.values import Snapshot

_EVERYTHING = "."
_IGNORED = ".sourceignore"
_CHART_FILES = ("Chart.yaml", "requirements.yaml")


class Trees:
    """Paths are relative to the top of both."""

    def __init__(self, old: Path, new: Path) -> None:
        self._roots = old, new
        self._files = FileCache()
        self._seen: dict[str, list[str] | None] = {}

    def same_inputs(self, project: ProjectConfig, old: Snapshot, new: Snapshot) -> bool:
        try:
            starts = self._starts(project, new)
            return starts == self._starts(project, old) and self.same_from(starts)
        except (OSError, ValueError, InputError):  # the build will say what is wrong
            return False

    def same_from(self, starts: Iterable[str]) -> bool:
        """Whether these paths are the same, and all that they lead to."""
        pending, reached = list(starts), set()
        while pending:
            path = os.path.normpath(pending.pop())
            if path in reached or path.split("/")[0] in ("..", ""):
                continue  # what lies outside the trees is the same file for both
            reached.add(path)
            if path not in self._seen:
                self._seen[path] = self._leads(path)
            if (further := self._seen[path]) is None:
                return False
            # Flux leaves out what this file lists, in any folder above.
            above = os.path.dirname(path.removesuffix(f"/{_IGNORED}"))
            pending += [*further, os.path.join(above, _IGNORED)]
        return True

    def _starts(self, project: ProjectConfig, snapshot: Snapshot) -> set[str]:
        folder = snapshot.folder
        if project.declared_source:
            return paths_named_by(project, project.declared_source)
        if project.builder != "builtin" or project.command:
            return {_EVERYTHING}
        is_whole = kustomization_in(folder) or (folder / "Chart.yaml").exists()
        if project.paths == (DEFAULT_GLOB,) and is_whole:
            paths, homes = [folder], [folder]
        else:
            found = find_matches(snapshot, [Glob(glob) for glob in project.paths], self._files)
            if found.problems:
                raise InputError(found.problems)
            if any(is_program(path.name) for path in found.passed):  # it can import any file
                return {_EVERYTHING}
            paths = [*found.files, *found.kustomizations, *found.charts]
            homes = [folder, *found.charts]
        paths += [home / name for home in homes for name in project.helm.values_files]
        return {shown(snapshot, path) for path in paths}

    def _leads(self, path: str) -> list[str] | None:
        """The further inputs that this one leads to. None if it differs."""
        old, new = (os.path.join(root, path) for root in self._roots)
        was, real = (
            os.path.relpath(os.path.realpath(os.path.join(root, path)), root)
            for root in self._roots
        )
        if was != path or real != path:
            return [real] if was == real else None
        if os.path.isdir(old) and os.path.isdir(new):
            names = {*os.listdir(old), *os.listdir(new)} - {".git"}
            # An empty folder of a commit is a submodule, which may have moved.
            return [f"{path}/{name}" for name in names] or None
        if not (os.path.isfile(old) and os.path.isfile(new)):
            return None if os.path.exists(old) or os.path.exists(new) else []
        if not filecmp.cmp(old, new, shallow=False):
            return None
        folder, name = os.path.split(path)
        if is_program(name) or name.startswith(".argocd-source"):  # may name any file
            return [_EVERYTHING]
        if not (is_kustomization(name) or name in _CHART_FILES):
            return []
        return list(self._references(Path(new), folder))

    def _references(self, file: Path, folder: str) -> Iterator[str]:
        """A kustomization or a chart takes in its whole folder, and whatever it names outside."""
        yield folder or _EVERYTHING
        for document in self._files.documents(file, str(file)):
            if dig(document.value, "generators") or dig(document.value, "transformers"):
                yield _EVERYTHING  # their configs name files too
            for text in scalars_in(document.value):
                for name in {text, text.removeprefix("file://"), text.partition("=")[2]}:
                    if ".." in name.split("/") and "\n" not in name:
                        yield from self._resolved(os.path.join(folder, name))

    def _resolved(self, path: str) -> Iterator[str]:
        """After a link, ".." leads elsewhere than it reads."""
        yield path
        for root in self._roots:
            yield os.path.relpath(os.path.realpath(root / path), root)
