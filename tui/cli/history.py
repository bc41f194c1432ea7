"""`gitops-tui history`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from core.model.text import short_revision
from core.model.times import format_time
from core.operations.meant import history_of
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.records.values import SyncRecord
from tui.cli import output
from tui.cli.session import (
    each_project,
    name_json,
    open_records,
    print_projects_json,
    with_workspace,
)
from tui.presentation.gate import how_it_passed


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        found, failed = await each_project(workspace, history_of)
        if args.output == "json":
            described: list[dict[str, object]] = [
                {**name_json(workspace, project), "history": list(map(_json, records))}
                for project, records in found.items()
            ]
            print_projects_json(workspace, described, failed)
        else:
            for project, records in found.items():
                output.result(_lines(project, records))
        return 2 if failed else 0

    return with_workspace(args, command, opening=open_records)


def _lines(project: Project, records: tuple[SyncRecord, ...]) -> Iterator[str]:
    yield f"{project.view.name}  > {project.view.context}"
    if not records:
        yield "never synced"
        return
    rows: list[tuple[str, ...]] = [("#", "STARTED", "WHO", "WHAT", "REVISION", "RESULT")]
    for each in records:
        revision = short_revision(each.commit or "none") + (
            "" if each.restorable else " (not restorable)"
        )
        what = f"partial {each.what}" if each.partial else each.what
        result = "; ".join((f"{each.outcome}: {each.message}", *how_it_passed(each.details)))
        rows.append((str(each.number), format_time(each.started), each.who, what, revision, result))
    yield from output.table(rows)


def _json(record: SyncRecord) -> dict[str, object]:
    return {
        "number": record.number,
        "what": record.what,
        "who": record.who,
        "started": format_time(record.started),
        "finished": format_time(record.finished),
        "result": record.outcome,
        "message": record.message,
        "revision": record.commit,
        "ref": record.ref,
        "restorable": record.restorable,
        "partial": record.partial,
        "counts": dict(record.counts),
        "signers": record.details.signers if record.details else (),
        "break_glass": record.details and record.details.break_glass,
    }
