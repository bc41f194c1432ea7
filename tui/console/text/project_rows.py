"""Projects side by side: how bad each one's state is, its row at home, and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from core.health.values import HealthState
from core.model.text import counted, short_revision
from core.session.values import Link
from core.sync.events import Outcome
from tui.console.state.project_status import ProjectStatus
from tui.console.text import header
from tui.console.text.bars import badge
from tui.console.text.summary import controller_errors
from tui.presentation.gate import frozen
from tui.presentation.lines import BLANK, Line, joined, plain, shorten, spread, width_of
from tui.presentation.plan import signs
from tui.presentation.signs import ENDINGS, HEALTH, Look
from tui.presentation.times import age, clock

_UNREACHABLE = Look("?", "unreachable", "bad")
_FAILED = Look("!", "failed", "bad")
_REPORTED = Look("!", "error", "bad")
_REQUESTED = Look("!", "to approve", "warning")
# Of the words that `troubles` can give. Any other is that of a run under way.
_WORST_FIRST = (
    *("degraded", "error", "unreachable", "failed", "to approve", "paused", "waiting", "unknown"),
    *("", "out of sync", "missing", "progressing", "empty", "loading", "uncompared", "in sync"),
)


def rank_of(look: Look) -> int:
    return _WORST_FIRST.index(look.word if look.word in _WORST_FIRST else "")


def _sync_look(status: ProjectStatus) -> Look:
    return _UNREACHABLE if status.link is Link.DISCONNECTED else status.state


def _is_requested(status: ProjectStatus) -> bool:
    request = status.view.request
    return bool(request and not request.declined_by and not status.running)


def _last_failed(status: ProjectStatus) -> bool:
    shown, history = status.shown_run, status.view.history
    outcome = shown.ending and shown.ending.outcome if shown else history and history[0].outcome
    return outcome in (Outcome.FAILED, Outcome.INTERRUPTED)


def _ill_health(status: ProjectStatus) -> HealthState | None:
    """That an object has yet to be created is no second trouble."""
    health, plan = status.worst_health, status.view.plan
    return None if health is HealthState.MISSING and plan and plan.differs else health


def troubles(status: ProjectStatus) -> list[Look]:
    """Its sync state, and whatever else is wrong with it. The worst comes first."""
    looks = {_sync_look(status).word: _sync_look(status)}
    if health := _ill_health(status):
        looks.setdefault(HEALTH[health].word, HEALTH[health])
    if status.view.controller and status.view.controller.errors:
        looks.setdefault(_REPORTED.word, _REPORTED)
    more = [_FAILED] * _last_failed(status) + [_REQUESTED] * _is_requested(status)
    return sorted([*looks.values(), *more], key=rank_of)


def worst_look(status: ProjectStatus) -> Look:
    return troubles(status)[0]


def totals(troubles_of_each: Sequence[list[Look]], freezes: int, width: int) -> Line:
    """A project is counted under each of its troubles, and as in sync only if it has none."""
    tally = Counter(
        look
        for looks in troubles_of_each
        for look in looks
        if look.role != "good" or len(looks) == 1
    )

    def written(with_signs: bool, with_good: bool) -> Line:
        parts: list[Line] = []
        for look in sorted(tally, key=rank_of):
            text = f"{look.sign} " * with_signs + f"{tally[look]} {look.word}"
            if look.word == "degraded":
                parts.append([(f" {text} ", "alarm")])
            elif with_good or look.role != "good":
                parts.append([(text, look.role)])
        return joined([*parts, [(f"{freezes} frozen", "warning")] * bool(freezes)])

    forms = written(True, True), written(False, True), written(False, False)
    return next((form for form in forms if width_of(form) <= width), forms[-1])


def overall(troubles_of_each: Sequence[list[Look]], *, are_all: bool) -> Line:
    """One badge. It is green only when there is no other project, and each is known to be well."""
    looks = [each[0] for each in troubles_of_each]
    worst = min(looks, key=rank_of)
    if count := sum(look.role in ("bad", "warning", "changed") for look in looks):
        return badge(f"{count} OF {len(looks)} NEED{'S' * (count == 1)} A LOOK", worst.role)
    if not are_all:
        return badge("UNKNOWN", "warning")
    return badge("ALL IN SYNC" if worst.role == "good" else worst.word.upper(), worst.role)


def _sync(status: ProjectStatus) -> Line:
    look = _sync_look(status)
    outranked = look.role == "good" and status.worst_health is HealthState.DEGRADED
    return [(f"{look.sign} {look.word}", "dim" if outranked else look.role)]


def _changes(status: ProjectStatus) -> Line:
    plan = status.view.plan
    if shown := status.live_run:
        steps = shown.run.steps
        return [(f"{sum(s.done for s in steps)}/{sum(s.total for s in steps)}", "busy")]
    return signs(plan) if plan and status.current else BLANK


def _health(status: ProjectStatus) -> Line:
    if not (status.sees_cluster and status.health):
        return BLANK
    if (state := status.worst_health) is None:
        return [("= healthy", "good")]
    return [(f"{HEALTH[state].sign} {HEALTH[state].word}", HEALTH[state].role)]


def _revision(status: ProjectStatus) -> Line:
    on_record = status.view.on_record
    revision = status.view.revision or (on_record.revision if on_record else None)
    if revision is None or revision.commit is None:
        return BLANK
    return [(short_revision(revision.commit) + "*" * revision.dirty, "accent")]


def _last_run(status: ProjectStatus) -> Line:
    shown, history = status.shown_run, status.view.history
    if shown and not shown.ending:
        return [(f"> {shown.run.current or shown.run.what}", "busy")]
    if status.turn:
        return [(status.turn, "warning" if status.turn_note else "busy")]
    if shown and shown.ending:
        what, outcome, ended = shown.run.what, shown.ending.outcome, shown.ended
    elif history:
        what, outcome, ended = history[0].what, history[0].outcome, history[0].finished
    else:
        return [("never", "dim")] if status.listed else BLANK
    # Seconds would redraw an idle screen.
    since = "" if ended is None else "<2m" if status.now - ended < 120 else age(status.now - ended)
    if outcome is not Outcome.SUCCEEDED:
        return [(f"! {outcome}", ENDINGS[outcome].role), (f" {since}", "dim")]
    return [("< rollback", "warning") if what == "rollback" else (what, ""), (f" {since}", "dim")]


def _notes(status: ProjectStatus) -> Line:
    asked = [(f"{status.keys['approve']} approve", "title warning")] * _is_requested(status)
    own = status.view.controller
    suspended = [("suspended", "warning")] * bool(own and own.is_suspended)
    return joined([asked, [("frozen", "warning")] * bool(status.freeze), suspended], " ")


def _deployer(status: ProjectStatus) -> Line:
    return [(own.tool_name, "dim")] if (own := status.view.controller) else BLANK


def _images(status: ProjectStatus) -> Line:
    return [(" ".join(image.rpartition("/")[2] for image in status.view.images), "dim")]


def fitted_cell(title: str, cell: Line, width: int) -> Line:
    if width_of(cell) <= width or title not in ("Project", "Context", "Images"):
        return cell
    ((text, role),) = cell
    if title == "Images":  # a part of a tag would read as another version
        first, *others = text.split()
        more = f" +{len(others)}" * bool(others)
        text = first + more if len(first + more) <= width else first.rpartition(":")[2] + more
    return [(shorten(text, width), role)]  # names tend to differ at their ends


class Column(NamedTuple):
    title: str
    cell: Callable[[ProjectStatus], Line]
    narrowest: int
    widest: int


# The later ones give way first. The table shows them in the order of `_PLACES`.
COLUMNS = (
    Column("Project", lambda status: [(status.view.name, "title")], 22, 40),
    Column("Sync", _sync, 13, 14),
    Column("Health", _health, 11, 14),
    Column("Context", lambda status: [(status.view.context, "")], 12, 24),
    Column("Waits", _notes, 10, 17),
    Column("Last run", _last_run, 11, 18),
    Column("By", _deployer, 7, 7),
    Column("Revision", _revision, 9, 9),
    Column("Images", _images, 8, 200),
    Column("Plan", _changes, 9, 16),
)
_PLACES = (
    "Project",
    "Context",
    "By",
    "Sync",
    "Plan",
    "Health",
    "Revision",
    "Last run",
    "Waits",
    "Images",
)
_IMAGES_BEFORE_PLAN = 12
_SIZED_TO_FIT = ("Project", "Context", "Waits")  # the others hold still while states change
Row = dict[str, Line]


def cells_of(status: ProjectStatus) -> Row:
    return {column.title: column.cell(status) for column in COLUMNS}


def fitted_columns(needs: dict[str, int], width: int) -> list[tuple[str, int]]:
    """As many as fit. `needs` has the widest cell of each, and leaves out the empty columns."""
    widths: dict[str, int] = {}
    for column in COLUMNS:
        least = column.narrowest
        if column.title in _SIZED_TO_FIT:
            least = min(least, max(needs.get(column.title, 0), len(column.title)) + 1)
        # The plan's counts get no room that the images need.
        spare = width - _IMAGES_BEFORE_PLAN * (column.title == "Plan" and "Images" in widths)
        if column.title in needs and least < spare:
            widths[column.title] = least
            width -= least + 1
    for column in (column for column in COLUMNS if column.title in widths):
        wanted = min(needs[column.title] + 1, column.widest)
        more = max(0, min(width, wanted - widths[column.title]))
        widths[column.title] += more
        width -= more
    titles = [title for title in _PLACES if title in widths]
    return [(title, widths[title] + width * (title == titles[-1])) for title in titles]


def details(status: ProjectStatus, width: int) -> list[Line]:
    """What a row has no room for, the most urgent first."""
    view = status.view
    name = [(view.name, "title"), (f"  {view.revision}" if view.revision else "", "accent")]
    name += [("  → ", "dim"), (view.context, ""), (" PROTECTED" * view.protected, "bad")]
    lines: list[Line] = [spread(name, [(" ", ""), *header.sync_badge(status)], width)]
    lines += ([(text, "bad")] for text in controller_errors(status)[:1])
    sign, role = status.state[::2] if view.controller and status.lacks_git else ("!", "bad")
    lines += [[(f"{sign} {cause}", role)] for cause in str(view.error or "").splitlines()[:1]]
    lines += [[(status.turn_note, "warning")]] * bool(status.turn_note)
    if _ill_health(status):
        ailing = sorted(
            status.unsettled, key=lambda key: (view.health[key].state != status.worst_health, key)
        )
        health, look = view.health[ailing[0]], HEALTH[view.health[ailing[0]].state]
        more = f" and {len(ailing) - 1} more" if ailing[1:] else ""
        what = f"{look.sign} {ailing[0].kind} {ailing[0].name}{more}"
        lines.append([(what, look.role), (f": {health.message or look.word}", "")])
    if status.freeze:
        lines.append([(frozen(status.freeze, partial(clock, now=status.now)), "warning")])
    lines += filter(None, [header.request_line(status) or header.last_run(status)])
    if view.images:
        label = f"{counted(len(view.images), 'image')}: "
        lines.append([(label, "dim"), (shorten(plain(_images(status)), 400), "")])
    return lines
