"""Why an object is not healthy: its failing container and log, warnings, and its last change."""

from __future__ import annotations

from collections.abc import Sequence

from core.health.values import HealthState
from core.model.keys import ObjectKey
from core.model.text import counted
from core.plan.values import APPLYING
from core.records.past_syncs import last_to_touch
from core.records.values import SharedRun
from core.session.values import ClusterEvent, Container, Dependant, LogLine, ProjectView
from core.sync.events import Outcome, TaskState
from tui.console.state.project_status import ProjectStatus
from tui.console.text.bars import rule
from tui.console.text.log_lines import log_text, quoted
from tui.console.text.object_rows import family
from tui.presentation.lines import Line, joined, prose, wrap
from tui.presentation.signs import health_line
from tui.presentation.times import clock

LOG_LINES = 8
_MOST_EVENTS = 3


def ailing_pods(view: ProjectView, key: ObjectKey) -> list[Dependant]:
    """The worst first."""
    pods = [pod for pod in view.pods_of(key) if not pod.health.settled]
    return sorted(
        pods, key=lambda pod: (pod.health.state is not HealthState.DEGRADED, -pod.created)
    )


def culprit(pod: Dependant) -> Container | None:
    unready = [each for each in pod.containers if not each.ready]
    return next((each for each in unready if each.failing), unready[0] if unready else None)


def container_lines(container: Container, width: int) -> list[Line]:
    role = "bad" if container.failing else "dim"
    state = container.waiting or ("running" if container.running else "ended")
    state += ", not ready" * (container.running and not container.ready)
    name = f"{'init container' if container.init else 'container'} {container.name}: "
    past: list[Line] = []
    if end := container.last_exit:
        why = f" ({end.reason})" if end.reason not in ("", "Error", "Completed") else ""
        past.append([(f"exit code {end.code}{why}", role)])
    if container.restarts:
        past.append([(counted(container.restarts, "restart"), "warning")])
    lines = wrap([(name, "title"), (state, role)], width)
    return lines + wrap(joined(past, ", "), width) if past else lines


def _pod(pods: Sequence[Dependant], log: Sequence[LogLine], most: int, width: int) -> list[Line]:
    pod, container = pods[0], culprit(pods[0])
    others = f" and {len(pods) - 1} more" if len(pods) > 1 else ""
    lines = [rule([(f"Pod {pod.key.name}", ""), (others, "dim")], width)]
    if container is None:
        return lines + wrap(health_line(pod.health), width)
    lines += container_lines(container, width)
    # A back-off's message only repeats the above.
    said = container.last_exit.message if container.last_exit else container.message
    lines += prose(said.strip(), width)[:most] if said else []
    told = [line for line in log if not line.remark] or log[-1:]
    return lines + [row for line in told[-most:] for row in quoted(log_text(line), width)[:3]]


def _warnings(status: ProjectStatus, key: ObjectKey, width: int) -> list[Line]:
    view = status.view
    below = [*(c.dependant for c in family(key, view.dependants.get(key, ()))), *view.pods_of(key)]
    keys = {key, *(each.key for each in below if not each.health.settled)}
    newest: dict[str, ClusterEvent] = {}
    for event in view.events:
        if event.warning and event.key in keys:
            newest.setdefault(event.reason, event)
    lines = [rule([("Warnings", "")], width)] if newest else []
    for event in list(newest.values())[:_MOST_EVENTS]:
        times = f" x{event.count}" if event.count > 1 else ""
        said = [(f"{event.reason}{times} ", "warning"), (event.message.strip(), "")]
        lines += wrap(said, width, hang=[("  ", "")])[:4]
    return lines


def _commit_line(status: ProjectStatus, sha: str | None, warning: str = "") -> Line:
    commit = status.view.commits.get(sha or "")
    return [
        ((sha or "files")[:7], "accent"),
        (warning, "warning"),
        (f" {commit.subject}" if commit else "", "title"),
        (f"  {commit.author}" if commit else "", "dim"),
    ]


def _unrecorded_change(status: ProjectStatus, key: ObjectKey) -> SharedRun | None:
    """A run that has written the object, and is not in the history since it has not ended."""
    run = status.running.shared if status.running else status.view.other_run
    tasks = (task for tally in (run.steps if run else ()) for task in tally.tasks)
    written = (t for t in tasks if t.action in APPLYING and t.state is not TaskState.PENDING)
    return run if any(task.key == key for task in written) else None


def _last_change(status: ProjectStatus, key: ObjectKey, width: int) -> list[Line]:
    if run := _unrecorded_change(status, key):
        who = f" by {run.who}" * bool(run.who)
        when = f"{run.what}{who}, {'under way since' if run.alive else 'interrupted, from'} "
        return [
            rule([("Last changed by", "")], width),
            *wrap(_commit_line(status, run.commit), width),
            *prose(when + clock(run.started, status.now), width, "dim"),
        ]
    if (found := last_to_touch(status.view.history, key)) is None:
        return []
    record, certain = found
    dirty = record.commit and not record.restorable and record.outcome is not Outcome.ABORTED
    what = _commit_line(status, record.commit, " with uncommitted changes" * bool(dirty))
    when = f"{record.what} #{record.number} at {clock(record.started, status.now)} by {record.who}"
    title = "Last changed by" if certain else "Last synced from"
    return [rule([(title, "")], width), *wrap(what, width), *prose(when, width, "dim")]


def cause_lines(
    status: ProjectStatus,
    key: ObjectKey,
    owner: ObjectKey,
    log: Sequence[LogLine],
    width: int,
    height: int,
) -> list[Line]:
    """`owner` is the object in Git that `key` is, or belongs to."""
    pods = ailing_pods(status.view, key)
    lines = _pod(pods, log, LOG_LINES if height > 24 else LOG_LINES // 2, width) if pods else []
    return lines + _warnings(status, key, width) + _last_change(status, owner, width)
