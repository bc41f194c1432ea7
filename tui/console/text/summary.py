"""The project as a whole: its errors, its notices, and what to do next."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from core.controllers.values import Controlled
from core.health.values import HealthState
from core.model.errors import ClusterError, GitopsError, InputError, Problem
from core.model.text import counted
from core.plan.reasons import Cause
from core.plan.values import Action, Plan
from core.session.values import Link
from tui.console.state.project_status import ProjectStatus
from tui.presentation.lines import BLANK, Line, prose, wrap
from tui.presentation.plan import Remark, counts, in_console, rolled_back
from tui.presentation.signs import HEALTH
from tui.presentation.times import clock

_MOST_PROBLEMS = 100


def _problem(problem: Problem, width: int) -> list[Line]:
    lines: list[Line] = []
    if problem.file:
        place = f"{problem.file}:{problem.line}" if problem.line else problem.file
        lines += prose(place, width, "accent")
    lines += prose(problem.message, width)
    for number, text in problem.excerpt:
        here = number == problem.line
        lead = [(f"{'>' if here else ' '}{number:4} │ ", "bad" if here else "dim")]
        lines += wrap([(text, "title" if here else "dim")], width, lead)
    return [*lines, BLANK]


def error_lines(error: GitopsError, width: int) -> list[Line]:
    problems = error.problems if isinstance(error, InputError) else (Problem(str(error)),)
    lines = [line for problem in problems[:_MOST_PROBLEMS] for line in _problem(problem, width)]
    if len(problems) > _MOST_PROBLEMS:
        lines.append([(f"and {len(problems) - _MOST_PROBLEMS} more", "dim")])
    return lines


def remark_lines(remarks: Iterable[Remark], width: int, indent: int = 0) -> list[Line]:
    return [
        line
        for sign, text, role in remarks
        for n, part in enumerate(text.split("\n"))
        for line in wrap([(part, role)], width, [(f"{'' if n else sign:>{indent + 1}} ", role)])
    ]


def bullets(texts: Iterable[str], width: int, role: str = "", sign: str = "-") -> list[Line]:
    return remark_lines((Remark(sign, text, role) for text in texts), width)


def config_trouble(error: GitopsError, has_a_good_one: bool, width: int) -> list[Line]:
    if isinstance(error, ClusterError):
        return prose("! Not every project can be listed.", width, "bad") + error_lines(error, width)
    going_on = " The last good one is still in use." * has_a_good_one
    return prose(f"! The config cannot be used.{going_on}", width, "bad") + error_lines(
        error, width
    )


def controller_errors(status: ProjectStatus) -> list[str]:
    own = status.view.controller
    return [f"! {own.tool_name} reports {each}" for each in own.errors] if own else []


def _without_git(status: ProjectStatus, own: Controlled, width: int) -> list[Line]:
    errors = (line for text in controller_errors(status) for line in prose(text, width, "bad"))
    said = f"These are the objects of {own}. They are not compared with Git: {status.view.error}"
    return [*errors, *prose(said, width, "dim" if own.tool == "helm" else "warning"), BLANK]


def trouble(status: ProjectStatus, width: int) -> list[Line]:
    """Why what is shown may not be current. Empty when it is."""
    view = status.view
    if view.controller and view.on_record and status.lacks_git and status.sees_cluster:
        return _without_git(status, view.controller, width)
    lines: list[Line] = []
    if status.config_error:
        lines += config_trouble(status.config_error, view.plan is not None, width)
    if view.error and str(view.error) != str(status.config_error):
        if isinstance(view.error, InputError):
            title = f"! {counted(len(view.error.problems), 'problem')} to mend before a sync"
        else:
            title = (
                "! No connection" if status.link is Link.DISCONNECTED else "! Cannot make a plan"
            )
        lines += [*prose(title, width, "bad"), *error_lines(view.error, width)]
    if lines:
        retry = f"Retrying by itself; {status.keys['refresh']} tries now."
        lines += [*prose(retry, width, "dim"), BLANK]
    if view.on_record and status.sees_cluster:
        lines += [*prose("The objects are those of the cluster's inventory.", width, "dim"), BLANK]
    elif view.plan and status.sees_cluster and not status.current:
        lines += [*prose("Health is live. The diff is to the last build:", width, "warning"), BLANK]
    elif view.plan and not status.current:
        lines += [*prose("Last known state, which may be out of date:", width, "warning"), BLANK]
    return lines


def _next_step(status: ProjectStatus) -> str:
    plan, keys = status.view.plan, status.keys
    assert plan is not None
    if not plan.tasks:
        return (
            "No manifests were found here. Add some, or name their folder: gitops-tui path/to/app."
            " To look around first: gitops-tui demo"
        )
    if status.sees_cluster and status.health[HealthState.DEGRADED]:
        return f"{keys['unhealthy']} goes to the next unhealthy object, and shows the cause."
    if plan.counts[Action.UNKNOWN]:
        return "Some objects cannot be read. Each one marked ? says why."
    if plan.differs:
        sync = "" if status.view.read_only else f" {keys['sync']} syncs, after you approve."
        return f"{keys['next']} goes to the next change.{sync}"
    if not status.current:
        return ""
    return (
        "The cluster matches Git. New commits and live edits show up here by themselves."
        f" {keys['unchanged']} lists every object."
    )


def summary(status: ProjectStatus, width: int) -> list[Line]:
    view, plan = status.view, status.view.plan
    if plan is None:
        if view.error or status.config_error:
            return []
        return prose(f"{view.activity or 'Reading Git and the cluster'}…", width, "dim")
    health = ", ".join(f"{status.health[s]} {HEALTH[s].word}" for s in HEALTH if status.health[s])
    own = view.controller
    table: dict[str, Line] = {
        "Project": [(view.name, "title")],
        "Revision": [(str(plan.revision), "")],
        "Context": [(view.context, ""), (" (protected)" * view.protected, "bad")],
        "By": [(str(own), ""), (", suspended" * own.is_suspended, "warning")] if own else BLANK,
        "Plan": counts(plan) or [("no change", "")],
        "Health": [(health, "")] if health else BLANK,
        "Read-only": [(view.read_only, "")] if view.read_only else BLANK,
    }
    lines = [
        line
        for label, value in table.items()
        if value
        for line in wrap(value, width, [(f"{label:10}", "dim")])
    ]
    return [
        *lines,
        *plan_warnings(plan, status.now, width),
        BLANK,
        *prose(_next_step(status), width),
    ]


def plan_warnings(plan: Plan, now: float, width: int) -> list[Line]:
    # A controller is in nobody's way here, where a sync goes through it.
    obstacles = (e for e in plan.obstacles if not (plan.controller and e.cause is Cause.CONTROLLED))
    grave = [*map(in_console, (*obstacles, *plan.dangers))]
    if plan.rolled_back:
        grave.insert(0, rolled_back(plan.rolled_back, partial(clock, now=now)))
    lines = bullets(grave, width, "bad", "!")
    lines += bullets(map(in_console, plan.notices), width, "warning", "!")
    return [BLANK, *lines] if lines else []
