"""What an edit did to a build: the goals that it met, and all else that it changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from core.diff.pairing import unhashed
from core.edit.environment import Built
from core.edit.goals import ABSENT, Goal, applied, goals_between
from core.model import fast_json
from core.model.keys import ObjectKey


class Outcome(NamedTuple):
    met: list[Goal]
    others: list[Goal]
    renames: dict[str, str]  # of generated objects: from the new name to the one in the goals


def outcome_of(
    before: Built, after: Built, goals: Sequence[Goal], renames: Mapping[str, str]
) -> Outcome:
    """A generated name follows from its content, so it counts as no change of its own."""
    gone = {(k.kind, unhashed(k)): k.name for k in before.bodies if k not in after.bodies}
    names = {name: first for name, first in renames.items() if name not in gone.values()}
    for key in after.bodies.keys() - before.bodies.keys():
        if name := gone.get((key.kind, unhashed(key))):
            names[key.name] = renames.get(name, name)
    old, new = _renamed(before.bodies, renames), _renamed(after.bodies, names)
    met = [goal for goal in goals if goal.key in new and goal.is_met_in(new[goal.key])]
    others: list[Goal] = []
    for key in old | new:
        expected = applied(old.get(key, ABSENT), (goal for goal in met if goal.key == key))
        others += goals_between(key, expected, new.get(key, ABSENT))
    return Outcome(met, [each for each in others if not _is_emptiness(each)], names)


def _renamed(bodies: dict[ObjectKey, Any], names: Mapping[str, str]) -> dict[ObjectKey, Any]:
    if not names:
        return bodies
    text = fast_json.dumps(list(bodies.values())).decode()
    for name, first in names.items():
        text = text.replace(name, first)
    keys = (key._replace(name=names.get(key.name, key.name)) for key in bodies)
    return dict(zip(keys, fast_json.loads(text), strict=True))


def _is_emptiness(change: Goal) -> bool:
    """A patch drops a `key:` that has no value, and a list that has lost its last item."""
    sides = (change.old, change.new)
    empty: tuple[Any, ...] = (ABSENT, None, [])
    if change.trail[-1:] in (("annotations",), ("labels",), ("data",), ("resources",)):
        empty += ({},)
    return all(side in empty for side in sides)
