"""What an Application's status says."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from core.config.urls import hide_credentials, parse_url
from core.controllers.values import Clean, Controlled
from core.health.values import HealthState
from core.model.errors import SourceError
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.times import parse_time
from core.plan.values import Action, Phase, Step
from core.projects.values import sources_of
from core.records.values import SharedRun, SharedTask, StepTally, SyncRecord
from core.sync.events import Outcome, TaskState

# On an Application that `suspend` has stopped: what `automated.enabled` was, as JSON.
SUSPENDED = "gitops-tui/suspended"
ENDED = ("Succeeded", "Failed", "Error")


def read_application(body: Json, clean: Clean) -> Controlled:
    spec, status = body.get("spec") or {}, body.get("status") or {}
    sources = sources_of({"spec": spec})
    first = next((each for each in sources if not each.get("chart")), next(iter(sources), {}))
    resources = [each for each in status.get("resources") or () if not each.get("hook")]
    history = _history(body, clean)
    whole = (each for each in history if each.outcome is Outcome.SUCCEEDED and not each.partial)
    automated = dig(spec, "syncPolicy", "automated")
    is_enabled = automated is not None and automated.get("enabled") is not False
    conditions = (
        each for each in status.get("conditions") or () if "Error" in each.get("type", "")
    )
    return Controlled(
        ObjectKey.of(body),
        body,
        dig(spec, "destination", "namespace") or "default",
        repository=repository_of(first.get("repoURL")),
        path=first.get("chart") or first.get("path") or ".",
        revision=next((each.commit for each in whole), None),
        tracked=frozenset(map(key_of, (*resources, *_just_applied(status)))),
        history=history,
        run=_run(body, clean),
        errors=tuple(clean(f"{each['type']}: {each.get('message')}") for each in conditions),
        health=_HEALTH.get(str(dig(status, "health", "status")).lower()),
        images=tuple(sorted(dig(status, "summary", "images") or ()))
        if "summary" in status
        else None,
        is_automatic=is_enabled,
        is_suspended=not is_enabled and SUSPENDED in annotations_of(body),
    )


_HEALTH = {state.value: state for state in HealthState}


def _just_applied(status: Json) -> list[Json]:
    """Argo CD lists what a sync has created only once it has looked at the cluster again."""
    state = status.get("operationState") or {}
    finished = parse_time(state.get("finishedAt"))
    if finished and finished < (parse_time(status.get("reconciledAt")) or 0.0):
        return []
    results = dig(state, "syncResult", "resources") or ()
    # A Namespace of CreateNamespace=true is applied before that phase, and is not tracked.
    applied = (each for each in results if each.get("syncPhase") == Phase.SYNC)
    return [each for each in applied if each.get("status") == "Synced" and not each.get("hookType")]


def repository_of(url: str | None) -> str | None:
    try:
        return parse_url(url).normalised if url else None
    except SourceError:  # such as a chart's registry, which has no scheme
        return hide_credentials(url or "")


def key_of(entry: Json) -> ObjectKey:
    return ObjectKey(*(entry.get(name) or "" for name in ObjectKey._fields))


def revisions_in(entry: Json) -> list[tuple[Json, str]]:
    """Each source of a history entry, an operation or its result, with its revision."""
    if entry.get("sources"):
        return list(zip(entry["sources"], entry.get("revisions") or (), strict=False))
    return [(entry.get("source") or {}, entry["revision"])] if entry.get("revision") else []


def revision_in(entry: Json) -> str | None:
    """Of the first Git source; without one, the first chart's version."""
    pairs = sorted(revisions_in(entry), key=lambda pair: bool(pair[0].get("chart")))
    return pairs[0][1] if pairs else None


def task_of(result: Json, clean: Clean) -> tuple[Phase, SharedTask]:
    """For one entry of an operation's result."""
    status, progress = result.get("status"), result.get("hookPhase")
    state = TaskState.DONE if progress == "Succeeded" or status == "Pruned" else TaskState.WAITING
    if status == "SyncFailed" or progress in ("Failed", "Error"):
        state = TaskState.FAILED
    elif status == "PruneSkipped":
        state = TaskState.SKIPPED
    phase = next((each for each in Phase if each == result.get("syncPhase")), Phase.SYNC)
    action = Action.HOOK if result.get("hookType") else Action.UPDATE
    if status in ("Pruned", "PruneSkipped"):
        phase, action = Phase.PRUNE, Action.PRUNE
    return phase, SharedTask(key_of(result), action, state, clean(result.get("message") or ""))


def is_terminated(state: Json) -> bool:
    """Argo CD has no phase for it."""
    return state.get("phase") == "Failed" and state.get("message") == "Operation terminated"


def _who(entry: Json, clean: Clean) -> str:
    return clean(dig(entry, "initiatedBy", "username") or "Argo CD")


def _history(body: Json, clean: Clean) -> tuple[SyncRecord, ...]:
    """Argo CD keeps whole syncs that succeeded, and of all others the latest alone."""
    entries = dig(body, "status", "history") or ()
    records = [
        SyncRecord(
            number=each.get("id", 0) + 1,
            what="sync",
            who=_who(each, clean),
            started=parse_time(each.get("deployStartedAt") or each.get("deployedAt")) or 0.0,
            finished=parse_time(each.get("deployedAt")) or 0.0,
            outcome=Outcome.SUCCEEDED,
            message="synced by Argo CD",
            commit=revision_in(each),
            ref=None,
            restorable=bool(revisions_in(each)),
            partial=False,
            counts={},
        )
        for each in entries
    ]
    state = dig(body, "status", "operationState") or {}
    asked = dig(state, "operation", "sync") or {}
    is_kept = state.get("phase") == "Succeeded" and not asked.get("resources")
    if state.get("phase") in ENDED and not (is_kept or asked.get("dryRun")):
        failure = Outcome.ABORTED if is_terminated(state) else Outcome.FAILED
        last = SyncRecord(
            number=records[-1].number + 1 if records else 1,
            what="sync",
            who=_who(state.get("operation") or {}, clean),
            started=parse_time(state.get("startedAt")) or 0.0,
            finished=parse_time(state.get("finishedAt")) or 0.0,
            outcome=Outcome.SUCCEEDED if state["phase"] == "Succeeded" else failure,
            message=clean(state.get("message") or ""),
            commit=revision_in(state.get("syncResult") or asked),
            ref=None,
            restorable=bool(revisions_in(state.get("syncResult") or {})),
            partial=bool(asked.get("resources")),
            counts={},
        )
        records.append(last)
    return tuple(reversed(records))


def _run(body: Json, clean: Clean) -> SharedRun | None:
    state = dig(body, "status", "operationState") or {}
    if not (operation := body.get("operation") or state.get("operation")):
        return None
    is_alive = "operation" in body
    if is_alive and state.get("phase") in ENDED:  # that is the state of the run before
        state = {}
    resources = dig(body, "status", "resources") or ()
    waves = {key_of(each): each.get("syncWave", 0) for each in resources}
    placed = []
    for result in dig(state, "syncResult", "resources") or ():
        phase, task = task_of(result, clean)
        wave = waves.get(task.key, waves.get(task.key._replace(namespace=""), 0))
        placed.append((Step(phase, wave), task))
    placed.sort(key=lambda pair: pair[0].rank)
    totals = Counter(Step(Phase.SYNC, e.get("syncWave", 0)) for e in resources if _is_applied(e))
    by_step = {step: [task for _, task in pairs] for step, pairs in groupby(placed, lambda p: p[0])}
    steps = sorted({*by_step, *totals}, key=lambda step: step.rank)
    return SharedRun(
        _who(operation, clean),
        "sync",
        revision_in(state.get("syncResult") or operation.get("sync") or {}),
        parse_time(state.get("startedAt")) or 0.0,
        tuple(_tally(step, by_step.get(step, []), totals[step]) for step in steps),
        placed[-1][0] if placed else None,
        is_alive,
    )


def _is_applied(resource: Json) -> bool:
    return not (resource.get("hook") or resource.get("requiresPruning"))


def _tally(step: Step, tasks: list[SharedTask], total: int) -> StepTally:
    def in_state(*states: TaskState) -> list[SharedTask]:
        return [task for task in tasks if task.state in states]

    done = in_state(TaskState.DONE, TaskState.SKIPPED)
    waiting = next((f"{t.key}: {t.message}" for t in in_state(TaskState.WAITING)), "")
    ordered = (*in_state(TaskState.FAILED), *in_state(TaskState.WAITING), *done)
    return StepTally(step, max(total, len(tasks)), len(done), waiting, ordered)
