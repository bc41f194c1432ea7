"""Edits of what is written already: the line that sets a field, or the manifest that has it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from core.edit.encoding import lines_of
from core.edit.environment import VALUES, Built
from core.edit.goals import (
    ABSENT,
    Goal,
    applied,
    fields_in,
    is_scalar,
    substituted,
    value_at,
    with_value,
)
from core.edit.scratch import Scratch, Texts
from core.edit.yaml_text import documents_in, rewritten
from core.model.keys import FieldPath, dig
from core.plan.compare.diff import follow, same

_INLINE_KEYS = ("patch", "values", "patchesStrategicMerge", "transformers")
_YAML = re.compile(r"(?:\.ya?ml|\.json|^Kustomization)$")


class Written(NamedTuple):
    """A document of a file, or one in a string there, such as an inline patch."""

    file: Path
    value: Any
    line_of: Callable[[FieldPath], int]
    text_with: Callable[[Any], str | None]  # the whole file, once the document has that value

    def edits(self, value: Any) -> Iterator[Texts]:
        if not same(value, self.value) and (text := self.text_with(value)) is not None:
            yield {self.file: text}


def written_in(scratch: Scratch, file: Path) -> Iterator[Written]:
    return _documents(file, scratch.text(file), 0, lambda text: text)


def _documents(
    file: Path, text: str, offset: int, save: Callable[[str], str | None]
) -> Iterator[Written]:
    for index, document in enumerate(documents_in(text)):

        def text_with(value: Any, index: int = index) -> str | None:
            return None if (edited := rewritten(text, index, value)) is None else save(edited)

        def line_of(path: FieldPath, own: Callable[[FieldPath], int] = document.line_of) -> int:
            return offset + own(path)

        yield (outer := Written(file, document.value, line_of, text_with))
        for trail, inner in fields_in(outer.value):
            if isinstance(inner, str) and "\n" in inner and {*trail[-2:]} & {*_INLINE_KEYS}:
                path = follow(outer.value, trail)[0]

                def within(
                    edited: str, outer: Written = outer, path: FieldPath = path
                ) -> str | None:
                    return outer.text_with(with_value(outer.value, path, edited))

                yield from _documents(file, inner, line_of(path), within)


def yaml_files(files: Iterable[Path]) -> list[Path]:
    return sorted(file for file in files if _YAML.search(file.name))


def at_origin(scratch: Scratch, built: Built, goal: Goal) -> Iterator[Texts]:
    """The line that the build says sets the field."""
    manifest = built.manifests.get(goal.key)
    if manifest is None or manifest.release or not goal.replaces_scalar:
        return
    origin = built.build.locate(manifest, follow(manifest.body, goal.trail)[0])
    if (file := (scratch.root / origin.file).resolve()) not in built.read:
        return
    text = scratch.text(file)
    if isinstance(goal.old, str) and isinstance(goal.new, str) and goal.trail[0] == "data":
        lines = lines_of(text)
        if text.rstrip("\n") == goal.old.replace("\r\n", "\n").rstrip("\n"):  # a generator's file
            yield {file: goal.new.replace("\r\n", "\n").removesuffix("\n") + "\n"}
        elif lines[origin.line - 1 : origin.line] == [f"{goal.trail[-1]}={goal.old}"]:
            lines[origin.line - 1] = f"{goal.trail[-1]}={goal.new}"
            yield {file: "\n".join((*lines, ""))}
    for written in written_in(scratch, file):
        for trail, value in fields_in(written.value):
            new = substituted(value, goal.old, goal.new)
            if (
                new is not ABSENT
                and written.line_of(follow(written.value, trail)[0]) == origin.line
            ):
                yield from written.edits(with_value(written.value, trail, new))


def in_manifests(scratch: Scratch, built: Built, goals: Sequence[Goal]) -> Iterator[Texts]:
    """The object's manifest and its patches. The one that has most of the field comes first."""
    key, trail, found = goals[0].key, goals[0].trail, []
    if key == VALUES:
        (file,) = built.read
        value: Any = next((each.value for each in written_in(scratch, file)), {})
        with suppress(LookupError):
            if (text := rewritten(scratch.text(file), 0, applied(value, goals))) is not None:
                yield {file: text}
        return
    for file in yaml_files(built.read):
        for written in written_in(scratch, file) if key.kind in scratch.text(file) else ():
            items = dig(written.value, "items")
            listed = [("items", n) for n in range(len(items))] if isinstance(items, list) else []
            for start in ((), *listed):
                body = value_at(written.value, start)
                name = dig(body, "metadata", "name")
                if dig(body, "kind") == key.kind and isinstance(name, str) and name in key.name:
                    rank = (len(name), len(follow(body, trail)[0]))
                    found.append((rank, written, start))
    for _, written, start in sorted(found, key=lambda each: each[0], reverse=True):
        with suppress(LookupError):
            body = applied(value_at(written.value, start), goals)
            yield from written.edits(with_value(written.value, start, body))


def by_value(scratch: Scratch, files: Iterable[Path], old: Any, new: Any) -> Iterator[Texts]:
    """Any scalar that the old value may have come from, such as a variable or a parameter."""
    found = []
    for file in files if is_scalar(old) and is_scalar(new) else ():
        for written in written_in(scratch, file):
            for trail, value in fields_in(written.value):
                result, is_telling = substituted(value, old, new), len(str(value)) > 1
                if result is not ABSENT and (is_telling or str(value) == str(old)):
                    found.append((len(str(value)), written, trail, result))
    for _, written, trail, result in sorted(found, key=lambda each: -each[0]):
        yield from written.edits(with_value(written.value, trail, result))
