"""Edits of what describes a project: its entry of the config, or Argo CD's or Flux's object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from core.edit.chart_values import Layer, values_in
from core.edit.environment import Built, Declarer, Project
from core.edit.goals import ABSENT, Goal, goals_between, value_at, with_value
from core.edit.images import Image
from core.edit.lines import at_origin, in_manifests, written_in
from core.edit.overlays import image_entries, patch_entries, with_image, with_patch
from core.edit.scratch import Scratch, Texts
from core.edit.yaml_text import rewritten
from core.model.keys import Json, dig
from core.plan.compare.diff import Trail
from core.projects.values import APPLICATION, HELM_RELEASE, KUSTOMIZATION


def object_edits(scratch: Scratch, built: Built, goals: Sequence[Goal]) -> Iterator[Texts]:
    """Every way to meet goals on one object through manifests and kustomizations, best first."""
    manifest = built.manifests.get(goals[0].key)
    if len(goals) == 1:
        yield from at_origin(scratch, built, goals[0])
        yield from image_entries(scratch, built, goals[0])
    if not (manifest and manifest.release):
        yield from in_manifests(scratch, built, goals)
    yield from patch_entries(scratch, built, goals)


def declaration_edits(
    scratch: Scratch, declarer: Declarer, trail: Trail, value: Any
) -> Iterator[Texts]:
    """A declaration is an object of another project, so a base may hold it too."""
    body = declarer.built.bodies[declarer.key]
    if goals := list(goals_between(declarer.key, body, with_value(body, trail, value))):
        yield from object_edits(scratch, declarer.built, goals)


def config_edits(scratch: Scratch, project: Project, trail: Trail, value: Any) -> Iterator[Texts]:
    if not project.config_file or project.position is None:
        return
    for written in written_in(scratch, project.config_file):
        entry = ("gitops", "manifest_projects", project.position)
        if value_at(written.value, entry) is not ABSENT:
            yield from written.edits(with_value(written.value, (*entry, *trail), value))


def sources_in(body: Json) -> list[tuple[Trail, Json]]:
    """An Application's."""
    if several := dig(body, "spec", "sources"):
        return [(("spec", "sources", n), source) for n, source in enumerate(several)]
    return [(("spec", "source"), dig(body, "spec", "source") or {})]


def inline_values(scratch: Scratch, project: Project, declarer: Declarer | None) -> list[Layer]:
    if declarer is None:
        edits = partial(config_edits, scratch, project, ("helm", "values"))
        is_listed = project.config_file and project.position is not None
        return [Layer(project.version.project.helm.values or {}, edits)] if is_listed else []
    body, edit = declarer.built.bodies[declarer.key], partial(declaration_edits, scratch, declarer)
    if declarer.key.group_kind == HELM_RELEASE:
        return [Layer(dig(body, "spec", "values") or {}, partial(edit, ("spec", "values")))]
    layers = []
    for trail, source in sources_in(body) if declarer.key.group_kind == APPLICATION else ():
        text, values = dig(source, "helm", "values"), dig(source, "helm", "valuesObject")
        if text and values is None:

            def as_text(new: Json, trail: Trail = trail, text: str = text) -> Iterator[Texts]:
                if edited := rewritten(text, 0, new):
                    yield from edit((*trail, "helm", "values"), edited)

            layers.append(Layer(values_in(text), as_text))
        elif source.get("chart") or source.get("path"):
            layers.append(Layer(values or {}, partial(edit, (*trail, "helm", "valuesObject"))))
    return layers


def kustomize_overrides(
    scratch: Scratch, built: Built, declarer: Declarer, goal: Goal
) -> Iterator[Texts]:
    """An Application and Flux's Kustomization are overlays of their own."""
    body, edit = declarer.built.bodies[declarer.key], partial(declaration_edits, scratch, declarer)
    holders: list[tuple[Trail, Json]] = []
    if declarer.key.group_kind == KUSTOMIZATION:
        holders = [(("spec",), body["spec"])]
    elif declarer.key.group_kind == APPLICATION:
        holders = [
            ((*at, "kustomize"), each.get("kustomize") or {}) for at, each in sources_in(body)
        ]
    for trail, holder in holders:
        if goal.is_image and declarer.key.group_kind == APPLICATION:
            images = with_argo_image(holder.get("images") or [], goal.old, goal.new)
            yield from edit((*trail, "images"), images)
        elif goal.is_image:
            yield from edit((*trail, "images"), with_image(holder, goal))
        for patches in with_patch(holder, built.bodies[goal.key], [goal]):
            yield from edit((*trail, "patches"), patches)


def with_argo_image(entries: list[str], old: str, new: str) -> list[str]:
    """Each entry is `[name=]image`."""
    name = Image.of(old).name
    own = next((each for each in entries if Image.of(each.rpartition("=")[2]).name == name), None)
    matched = own.partition("=")[0] if own and "=" in own else name
    is_renamed = Image.of(new).name != matched or (own and "=" in own)
    entry = f"{matched}={new}" if is_renamed else new
    return [entry if each == own else each for each in entries] + [entry] * (own is None)
