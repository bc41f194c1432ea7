"""One entry of a project's history, written out."""

from __future__ import annotations

from core.model.text import short_revision
from core.records.values import SyncRecord
from core.sync.events import Outcome
from tui.console.state.project_status import ProjectStatus
from tui.presentation.gate import how_it_passed
from tui.presentation.lines import Line, packed, prose, spread, wrap
from tui.presentation.signs import ACTIONS, ENDINGS
from tui.presentation.times import clock, span_of


def record_lines(record: SyncRecord, status: ProjectStatus, width: int, most: int) -> list[Line]:
    """`most` objects are named."""
    revision = f"{f'{record.ref}@' if record.ref else ''}{short_revision(record.commit or '')}"
    what = f"partial {record.what}" if record.partial else record.what
    commit, look = status.view.commits.get(record.commit or ""), ENDINGS[record.outcome]
    left = [(f"#{record.number} ", "dim"), (f"{what} ", "title"), (revision, "accent")]
    lines: list[Line] = [spread(left, [(f" {look.sign} {look.word}", look.role)], width)]
    indent = [("  ", "")]
    if commit:
        lines += wrap([(commit.subject, ""), (f"  {commit.author}", "dim")], width, indent)
    took = span_of(record.finished - record.started)
    lines += prose(
        f"{clock(record.started, status.now)} by {record.who}, in {took}", width, "dim", 2
    )
    details, failed = record.details, record.outcome is not Outcome.SUCCEEDED
    for text in how_it_passed(details):
        lines += prose(text, width, "warning", 2)
    tally = ", ".join(f"{count} {action}" for action, count in record.counts.items() if count)
    if (failed or not (details and details.touched)) and (record.message or tally):
        lines += prose(record.message or tally, width, look.role * failed, 2)
    if details and details.touched:
        named: list[Line] = [
            [
                (f"{ACTIONS[a].sign} ", ACTIONS[a].role),
                (f"{key.kind} ", "dim"),
                (key.name, ""),
            ]
            for a, key in details.touched[:most]
        ]
        if more := len(details.touched[most:]) + (details.unlisted or 0):
            named.append([(f"and {more} more", "dim")])
        lines += [[*indent, *row] for row in packed(named, width - 2)]
    own = status.view.controller
    if not (record.restorable or (own and own.cannot_roll_back)):
        lines += prose(f"not restorable: {why_not_restorable(record)}", width, "warning", 2)
    return lines


def record_row(record: SyncRecord, status: ProjectStatus) -> Line:
    commit, look = status.view.commits.get(record.commit or ""), ENDINGS[record.outcome]
    return [
        (f"{look.sign} {look.word:12}", look.role),
        (f"{record.what:9}", ""),
        (f"{(record.commit or '')[:7]:8}", "accent"),
        (f"{clock(record.started, status.now)} by {record.who}", "dim"),
        (f"  {commit.subject}" if commit else "", ""),
    ]


def why_not_restorable(record: SyncRecord) -> str:
    cut_short = record.outcome in (Outcome.INTERRUPTED, Outcome.ABORTED)
    return "it did not finish" if cut_short else "its files were not committed"
