"""A chart's random values in a plan: shown as generated, and kept out of the digest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from core.build.generated import GENERATED, Generated
from core.model.keys import Json, dig
from core.model.kinds import SECRET, owner_of
from core.model.structs import replace
from core.model.text import some_of
from core.observe.values import Observed
from core.plan.desired.objects import Desired
from core.plan.reasons import Cause, Reason
from core.plan.values import Action, Change, Phase, Task

_REWRITING = (Action.UPDATE, Action.REPLACE, Action.HOOK)


def _generated_in(task: Task, desired: Desired) -> Sequence[Generated]:
    wanted = desired.objects.get(task.key)
    return wanted.in_phase(task.phase).manifest.generated if wanted else ()


def show_generated(task: Task, desired: Desired) -> Task:
    """Also names the template of a task that has no changed field to name it."""
    wanted = desired.objects.get(task.key)
    if wanted is None or wanted.manifest.release is None or task.action is Action.UNCHANGED:
        return task
    manifest = wanted.in_phase(task.phase).manifest
    notes = [] if task.changes else [Cause.TEMPLATE.of(manifest.origin.file)]
    if manifest.generated:
        fields = [".".join(map(str, each.path)) for each in manifest.generated]
        notes.append(Cause.GENERATED.of(some_of(fields)))
        task = _replaced(task, manifest.generated)
    return replace(task, notes=(*task.notes, *notes))


def as_in_every_render(tasks: Sequence[Task], desired: Desired) -> Iterator[Task]:
    """For the digest, which binds an object with a random name through the chart's content."""
    for task in tasks:
        generated = _generated_in(task, desired)
        if not generated:
            yield task
        elif all(each.path != ("metadata", "name") for each in generated):
            yield _replaced(task, [replace(each, shown=GENERATED) for each in generated])


def never_in_sync(tasks: Sequence[Task]) -> list[str]:
    """A notice, given the tasks as they are shown."""
    unstable = [
        str(task.key)
        for task in tasks
        if task.differs
        and any(note.cause is Cause.GENERATED for note in task.notes)
        and any(change.live and GENERATED in str(change.desired) for change in task.changes)
    ]
    return [str(Cause.RENDERS_DIFFERENTLY.of(some_of(unstable)))] if unstable else []


def overwritten_secrets(
    tasks: Sequence[Task], desired: Desired, observed: Observed
) -> Iterator[Reason]:
    for task in tasks:
        if task.key.group_kind == SECRET and task.action in _REWRITING:
            live = observed.live.found(task.key)
            keys = _secret_keys(_generated_in(task, desired)) & set(dig(live, "data") or ())
            if task.action is Action.UPDATE:  # ignore_differences may have pinned it
                keys &= {_last_step(change) for change in task.changes}
            if keys and not _is_from_failed_hooks(task, live, desired):
                template = desired.objects[task.key].manifest.origin.file
                yield Cause.SECRET_REGENERATED.of(task.key, some_of(sorted(keys)), template)


def _is_from_failed_hooks(task: Task, live: Json | None, desired: Desired) -> bool:
    """An install that never came past its hooks has started nothing that holds the value."""
    release = desired.objects[task.key].manifest.release
    installing = release is not None and release.state.event == "install"
    early = task.in_turn and task.phase is Phase.PRE_SYNC
    return installing and early and owner_of(live) == desired.inventory_ref.id


def _secret_keys(generated: Sequence[Generated]) -> set[str]:
    return {str(each.path[-1]) for each in generated if each.path[0] in ("data", "stringData")}


def _last_step(change: Change) -> str | int:
    return change.position[-1] if change.position else ""


def _replaced(task: Task, generated: Sequence[Generated]) -> Task:
    """By value, since the server may have moved the items of a list."""
    secret_keys = _secret_keys(generated) if task.key.group_kind == SECRET else set()

    def shown(value: Any, step: str | int) -> Any:
        if step in secret_keys and isinstance(value, str):
            return GENERATED
        for each in generated:
            if value == each.value and (isinstance(value, str) or step == each.path[-1]):
                return each.shown
        if isinstance(value, dict):
            return {key: shown(item, key) for key, item in value.items()}
        return [shown(v, n) for n, v in enumerate(value)] if isinstance(value, list) else value

    changes = (replace(c, desired=shown(c.desired, _last_step(c))) for c in task.changes)
    return replace(task, changes=tuple(changes), after=shown(task.after, ""))


def only_regenerates(task: Task) -> bool:
    """Whether an update, as it is shown, alters nothing but values that each render makes up."""

    def is_generated(change: Change) -> bool:
        if change.live is None or change.owner or GENERATED not in str(change.desired):
            return False
        stable = str(change.desired).split(GENERATED)
        rest = str(change.live)
        return (
            rest.startswith(stable[0])
            and rest.endswith(stable[-1])
            and all(part in rest for part in stable)
        )

    is_of_chart = any(note.cause is Cause.GENERATED for note in task.notes)
    return task.action is Action.UPDATE and is_of_chart and all(map(is_generated, task.changes))
