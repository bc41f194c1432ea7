"""The header: sync state and health in one row, and the current or last run in the next."""

from __future__ import annotations

import re
from functools import partial

from core.health.values import HealthState
from core.model.text import short_revision
from core.records.values import SharedRun, SyncRecord
from core.session.values import Link
from core.sync.events import Outcome, TaskState
from tui.console.state.project_status import ProjectStatus
from tui.console.text.bars import badge, progress_bar
from tui.presentation.gate import frozen
from tui.presentation.lines import BLANK, Line, joined, plain, shorten, spread, width_of
from tui.presentation.plan import signs
from tui.presentation.signs import ENDINGS, HEALTH
from tui.presentation.times import clock, span_of, stopwatch


def liveness(status: ProjectStatus) -> int:
    """The lower, the worse its link."""
    return (Link.DISCONNECTED, Link.STALE, Link.CONNECTING, Link.LIVE).index(status.link)


def freshness(status: ProjectStatus, brief: bool = False) -> Line:
    link, silence = status.link, status.silence
    role = {Link.LIVE: "good", Link.CONNECTING: "dim", Link.STALE: "warning"}.get(link, "alarm")
    # While all is well the words stay the same, so an idle console sends nothing.
    if silence is None or (link is Link.LIVE and silence < 5):
        age = "" if brief or silence is None else ", just now"
    else:
        age = f" {span_of(silence)}" if brief else f", {span_of(silence)} ago"
    return [(link.value, role), (age, "dim")]


def sync_badge(status: ProjectStatus, brief: bool = False) -> Line:
    look, plan = status.state, status.view.plan
    counted = plan and status.current and not (brief or status.running or status.others_run)
    text = f"{look.word.upper()} {plain(signs(plan)) if plan and counted else ''}".rstrip()
    # Green says "all is well" from across a room.
    outranked = look.role == "good" and status.health[HealthState.DEGRADED]
    return badge(text, "dim" if outranked else look.role)


def health_badge(status: ProjectStatus) -> Line:
    if not (status.sees_cluster and status.health):
        return BLANK
    if (state := status.worst_health) is None:
        return [("= healthy", "good")]
    text = f"{HEALTH[state].sign} {status.health[state]} {HEALTH[state].word}"
    return [(f" {text} ", "alarm") if state is HealthState.DEGRADED else (text, HEALTH[state].role)]


def state_row(status: ProjectStatus, width: int) -> Line:
    """Gives up detail, step by step, until it fits. Context, state and freshness always stay."""
    view, revision = status.view, status.view.revision

    def attempt(squeeze: int) -> tuple[Line, Line]:
        name = shorten(view.name or "gitops-tui", (60, 24, 16, 12, 8, 6)[squeeze])
        context = shorten(view.context, (80, 40, 28, 22, 18, 10)[squeeze])
        at = ""
        if revision and squeeze < 5:
            ref = f"{shorten(revision.ref, 20)}@" if revision.ref and squeeze < 3 else ""
            dirty = ("*" if squeeze else " (uncommitted)") * revision.dirty
            at = f"{ref}{revision.commit[:7]}{dirty}" if revision.commit else "no commit"
        where: Line = [("→ ", "dim"), (context, "title")] if context else BLANK
        if view.protected:
            where = [(f" {context} PROTECTED ", "alarm")]
        left = [
            [(name, "title")],
            [(at, "accent")] if at else BLANK,
            where,
            sync_badge(status, brief=squeeze > 3),
            health_badge(status) if squeeze < 5 or status.health[HealthState.DEGRADED] else BLANK,
        ]
        right = [
            [(view.activity, "dim")] if view.activity and squeeze == 0 else BLANK,
            [("bad config", "bad")] if status.config_error else BLANK,
            [("read-only", "warning")] if view.read_only and squeeze < 4 else BLANK,
            freshness(status, brief=squeeze > 1) if view.name else BLANK,
        ]
        gap = " " if squeeze > 2 else "  "
        return [(" ", ""), *joined(left, gap)], [(gap, ""), *joined(right, gap), (" ", "")]

    for squeeze in range(6):
        left, right = attempt(squeeze)
        if width_of(left) + width_of(right) <= width:
            break
    return spread(left, right, width)


def _progress(run: SharedRun, now: float) -> Line:
    who = [(f"by {shorten(run.who, 24)}", "busy")] if run.who else BLANK
    if run.paused:
        return joined([[(f"! Paused before {run.paused}", "title warning")], who])
    done, total = sum(t.done for t in run.steps), sum(t.total for t in run.steps)
    tasks = (task for t in run.steps if t.step == run.current for task in t.tasks)
    waiting = next((task for task in tasks if task.state is TaskState.WAITING), None)
    place = str(run.current) if run.current and run.what != "restart" else run.what.capitalize()
    parts = [
        [(f"~ {place} ", "title busy"), *progress_bar(done, total or 1, 10, "busy")],
        [(stopwatch(now - run.started), "dim")],
        who,
        [(f"{waiting.key.name}: ", ""), (waiting.message, "dim")] if waiting else BLANK,
    ]
    return joined(parts)


def _ending(what: str, outcome: Outcome, commit: str | None) -> Line:
    look = ENDINGS[outcome]
    revision = short_revision(commit or "")
    if outcome is not Outcome.SUCCEEDED:
        text = f"{look.sign} Last {what} {outcome.upper()}"
    elif what == "rollback":
        return [("< ROLLED BACK", "title warning"), (" to ", ""), (revision, "accent")]
    else:
        return [(f"{look.sign} Last {what} succeeded", "good"), (f" {revision}", "accent")]
    return [(text, f"title {look.role}"), (f" {revision}".rstrip(), "accent")]


def _recorded(record: SyncRecord, status: ProjectStatus) -> Line:
    what = f"partial {record.what}" if record.partial else record.what
    commit = status.view.commits.get(record.commit or "")
    succeeded = record.outcome is Outcome.SUCCEEDED
    detail = (commit.subject if commit else "") if succeeded else record.message
    when = f" at {clock(record.finished, status.now)} by {shorten(record.who, 30)}"
    ending = _ending(what, record.outcome, record.commit)
    return [*ending, (when, "dim"), (f"  {detail}".rstrip(), "dim")]


def last_run(status: ProjectStatus) -> Line:
    shown, history = status.shown_run, status.view.history
    if shown and not shown.ending:
        return _progress(shown.run, status.now)
    # A run that was killed, or lost the cluster, is not in the history.
    if shown and shown.ending and shown.ending.outcome is not Outcome.SUCCEEDED:
        started = shown.own.after if shown.own and shown.own.recorded else shown.run.started
        if all(record.started != started for record in history[:1]):
            cause = shown.ending.message.partition("\n")[0]
            ending = _ending(shown.run.what, shown.ending.outcome, shown.run.commit)
            return [*ending, (f"  {cause}", "dim")]
    telling = (r for r in history if r.what != "prune" or r.outcome is not Outcome.SUCCEEDED)
    if record := next(telling, history[0] if history else None):
        return _recorded(record, status)
    return [("· No sync on record", "dim")] if status.view.plan else BLANK


def request_line(status: ProjectStatus) -> Line:
    request, plan = status.view.request, status.view.plan
    if request is None or plan is None or request.declined_by:
        return BLANK
    count = f"({len(request.signers)} of {plan.gate.needed})"
    if status.running:
        return [(f"! Waiting for approval {count}", "title warning")]
    asks = f"! {shorten(request.who, 24)} asks for approval {count}"
    return [(asks, "title warning"), (f"  {status.keys['approve']}", "key"), (" review", "dim")]


def run_row(status: ProjectStatus, banner: str | None, place: str, width: int) -> Line:
    """`place` is the project's among several."""
    right: Line = [(f" {place} ", "dim")] if place else BLANK
    if banner:
        right = [(" ", ""), *banner_in(banner, width // 3), (" ", "")]
    if status.freeze:
        text = shorten(frozen(status.freeze, partial(clock, now=status.now)), width * 2 // 3)
        right = [(" ", ""), (f" {text} ", "alarm")]
    left = [(" ", ""), *(request_line(status) or last_run(status))]
    if len(left) > 3 and width_of(left[:-1]) + width_of(right) > width - 12:
        left.pop()  # a stump of the detail would tell nothing
    return spread(left, right, width)


def banner_in(banner: str, width: int) -> Line:
    """The whole banner, or else its longest part that fits, starting with the one that matters."""
    clauses = re.split(r"[.,;:]\s+", banner.rstrip("."))
    point = next((clause for clause in clauses if "container" in clause), clauses[0])
    choices = (banner, f"{clauses[0]}: {point}", point)
    return [(next((text for text in choices if len(text) <= width), point), "warning")]
