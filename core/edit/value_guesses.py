"""Which of a chart's values may set a field. A template is a program, so only a build can tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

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
from core.edit.images import Image
from core.model.keys import Json
from core.plan.compare.diff import Item, Trail, same

Guess = dict[Trail, Any]  # values to set together

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYNONYMS = {"template": "pod", "envvar": "env", "replicacount": "replica"}
_UNTELLING = {"spec", "metadata", "container", "value", "data", "extra"}


def guesses(values: Json, goal: Goal) -> list[Guess]:
    """The likeliest first."""
    about = _words((*goal.trail, goal.key.kind, goal.key.name))
    field = _words(goal.trail[-2:] if goal.trail[-1] == "value" else goal.trail[-1:])

    def likeness(guess: Guess) -> float:
        words = _words(next(iter(guess)))
        return 2 * len(words & field) + len(words & about) - len(words - about) / 2

    found = [*_for_image(values, goal)] if goal.is_image else []
    others = [*_by_value(values, goal), *_by_name(values, goal)]
    ranked = [
        *sorted(found, key=likeness, reverse=True),
        *sorted(others, key=likeness, reverse=True),
    ]
    return list({repr(guess): guess for guess in ranked}.values())


def _words(trail: Trail) -> set[str]:
    texts = (str(step.value if isinstance(step, Item) else step) for step in trail)
    words = (word.lower().removesuffix("s") for text in texts for word in _WORD.findall(text))
    return {_SYNONYMS.get(word, word) for word in words} - _UNTELLING


def _for_image(values: Json, goal: Goal) -> Iterator[Guess]:
    """An empty tag stands for the chart's appVersion, so its value does not give it away."""
    old, new = Image.of(goal.old), Image.of(goal.new)
    for trail, fields in (((), values), *fields_in(values)):
        names = ("repository", "name", "image", "repo") if isinstance(fields, dict) else ()
        key = next(
            (n for n in names if fields.get(n) and f"/{old.name}".endswith(f"/{fields[n]}")), ""
        )
        if not key:
            continue
        wanted: Json = {}
        if new.name != old.name:
            registry = old.name.removesuffix(fields[key])
            if new.name.startswith(registry):
                wanted[key] = new.name.removeprefix(registry)
            else:
                wanted["registry"], _, wanted[key] = new.name.partition("/")
        tag = "imageTag" if "imageTag" in fields else "tag"
        apart = {tag: new.tag} if new.tag != old.tag else {}
        apart |= {"digest": new.digest} if new.digest != old.digest else {}
        joined = {tag: f"{new.tag}@{new.digest}"}
        for rest in (apart, joined) if new.digest else (apart,):
            yield {(*trail, name): value for name, value in (wanted | rest).items()}


def _by_value(values: Json, goal: Goal) -> Iterator[Guess]:
    """A value that is in the field, or is all of it."""
    for trail, value in fields_in(values) if goal.replaces_scalar else ():
        if (new := substituted(value, goal.old, goal.new)) is not ABSENT:
            yield {trail: new}


def _by_name(values: Json, goal: Goal) -> Iterator[Guess]:
    """A value that is named after the field or a parent of it, as `podLabels` is."""
    for trail, value in fields_in(values):
        if not isinstance(name := trail[-1], str):
            continue
        for depth, step in enumerate(goal.trail, 1):
            if isinstance(step, str) and (words := _words((step,))) and words <= _words((name,)):
                with suppress(LookupError):
                    new = _passed_through(value, goal.below(depth))
                    if not same(None if new is ABSENT else new, value):
                        yield {trail: new}


def _passed_through(value: Any, goal: Goal) -> Any:
    """The value, if the chart copies it to where the goal's trail begins."""
    trail, old, new = goal.trail, goal.old, goal.new
    if is_scalar(value) and value != "" and (trail or isinstance(new, dict | list)):
        raise LookupError
    if not trail and isinstance(new, list) and isinstance(value, dict):
        return value | {item["name"]: item["value"] for item in new if isinstance(item, dict)}
    if (
        not trail
        and isinstance(old, list)
        and isinstance(new, list)
        and isinstance(value, list | None)
    ):
        # The chart may put items of its own around those of `extraArgs`.
        return [item for item in new if item in (value or ()) or item not in old]
    if not trail:
        return value | new if isinstance(value, dict) and isinstance(new, dict) else new
    if isinstance(trail[0], Item) and isinstance(value, dict):  # variables, as a map
        text = new if trail[1:] or new is ABSENT else value_at(new, ("value",))
        return with_value(value, (str(trail[0].value),), text)
    return applied(value, [goal])
