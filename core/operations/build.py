"""`build`: the objects of each project. They hold Secret values."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct

from core.build.explain import explain
from core.build.values import Build, Origin
from core.config.values import Selection
from core.model.errors import Ambiguous, GitopsError, InputError, Problem
from core.model.key_patterns import matches
from core.model.keys import ObjectKey
from core.projects.source import ProjectSource
from core.secrets.redactor import Redactor
from core.session.configs import read_config
from core.source.values import Snapshot


class BuiltProject(Struct, frozen=True):
    source: ProjectSource
    snapshot: Snapshot
    build: Build

    def annotate(self, origin: Origin) -> str:
        commit = self.source.blame(self.snapshot, origin.file, origin.line)
        return f"{origin}, commit {commit[:7]}" if commit else str(origin)


class Builds(Struct, frozen=True):
    projects: tuple[BuiltProject, ...]
    failed: Mapping[str, GitopsError]  # by label. A discovered project must not hide the others
    were_discovered: bool  # and are several

    def explained(self, pattern: str) -> list[str]:
        """Each object that matches, masked, with the origin of each line."""
        redactor = Redactor.of(*(each.build for each in self.projects))
        texts = [
            explain(each.build, manifest, redactor.object(manifest.body), each.annotate)
            for each in self.projects
            for manifest in each.build.manifests
            if matches(pattern, ObjectKey.of(manifest.body))
        ]
        if not texts:
            raise GitopsError(f"no object matches {pattern}")
        return texts


def build_all(selection: Selection, *, with_revision: bool) -> Builds:
    config = read_config(selection)
    built, failed, problems = [], {}, list[Problem]()
    for project in config.projects:
        source = ProjectSource(selection, config, project)
        try:
            snapshot = source.snapshot(with_revision=with_revision)
            built.append(BuiltProject(source, snapshot, source.build(snapshot, to_print=True)))
        except GitopsError as error:
            if project.found and len(config.projects) > 1:
                failed[source.label] = error
            elif isinstance(error, InputError) and not isinstance(error, Ambiguous):
                problems += error.problems
            else:
                raise
    if problems:
        raise InputError(problems)
    discovered = len(config.projects) > 1 and any(project.found for project in config.projects)
    return Builds(tuple(built), failed, discovered)
