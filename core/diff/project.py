"""Builds the two versions of each project, and compares them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from core.build.files import FileCache
from core.build.sops import may_be_encrypted
from core.build.values import Build
from core.diff.declared import variables_of
from core.diff.objects import BuiltObject, objects_of
from core.diff.origins import MOST_BLAMED, Origins
from core.diff.pairing import Environment, pair_objects
from core.diff.sides import Version
from core.diff.tasks import compare_objects
from core.diff.values import Presence, ProjectDiff
from core.model.errors import as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.values import Task, renames_in
from core.secrets.redactor import Redactor
from core.source.values import Revision, Snapshot

_AT_ONCE = 4  # most of a slow build is spent waiting for helm or a fetch


class Side(NamedTuple):
    version: Version
    snapshot: Snapshot


class _Outcome(NamedTuple):
    build: Build
    objects: dict[ObjectKey, BuiltObject]
    ciphertext: frozenset[bytes]  # the files that could not be decrypted


_NOTHING = _Outcome(Build((), lambda manifest, _: manifest.origin), {}, frozenset())


class Pair(Struct, frozen=True):
    """None stands for the side that lacks the project."""

    old: Side | None
    new: Side | None
    base: str
    across_environments: bool = False

    def unbuilt(self) -> ProjectDiff:
        old, new = self.old, self.new
        either = new or old
        assert either is not None
        return ProjectDiff(
            either.version.label,
            either.version.project.context,
            new.snapshot.revision if new else Revision(),
            self.base,
            old.snapshot.revision if old else Revision(),
            Presence.BOTH if old and new else Presence.ADDED if new else Presence.REMOVED,
            built=False,
        )


def compare_all(work: Sequence[Pair | ProjectDiff]) -> tuple[ProjectDiff, ...]:
    """A project that fails does not stop the others."""

    def finished(each: Pair | ProjectDiff) -> ProjectDiff:
        return _compared(each) if isinstance(each, Pair) else each

    if sum(isinstance(each, Pair) for each in work) < 2:
        return tuple(map(finished, work))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return tuple(pool.map(finished, work))


def _compared(pair: Pair) -> ProjectDiff:
    result = replace(pair.unbuilt(), built=True)
    either = pair.new or pair.old
    assert either is not None
    # Both builds share it, so that a file that is the same on both sides is parsed once.
    files = FileCache(either.version.selection.trusted_hosts)
    outcomes = []
    for side in (pair.new, pair.old):
        try:
            outcomes.append(_built(side, files) if side else _NOTHING)
        except Exception as error:
            return replace(result, error=as_failure(error), error_in_base=bool(outcomes))
    new, old = outcomes
    try:
        tasks = _tasks(pair, old, new)
    except Exception as error:
        return replace(result, error=as_failure(error))
    return replace(result, tasks=tasks, notices=new.build.notices)


def _built(side: Side, files: FileCache) -> _Outcome:
    build = side.version.source(files).build(side.snapshot)
    locked = any(manifest.unreadable for manifest in build.manifests)
    ciphertext = _encrypted(list(files.touched) if locked else [])
    return _Outcome(build, objects_of(build, side.version.namespace), ciphertext)


def _encrypted(paths: Sequence[Path]) -> frozenset[bytes]:
    contents = []
    for path in filter(os.path.isfile, paths):
        with suppress(OSError):
            contents.append(path.read_bytes())
    return frozenset(filter(may_be_encrypted, contents))


def _tasks(pair: Pair, old: _Outcome, new: _Outcome) -> tuple[Task, ...]:
    if pair.across_environments and pair.old and pair.new:
        pairs = pair_objects(_environment(pair.old, old), _environment(pair.new, new))
    else:
        pairs = {key: key for key in new.objects if key in old.objects}
    variables = [variables_of(side.version.project) for side in (pair.old, pair.new) if side]
    tasks = compare_objects(
        old.objects,
        new.objects,
        pairs,
        Redactor.of(old.build, new.build),
        same_unknowns=old.ciphertext == new.ciphertext and variables[0] == variables[-1],
    )
    if pair.new is None:
        return tasks
    version, snapshot = pair.new
    origins = Origins(version.source(), snapshot, new.build, new.objects, renames_in(tasks))
    blame = sum(bool(task.changes) for task in tasks) <= MOST_BLAMED
    # A chart's field is traced to its template alone, whose commit need not be the change's.
    rendered = {key for key, each in new.objects.items() if each.manifest.release}
    return tuple(origins.added_to(t, blame=blame and t.key not in rendered) for t in tasks)


def _environment(side: Side, outcome: _Outcome) -> Environment:
    origins = ((key, each.manifest.origin) for key, each in outcome.objects.items())
    root = side.snapshot.root
    places = {key: (os.path.normpath(root / at.file), at.line) for key, at in origins}
    return Environment(side.version.label, places)
