"""`promote`: one environment's images and chart versions, as edits of another's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from core.build.files import FileCache
from core.build.helm.lenient import read_map
from core.config.urls import hide_credentials, is_url
from core.config.values import Config, Selection
from core.diff.against import partners_of
from core.diff.pairing import Environment, pair_objects
from core.diff.sides import Load, Version, versions_of
from core.edit.chart_versions import take_chart_versions
from core.edit.draft import Draft, repository_of
from core.edit.editor import Editor, subject_of
from core.edit.environment import VALUES, Built, Project, built_from, built_from_file, selection_in
from core.edit.goals import Goal, goals_between, is_scalar
from core.edit.images import Image
from core.edit.promoted_fields import Promotion, images_in
from core.edit.scratch import scratch_of
from core.edit.values import EditPlan, Unplaced
from core.model.errors import GitopsError
from core.model.keys import ObjectKey, dig
from core.model.structs import replace
from core.model.text import some_of
from core.projects.argo.destinations import KubeContexts
from core.projects.values import APPLICATION, APPLICATION_SET, KUSTOMIZATION
from core.source.local import LocalRepository, work_tree_of

Side = Version | Path  # a project, or one file of values or manifests


def plan_promotion(
    selection: Selection,
    source: str | Version,
    target: str,
    fields: Sequence[str],
    load: Load,
    kube: KubeContexts = dict,
) -> EditPlan:
    """`source` and `target` may each be a path, or a project's name. It blocks."""
    name = source if isinstance(source, str) else source.label
    olds = _sides(selection, source, load) if isinstance(source, str) else {name: source}
    news, names = (
        _sides(selection, target, load),
        (hide_credentials(name), hide_credentials(target)),
    )
    pairs = [
        (olds[old], news[new]) for new, old in partners_of(olds, names[0], news, names[1]).items()
    ]
    if not pairs:
        raise GitopsError(f"no project of {names[0]} is like one of {names[1]}; name two projects")
    if any(_essence(old) == _essence(new) for old, new in pairs):
        raise GitopsError("FROM and TO are the same")
    repositories = {_repository(new) for _, new in pairs}
    if len(repositories) > 1:
        raise GitopsError(f"the projects of {names[1]} are in several repositories; name one")
    needed = {file for _, new in pairs for file in _built(new).read}
    with scratch_of(repositories.pop(), needed) as scratch:
        first = pairs[0][1]
        config = first.config if isinstance(first, Version) else Config((), home=scratch.original)
        draft, used = Draft(scratch, selection_in(scratch, selection, config), kube), set[str]()
        draft.notes += [
            f"only {names[0]} has the project {n}"
            for n in olds
            if all(olds[n] != o for o, _ in pairs)
        ]
        for old, new in pairs:
            ours = Project(scratch, new, kube) if isinstance(new, Version) else scratch.moved(new)
            used |= _promote(_built(old), Editor(draft, ours), fields, names)
        if unused := [pattern for pattern in fields if pattern not in used]:
            raise GitopsError(
                f"no object has the field {some_of(unused)}; write it as `plan` shows it"
            )
        return draft.plan(f"Promote {names[0]} to {names[1]}")


def _sides(selection: Selection, name: str, load: Load) -> dict[str, Side]:
    if os.path.isfile(name):
        if "gitops" not in read_map(FileCache().read_bytes(Path(name), name), name):
            return {name: Path(name).resolve()}
    elif not is_url(name) and not ("/" in name and os.path.exists(name)):
        # A project's name goes before a folder's: the config may give it values of its own.
        named = replace(selection, project=name)
        with suppress(*[GitopsError] * os.path.exists(name)):
            config = load(named)
            if config.file or not os.path.exists(name):
                return dict(versions_of(named, config))
    own = replace(selection, source=name, config=None)
    return dict(versions_of(own, load(own)))


def _essence(side: Side) -> object:
    """The same for a project by its name and by its folder."""
    if isinstance(side, Path):
        return side
    return side.place, replace(side.project, id=None, found=None)


def _repository(side: Side) -> LocalRepository:
    if isinstance(side, Version):
        return repository_of(side)
    if (top := work_tree_of(side.parent)) is None:
        raise GitopsError(f"{side.name} is not in a Git repository, so an edit could not be undone")
    return LocalRepository(top)


def _built(side: Side) -> Built:
    return built_from(side) if isinstance(side, Version) else built_from_file(side, side.name)


def _promote(
    source: Built, editor: Editor, fields: Sequence[str], names: tuple[str, str]
) -> set[str]:
    """Versions go first: another chart may bring the images along. Returns the fields it found."""
    draft, used, goals = editor.draft, set[str](), list[Goal]()
    draft.redactors.append(source.redactor)
    take_chart_versions(source, editor)
    target = editor.built
    pairs = _pairs(source, target, names)
    if not pairs:
        raise GitopsError(f"{names[0]} and {names[1]} have no object in common")
    for key, old in pairs.items():
        manifest = source.manifests.get(old)
        if manifest and manifest.unreadable:
            if key.kind != "Secret":
                draft.unplaced.append(Unplaced(str(key), "", manifest.unreadable))
            continue
        promotion = Promotion(key, source.bodies[old], target.bodies[key])
        promotion.take_images()
        promotion.take_fields(fields)
        goals += goals_between(key, target.bodies[key], promotion.body)
        used |= promotion.patterns_used
        draft.unplaced += [Unplaced(subject_of(key), *each) for each in promotion.left]
        draft.notes += [
            f"{subject_of(key)} has no counterpart of {each}" for each in promotion.alone
        ]
        if _deploys_other_files(key, target):
            draft.notes.append(
                f"the files that {key} deploys were not compared; --expand, or its name, does that"
            )
    alone = [
        key
        for key, body in source.bodies.items()
        if key not in pairs.values() and any(images_in(body))
    ]
    draft.notes += [
        f"only {names[0]} has {key}" for key in alone if key.kind != "CustomResourceDefinition"
    ]
    editor.meet(goals, subject_of, _follows(goals, source, pairs))
    return used


def _pairs(source: Built, target: Built, names: tuple[str, str]) -> dict[ObjectKey, ObjectKey]:
    """From TO's keys to FROM's. Two files of one object each mean that object."""
    if (VALUES in source.bodies) != (VALUES in target.bodies):
        raise GitopsError(
            "a values file is promoted to a values file; name two of those, or two projects"
        )
    if VALUES in source.bodies:
        return {VALUES: VALUES}
    sides = (
        Environment(name, {key: manifest.origin for key, manifest in built.manifests.items()})
        for name, built in zip(names, (source, target), strict=True)
    )
    pairs = pair_objects(*sides)
    if not pairs and len(source.bodies) == len(target.bodies) == 1:
        (old,), (new,) = source.bodies, target.bodies
        return {new: old} if old.group_kind == new.group_kind and target.version is None else {}
    return pairs


def _deploys_other_files(key: ObjectKey, built: Built) -> bool:
    if key.group_kind not in (APPLICATION, APPLICATION_SET, KUSTOMIZATION):
        return False
    if built.version and built.version.project.expand:
        return False
    source = dig(built.bodies[key], "spec", "source")
    return not dig(source, "chart") or bool(dig(source, "helm", "valueFiles"))


def _follows(
    goals: list[Goal], source: Built, pairs: dict[ObjectKey, ObjectKey]
) -> Callable[[Goal], bool]:
    """A version label follows the tag, and so does a Job that only TO has, with the same image."""
    images = {(goal.old, goal.new) for goal in goals if goal.is_image}
    tags = {(Image.of(old).tag, Image.of(new).tag) for old, new in images}

    def follows(change: Goal) -> bool:
        if not (is_scalar(change.old) and is_scalar(change.new)):
            return False
        if "annotations" in change.trail and str(change.trail[-1]).startswith("checksum/"):
            return True
        if (change.old, change.new) not in images | tags:
            return False
        return change.key not in pairs or change.is_met_in(source.bodies[pairs[change.key]])

    return follows
