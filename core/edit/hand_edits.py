"""What people changed in the cluster, as goals for the objects in Git."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from core.edit.goals import ABSENT, Goal, applied, goals_between, value_at
from core.edit.values import Unplaced
from core.model.keys import Json, ObjectKey
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL, owner_of
from core.model.text import some_of
from core.observe.values import Comparison
from core.plan.compare.comparer import content
from core.plan.compare.diff import Item, Trail, differences, follow, merge_key
from core.plan.compare.field_sets import subtract, touches, union, without
from core.plan.compare.ignore import rules_for, without_ignored
from core.plan.compare.managers import Managers, edited_fields, entries_of
from core.plan.desired.objects import DesiredObject
from core.plan.proposal import Proposal
from core.plan.values import Action, Task
from core.secrets.fields import MASK, is_secret, with_data_alone


class HandEdits(Struct):
    goals: list[Goal] = field(default_factory=list)  # keyed as the build names its objects
    names: dict[ObjectKey, str] = field(default_factory=dict)  # as the cluster does
    masked: list[Goal] = field(default_factory=list)  # those whose live value the plan hides
    unplaced: list[Unplaced] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_hand_edits(proposal: Proposal, synced: Mapping[ObjectKey, Json] | None) -> HandEdits:
    """`synced` is what the last whole sync sent, if that is known."""
    found, observed = HandEdits(), proposal.observed
    for task in proposal.plan.tasks:
        wanted, comparison = (
            proposal.desired.objects.get(task.key),
            observed.comparisons.get(task.key),
        )
        if wanted is None or wanted.is_hook or wanted.implied:
            continue
        live, why = comparison.live if comparison else None, None
        if task.action is Action.UNKNOWN or comparison is None:
            why = f"it is not known whether it was edited: {task.reason}"
        elif live is None and task.key in observed.inventory.entries:
            why = "it was deleted in the cluster; take it out of Git yourself, or sync it back"
        elif live and owner_of(live) not in (None, proposal.desired.inventory_ref.id):
            why = "it belongs to another project"
        elif live:
            _EditedObject(proposal, task, wanted, comparison, live).add_to(found, synced)
        found.unplaced += [Unplaced(str(task.key), "", why)] if why else []
    return found


class _EditedObject:
    def __init__(
        self,
        proposal: Proposal,
        task: Task,
        wanted: DesiredObject,
        comparison: Comparison,
        live: Json,
    ) -> None:
        # Where the server refused the apply, the manifest is all there is to compare with.
        is_refused = bool(comparison.refusal or comparison.immutable)
        after = wanted.body if is_refused else comparison.after
        self._is_exact = comparison.checked and not is_refused
        config = proposal.desired.inputs.config
        self._task, self._key = task, ObjectKey.of(wanted.manifest.body)
        self._written = (
            with_data_alone(wanted.manifest.body) if is_secret(live) else wanted.manifest.body
        )
        self._live, self._after = content(live, wanted.body), after
        managers = Managers(live, config.hand_edit_managers)
        deployers = managers.previous_deployers()
        people = [
            e for e in managers.others() if managers.by_hand(e["manager"]) and e not in deployers
        ]
        rest = union(e.get("fieldsV1") or {} for e in entries_of(live) if e not in people)
        rules = tuple(rules_for(task.key, config.ignore_differences))
        self._changed = subtract(union(e.get("fieldsV1") or {} for e in people), rest)
        self._added = without_ignored(
            subtract(union(map(edited_fields, people)), rest), live, rules
        )
        self._added.pop("f:status", None)
        self._rest = rest

    def add_to(self, found: HandEdits, synced: Mapping[ObjectKey, Json] | None) -> None:
        subject, target, doubtful = str(self._task.key), self._written, []
        then = synced.get(self._task.key, {}) if synced is not None else None
        for trail in dict.fromkeys(self._trails()):
            if value_at(self._live, trail) is ABSENT:
                trail = self._whole_removal(trail, then)
            goal = self._goal(trail, target)
            if goal.is_met_in(target) or trail[-1] in (OWNER_ANNOTATION, PROJECT_LABEL):
                continue
            if goal.new is ABSENT:  # nobody holds a removed field, so only the last sync can tell
                if not (goal.old or self._is_exact):  # the server drops a false or an empty value
                    continue
                doubtful += [goal.path] if then is None and goal.path not in doubtful else []
                if then is None or value_at(then, trail) is ABSENT:
                    continue
            elif self._is_keyed(trail):
                if then and _order(then, trail) == _order(self._written, trail) != _order(
                    self._live, trail, then
                ):
                    found.unplaced.append(
                        Unplaced(subject, goal.path, "its items were put in another order")
                    )
                continue
            inner = trail[len(follow(self._written, trail)[0]) : -1]
            if any(not isinstance(step, str) for step in inner):
                found.unplaced.append(
                    Unplaced(subject, goal.path, "it is in an item that Git does not have")
                )
            else:
                target = applied(target, [goal])
                if then and not _as_then(self._written, then, trail):
                    found.notes.append(
                        f"{subject}: {goal.path} has changed in Git too, since the last sync"
                    )
        if doubtful:
            found.notes.append(
                f"{subject} lacks {some_of(doubtful)}, which stays in Git: "
                "it may never have been synced"
            )
        goals = list(goals_between(self._key, self._written, target))
        found.goals += goals
        found.masked += [g for g in goals if MASK in str(value_at(self._task.before, g.trail))]
        found.names[self._key] = subject

    def _whole_removal(self, trail: Trail, then: Json | None) -> Trail:
        """All of a map that is gone, unless Git has added to it since."""
        top = trail[: len(follow(self._live, trail)[0]) + 1]
        return top if then is None or _as_then(self._written, then, top) else trail

    def _is_keyed(self, trail: Trail) -> bool:
        """Such a list differs as a whole only in its order."""
        lists = [value_at(body, trail) for body in (self._live, self._after, self._written)]
        return all(each and isinstance(each, list) for each in lists) and bool(merge_key(*lists))

    def _goal(self, trail: Trail, target: Json) -> Goal:
        last, follows = trail[-1], []
        if isinstance(last, Item) and isinstance(items := value_at(self._live, trail[:-1]), list):
            names = [item.get(last.field) for item in items]
            follows = names[: names.index(last.value)] if last.value in names else []
        return Goal(
            self._key, trail, value_at(target, trail), value_at(self._live, trail), tuple(follows)
        )

    def _trails(self) -> Iterator[Trail]:
        """What a sync would put back, and then what it would leave."""
        for difference in differences(self._after, self._live):
            trail = _up_to_a_position(difference.trail)
            path = follow(self._live, trail)[0]
            is_held = touches(self._changed, self._live, path)
            if len(path) < len(trail) or is_held or self._is_keyed(trail):
                yield from [trail] if trail[0] != "apiVersion" else ()
        for difference in differences(without(self._live, self._added, self._rest), self._live):
            trail = _up_to_a_position(difference.trail)
            if value_at(self._written, trail) in (ABSENT, None):
                yield trail


def _up_to_a_position(trail: Trail) -> Trail:
    """A list whose items have no names is taken whole."""
    return trail[: next((n for n, step in enumerate(trail) if isinstance(step, int)), None)]


def _order(body: Json, trail: Trail, among: Json | None = None) -> list[object]:
    items, known = (value_at(each, trail) for each in (body, among or body))
    if not (
        isinstance(items, list) and isinstance(known, list) and (name := merge_key(items, known))
    ):
        return []
    return [item[name] for item in items if any(item[name] == each[name] for each in known)]


def _as_then(now: Json, then: Json, trail: Trail) -> bool:
    values: list[Any] = [value_at(body, trail) for body in (now, then)]
    return bool(values[0] == values[1])
