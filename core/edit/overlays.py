"""Additions to a project's own kustomization: an entry of `images`, or a patch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from core.build.files import FileCache
from core.build.layout import KustomizationReader
from core.build.walk import is_kustomization, kustomization_in
from core.diff.pairing import unhashed
from core.edit.environment import Built
from core.edit.goals import ABSENT, Goal, applied, place_after, value_at, with_value
from core.edit.images import Image
from core.edit.lines import Written, written_in
from core.edit.scratch import Scratch, Texts
from core.edit.yaml_text import documents_in, rewritten
from core.model.keys import Json, dig
from core.plan.compare.diff import Item, follow
from core.source.values import Revision, Snapshot
from core.yamlio import dump_documents

_MOST_KUSTOMIZATIONS = 5


def image_entries(scratch: Scratch, built: Built, goal: Goal) -> Iterator[Texts]:
    for written in _own_kustomizations(scratch, built) if goal.is_image else ():
        yield from written.edits(written.value | {"images": with_image(written.value, goal)})


def with_image(holder: Json, goal: Goal) -> list[Json]:
    """The `images` of a kustomization, or of Flux's Kustomization."""
    old, new, entries = Image.of(goal.old), Image.of(goal.new), holder.get("images") or []
    own = next((e for e in entries if (e.get("newName") or e.get("name")) == old.name), None)
    entry = {"name": old.name} | (own or {})
    renames = new.name != entry["name"] or "newName" in entry
    entry |= {"newName": renames and new.name, "newTag": new.tag, "digest": new.digest}
    entry = {name: value for name, value in entry.items() if value and name != "tagSuffix"}
    return [entry if each is own else each for each in entries] + [entry] * (own is None)


def patch_entries(scratch: Scratch, built: Built, goals: Sequence[Goal]) -> Iterator[Texts]:
    if (body := built.bodies.get(goals[0].key)) is None:
        return
    for written in _own_kustomizations(scratch, built):
        fields = written.value
        for patches in with_patch(fields, body, goals):
            yield from written.edits(fields | {"patches": patches})
        # `images`, `labels` and `replacements` run after `patches`, and `transformers` after all.
        name = unhashed(goals[0].key)
        last = {
            "apiVersion": "builtin",
            "kind": "PatchTransformer",
            "metadata": {"name": f"{name}-{len(fields.get('transformers') or ()) + 1}"},
            "target": {"kind": goals[0].key.kind, "name": name},
            "patch": _text(_operations(body, goals)),
        }
        transformers = [*(fields.get("transformers") or ()), _text(last)]
        yield from written.edits(fields | {"transformers": transformers})


def with_patch(holder: Json, body: Json, goals: Sequence[Goal]) -> Iterator[list[Json]]:
    """Ways to extend the `patches` of a kustomization, an Application or Flux's Kustomization."""
    key, patches = goals[0].key, holder.get("patches") or []
    name = unhashed(key).removeprefix(str(holder.get("namePrefix") or ""))
    name = name.removesuffix(str(holder.get("nameSuffix") or ""))
    target = {"kind": key.kind, "name": name}
    merged, operations = _merge_patch(body, name, goals), _operations(body, goals)
    if merged:
        yield [*patches, {"target": target, "patch": _text(merged)}]
    last = patches[-1] if patches else None
    if dig(last, "target") == target and isinstance(text := dig(last, "patch"), str):
        for earlier in (d.value for d in documents_in(text) if isinstance(d.value, list)):
            if longer := rewritten(f"{text}\n", 0, earlier + operations):
                yield [*patches[:-1], {**patches[-1], "patch": longer.rstrip("\n")}]
    yield [*patches, {"target": target, "patch": _text(operations)}]
    if key.namespace:
        yield [
            *patches,
            {"target": target | {"namespace": key.namespace}, "patch": _text(operations)},
        ]


def _own_kustomizations(scratch: Scratch, built: Built) -> Iterator[Written]:
    folder = built.folder or Path()
    within = sorted(f for f in built.read if is_kustomization(f.name) and f.is_relative_to(folder))
    top = kustomization_in(folder)
    reader = KustomizationReader(Snapshot(scratch.root, "", Revision()), FileCache(), lenient=True)
    bases = set().union(*(reader.bases(file.parent) for file in within))
    files = [top] if top in built.read else [f for f in within if str(f.parent) not in bases]
    for file in filter(None, files[:_MOST_KUSTOMIZATIONS]):
        written = next(written_in(scratch, file), None)
        if written and isinstance(written.value, dict):
            yield written


def _text(value: Any) -> str:
    text = dump_documents([value])
    if documents_in(text[:-1])[0].value == documents_in(text)[0].value:
        return text[:-1]
    return f"{text}# kustomize trims a patch, so this line keeps the newline above."


def _merge_patch(body: Json, name: str, goals: Sequence[Goal]) -> Json | None:
    """A strategic merge patch, which cannot address a list item by its position."""
    patch = {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": {"name": name}}
    for goal in goals:
        last, new = goal.trail[-1], goal.new
        if any(isinstance(step, int) for step in goal.trail):
            return None
        if new is ABSENT:
            new = {last.field: last.value, "$patch": "delete"} if isinstance(last, Item) else None
        patch = with_value(patch, goal.trail, new)
    return patch


def _operations(body: Json, goals: Sequence[Goal]) -> list[Json]:
    """A JSON patch. It tests each position that it uses, so a base that moves fails the build."""
    operations: list[Json] = []
    for goal in goals:
        path, last = follow(body, goal.trail)[0], goal.trail[-1]
        for depth, step in enumerate(goal.trail[: len(path)], 1):
            if isinstance(step, Item):
                at = _pointer((*path[:depth], step.field))
                operations.append({"op": "test", "path": at, "value": step.value})
        if goal.new is ABSENT:
            operations.append({"op": "remove", "path": _pointer(path)})
        elif goal.old is not ABSENT:
            operations.append({"op": "replace", "path": _pointer(path), "value": goal.new})
        else:
            end: object = last
            if isinstance(last, Item):
                items = value_at(body, goal.trail[:-1])
                place = place_after(items, last.field, goal.follows)
                end = "-" if place == len(items) else place
            operations.append({"op": "add", "path": _pointer((*path, end)), "value": goal.new})
        body = applied(body, [goal])
    return operations


def _pointer(path: Sequence[object]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
