"""What `promote` takes from one object to its counterpart."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from core.edit.chart_values import values_in
from core.edit.environment import VALUES
from core.edit.goals import ABSENT, fields_in, is_scalar, value_at, with_value
from core.edit.images import Image
from core.edit.yaml_text import rewritten
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CONFIG_MAP, CRD, SECRET
from core.plan.compare.diff import Item, Trail, describe, follow
from core.projects.values import is_declaration

# In values: `image`, `image.tag`, `web.imageTag`, `initImage.repository`, `images.web.tag`.
_IMAGE_VALUE = re.compile(
    r"(?:^|\.)\w*image(?:s\.[\w-]+)?(?:[._]?(?:registry|repository|repo|name|tag|digest|sha|version))?$",
    re.IGNORECASE,
)
_IMAGE_ENTRY = ("newName", "newTag", "digest")


class Promotion:
    def __init__(self, key: ObjectKey, source: Json, target: Json) -> None:
        self.body, self._key, self._source = target, key, source
        self.left: list[tuple[str, str]] = []  # fields that cannot follow, and why
        self.alone: list[str] = []  # images of the source that have no counterpart
        self.patterns_used: set[str] = set()

    def take_images(self) -> None:
        if self._key == VALUES or is_declaration(self._key):
            self.body = self._with_settings(self._source, self.body)
            for trail, text in fields_in(self._source):
                if trail[-2:] == ("helm", "values") and isinstance(text, str):
                    self._take_text(trail, text)
        elif self._key.group_kind not in (CONFIG_MAP, SECRET, CRD):
            self._take_containers()

    def take_fields(self, patterns: Sequence[str]) -> None:
        """A path is written as a plan shows it. `*` stands for a key, or an item's name."""
        source, sides = self._source, (self._source, self.body)
        trails = dict.fromkeys(trail for side in sides for trail, _ in fields_in(side, named=True))
        for pattern in patterns:
            matcher = re.compile(re.escape(pattern).replace(r"\*", r"[^.\[\]]*"))
            for trail in (each for each in trails if matcher.fullmatch(describe(each))):
                self.patterns_used.add(pattern)
                lacking = trail[len(follow(self.body, trail)[0]) : -1]
                if not all(isinstance(step, str) for step in lacking):
                    self.left.append((describe(trail), "it is in an item that only FROM has"))
                elif value_at(source, trail[:-1]) is not ABSENT or isinstance(trail[-1], str):
                    self._set(trail)

    def _set(self, trail: Trail) -> None:
        last, items = trail[-1], value_at(self._source, trail[:-1])
        names = [each[last.field] for each in items] if isinstance(last, Item) else []
        follows = (
            names[: names.index(last.value)]
            if isinstance(last, Item) and last.value in names
            else []
        )
        try:
            self.body = with_value(self.body, trail, value_at(self._source, trail), tuple(follows))
        except LookupError:
            self.left.append((describe(trail), "it is in an item that only FROM has"))

    def _take_containers(self) -> None:
        """By name. One that is named after its release goes by its place, if that is clear."""
        theirs, ours = (dict(images_in(body)) for body in (self._source, self.body))
        for trail, image in theirs.items():
            rivals = [each for each in theirs if each not in ours and _place(each) == _place(trail)]
            free = [each for each in ours if each not in theirs and _place(each) == _place(trail)]
            alike = [each for each in free if _last_name(ours[each]) == _last_name(image)]
            if trail in ours or (len(rivals) == len(alike) == 1):
                self.body = with_value(self.body, trail if trail in ours else alike[0], image)
            else:
                self.alone.append(image)

    def _with_settings(self, source: Json, target: Json) -> Json:
        theirs, ours = dict(_settings(source)), dict(_settings(target))
        for trail, value in theirs.items():
            if _is_version(trail):
                if _chart_at(source, trail) != _chart_at(target, trail):
                    self.left.append((describe(trail), "the two deploy different charts"))
                    continue
            elif trail[-1] == "images":
                value = _merged_images(value, ours.get(trail, []))
            lacking = trail[len(follow(target, trail)[0]) :]
            if any(isinstance(step, int) for step in lacking) or _is_container(lacking):
                self.alone.append(describe(trail))
            else:
                target = with_value(target, trail, value)
        why = "FROM does not set it, so its value there is not known"
        self.left += [
            (describe(trail), why) for trail in ours if trail not in theirs and ours[trail]
        ]
        return target

    def _take_text(self, trail: Trail, text: str) -> None:
        if dig(value_at(self.body, trail[:-1]), "valuesObject") is not None:
            self.left.append((describe(trail), "TO has valuesObject, which Argo CD reads instead"))
        elif value_at(self.body, trail[:-2]) is not ABSENT:
            old = own if isinstance(own := value_at(self.body, trail), str) else ""
            values = self._with_settings(values_in(text), values_in(old))
            if values != values_in(old) and (new := rewritten(old, 0, values)):
                self.body = with_value(self.body, trail, new)


def images_in(body: Json) -> Iterator[tuple[Trail, str]]:
    for trail, value in fields_in(body, named=True):
        is_image = trail[-1] in ("image", "imageName") and isinstance(value, str)
        if is_image and {"labels", "annotations", "matchLabels", "selector"}.isdisjoint(trail):
            yield trail, value


def _settings(body: Json) -> Iterator[tuple[Trail, Any]]:
    """What chooses an image or a chart's version, in values or in a declaration."""
    for trail, value in fields_in(body, named=True):
        before, last = ("", *trail)[-2:]
        if trail[0] == "metadata" or "ignoreDifferences" in trail:
            continue
        if trail[-2:] == ("kustomize", "images"):
            yield trail, value
        elif not is_scalar(value):
            continue
        elif isinstance(before, Item) and "parameters" in trail:
            if last == "value" and _IMAGE_VALUE.search(str(before.value)):
                yield trail, value
        elif isinstance(before, Item) and trail[-3:-2] == ("images",):
            yield from [(trail, value)] if last in _IMAGE_ENTRY else ()
        elif _is_version(trail):
            yield from [(trail, value)] if _chart_at(body, trail) else ()
        elif _IMAGE_VALUE.search(describe(trail)) and not isinstance(value, bool):
            yield trail, value


def _is_version(trail: Trail) -> bool:
    in_flux = (
        ("spec", "chart", "spec", "version"),
        ("spec", "version"),
        ("spec", "ref", "tag"),
        ("spec", "ref", "semver"),
        ("spec", "ref", "digest"),
    )
    return trail in in_flux or trail[-1] == "targetRevision"


def _chart_at(body: Json, version: Trail) -> Any:
    """None where the version is that of a Git repository."""
    if body.get("kind") == "OCIRepository":
        return str(dig(body, "spec", "url")).rpartition("/")[2]
    return dig(value_at(body, version[:-1]), "chart")


def _merged_images(theirs: list[str], ours: list[str]) -> list[str]:
    entries = {Image.of(entry.partition("=")[0]).name: entry for entry in (*ours, *theirs)}
    return list(entries.values())


def _is_container(lacking: Trail) -> bool:
    """A new item would have an image, and nothing else."""
    return any(isinstance(step, Item) for step in lacking) and lacking[-1] not in (
        "value",
        *_IMAGE_ENTRY,
    )


def _place(trail: Trail) -> Trail:
    return tuple(step for step in trail if isinstance(step, str))


def _last_name(image: str) -> str:
    return Image.of(image).name.rpartition("/")[2]
