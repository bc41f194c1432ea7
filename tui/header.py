"""The header: which project and cluster, and how they stand."""

from __future__ import annotations

import re

from core.model.health import HealthState
from core.model.view import Link
from tui.presentation.plan import signs
from tui.presentation.signs import HEALTH
from tui.presentation.times import span_of
from tui.project_status import ProjectStatus
from tui.widgets.lines import BLANK, Line, joined, shorten, spread, under, width_of


def freshness(status: ProjectStatus, brief: bool = False) -> Line:
    link, silence = status.link, status.silence
    role = {Link.LIVE: "good", Link.CONNECTING: "dim", Link.STALE: "warning"}.get(link, "alarm")
    # While all is well the words stay the same, so an idle console sends nothing.
    if silence is None or (link is Link.LIVE and silence < 5):
        age = "" if brief or silence is None else ", just now"
    else:
        age = f" {span_of(silence)}" if brief else f", {span_of(silence)} ago"
    return [(link.value, role), (age, "dim")]


def state_line(status: ProjectStatus) -> Line:
    look, plan = status.state, status.view.plan
    detail = signs(plan) if plan and status.current else BLANK
    if (run := status.running or status.others_run) and look.role == "busy":
        detail = [(str(run.current), "")] if run.current and run.what != "restart" else BLANK
    return joined([[(look.word.upper(), f"title {look.role}")], detail], " ")


def ailing(status: ProjectStatus) -> Line:
    for state in (HealthState.DEGRADED, HealthState.PROGRESSING):
        if status.current and status.health[state]:
            return [(f"{status.health[state]} {HEALTH[state].word}", HEALTH[state].role)]
    return BLANK


def header(status: ProjectStatus, width: int) -> Line:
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
        other = status.others_run
        left = [
            [(name, "title")],
            [(at, "accent")] if at else BLANK,
            where,
            state_line(status),
            [(f"by {shorten(other.who, 24)}", "busy")] if other and squeeze < 3 else BLANK,
            ailing(status)
            if squeeze < (4 if status.health[HealthState.DEGRADED] else 2)
            else BLANK,
        ]
        right = [
            [(view.activity, "dim")] if view.activity and squeeze == 0 else BLANK,
            [("bad config", "bad")] if status.config_error else BLANK,
            [("read-only", "warning")] if view.read_only and squeeze < 2 else BLANK,
            freshness(status, brief=squeeze > 1) if view.name else BLANK,
        ]
        return [(" ", ""), *joined(left)], [("  ", ""), *joined(right), (" ", "")]

    for squeeze in range(6):
        left, right = attempt(squeeze)
        if width_of(left) + width_of(right) <= width:
            break
    return under(spread(left, right, width), "bar")


def banner_line(banner: str, width: int) -> Line:
    """The whole banner, or else its longest part that fits, starting with the one that matters."""
    clauses = re.split(r"[.,;:]\s+", banner.rstrip("."))
    point = next((clause for clause in clauses if "container" in clause), clauses[0])
    choices = (banner, f"{clauses[0]}: {point}", point)
    return [(next((text for text in choices if len(text) <= width), point), "warning")]
