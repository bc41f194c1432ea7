"""Builds the two versions of each project, and compares them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from core.build.files import FileCache
from core.build.sops import may_be_encrypted
from core.build.values import Build
from core.diff.declared import content_of, variables_of
from core.diff.objects import BuiltObject, objects_of
from core.diff.origins import MOST_BLAMED, Origins
from core.diff.pairing import Environment, pair_objects
from core.diff.sides import Version
from core.diff.tasks import compare_objects
from core.diff.unknowns import hidden_by_namespace, hidden_in_charts
from core.diff.values import Presence, ProjectDiff
from core.model.errors import as_failure
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.highlights import highlights_of
from core.plan.reasons import Cause
from core.plan.values import Action, Change, Task, renames_in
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


_NOTHING = _Outcome(Build(), {}, frozenset())


class Pair(Struct, frozen=True):
    """None stands for the side that lacks the project."""

    old: Side | None
    new: Side | None
    base: str
    across_environments: bool = False
    settings: tuple[Change, ...] = ()
    formerly: str | None = None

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
            settings=self.settings,
            formerly=self.formerly,
        )


class _Built(NamedTuple):
    pair: Pair
    old: _Outcome
    new: _Outcome


_Place = tuple[object, ObjectKey]  # an object, and the contexts that it is in


def compare_all(work: Sequence[Pair | ProjectDiff]) -> tuple[ProjectDiff, ...]:
    """A project that fails does not stop the others."""

    def finished(each: _Built | ProjectDiff) -> ProjectDiff:
        return _compared(each, moves) if isinstance(each, _Built) else each

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        built = list(pool.map(lambda w: _build_both(w) if isinstance(w, Pair) else w, work))
        moves = _moves([each for each in built if isinstance(each, _Built)])
        return tuple(pool.map(finished, built))


def _build_both(pair: Pair) -> _Built | ProjectDiff:
    either = pair.new or pair.old
    assert either is not None
    # Both builds share it, so that a file that is the same on both sides is parsed once.
    files = FileCache(either.version.selection.trusted_hosts)
    outcomes = []
    for side in (pair.new, pair.old):
        try:
            outcomes.append(_built(side, files) if side else _NOTHING)
        except Exception as error:
            failure = as_failure(error)
            return replace(pair.unbuilt(), built=True, error=failure, error_in_base=bool(outcomes))
    return _Built(pair, old=outcomes[1], new=outcomes[0])


def _moves(projects: Sequence[_Built]) -> dict[_Place, _Built]:
    """The objects that leave one project for another, each with the one that it leaves."""
    left: dict[_Place, _Built] = {}
    came: set[_Place] = set()
    for each in (each for each in projects if not each.pair.across_environments):
        old, new = each.old.objects.keys(), each.new.objects.keys()
        left |= {(_contexts(each.pair.old), key): each for key in old - new}
        came |= {(_contexts(each.pair.new), key) for key in new - old}
    return {place: left[place] for place in came & left.keys()}


def _contexts(side: Side | None) -> object:
    return side and (side.version.project.context, side.version.project.contexts)


def _compared(built: _Built, moves: Mapping[_Place, _Built]) -> ProjectDiff:
    pair, old, new = built
    result = replace(pair.unbuilt(), built=True)
    here, before = _contexts(pair.new), _contexts(pair.old)
    givers = {k: moves[here, k] for k in new.objects.keys() - old.objects if (here, k) in moves}
    given = {key for key in old.objects.keys() - new.objects if (before, key) in moves}
    objects = {key: each for key, each in old.objects.items() if key not in given}
    objects |= {key: giver.old.objects[key] for key, giver in givers.items()}
    builds = {id(giver): giver.old.build for giver in givers.values()}.values()
    try:
        redactor = Redactor.of(old.build, new.build, *builds)
        tasks = _tasks(pair, old._replace(objects=objects), new, redactor)
    except Exception as error:
        return replace(result, error=as_failure(error))
    tasks = tuple(_handed_over(t, givers[t.key]) if t.key in givers else t for t in tasks)
    result = replace(result, tasks=tasks, highlights=highlights_of(tasks))
    return replace(result, notices=new.build.notices, unknown=_unknown(built))


def _handed_over(task: Task, giver: _Built) -> Task:
    assert giver.pair.old
    note = Cause.MOVES_FROM.of(giver.pair.old.version.label)
    action = Action.UPDATE if task.action is Action.UNCHANGED else task.action
    return replace(task, action=action, notes=(*task.notes, note))


def _unknown(built: _Built) -> tuple[str, ...]:
    pair, old, new = built
    if not (pair.old and pair.new):
        return ()
    was, now = pair.old.version.project, pair.new.version.project
    same = content_of(was.declared_source) == content_of(now.declared_source)
    found = list(hidden_in_charts(old.build, new.build, same_declaration=same))
    if now.default_namespace is None and not pair.across_environments:
        found += hidden_by_namespace(old.objects, new.objects)
    return tuple(found)


def _built(side: Side, files: FileCache) -> _Outcome:
    build = side.version.source(files).build(side.snapshot)
    locked = any(manifest.unreadable for manifest in build.manifests)
    ciphertext = _encrypted(list(files.touched) if locked else [])
    objects = objects_of(build, side.version.namespace, bool(side.version.project.command))
    return _Outcome(build, objects, ciphertext)


def _encrypted(paths: Sequence[Path]) -> frozenset[bytes]:
    contents = []
    for path in filter(os.path.isfile, paths):
        with suppress(OSError):
            contents.append(path.read_bytes())
    return frozenset(filter(may_be_encrypted, contents))


def _tasks(pair: Pair, old: _Outcome, new: _Outcome, redactor: Redactor) -> tuple[Task, ...]:
    if pair.across_environments and pair.old and pair.new:
        pairs = pair_objects(_environment(pair.old, old), _environment(pair.new, new))
    else:
        pairs = {key: key for key in new.objects if key in old.objects}
    variables = [variables_of(side.version.project) for side in (pair.old, pair.new) if side]
    tasks = compare_objects(
        old.objects,
        new.objects,
        pairs,
        redactor,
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
