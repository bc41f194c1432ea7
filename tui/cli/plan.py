"""`gitops-tui plan`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping

from core.model.keys import ObjectKey
from core.model.plan import Action, Change, Phase, Plan, Task
from core.workspace import Project, Workspace
from tui.cli import fleet_text, output, plan_text
from tui.cli.session import each_plan, options_of, print_projects_json, with_workspace


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        plans, failed = await each_plan(workspace, options_of(args), Project.explained)
        for together in by_project(workspace, plans):
            for project, plan in together.items():
                print_notices(project, plan)
            if args.output != "json":
                lines = (
                    fleet_text.plan_lines if args.output == "text" else fleet_text.markdown_lines
                )
                output.result(lines(list(together.values())))
        if args.output == "json":
            print_projects_json([_plan_json(plan) for plan in plans.values()], failed)
        return 2 if failed else exit_code(plans.values())

    return with_workspace(args, command)


def by_project(workspace: Workspace, plans: Mapping[Project, Plan]) -> list[dict[Project, Plan]]:
    """Each project's plans for its clusters, in the order in which they would run."""
    found: dict[str, dict[Project, Plan]] = {}
    for project in filter(plans.__contains__, workspace.in_running_order()):
        found.setdefault(project.reader.source.label, {})[project] = plans[project]
    return list(found.values())


def exit_code(plans: Iterable[Plan]) -> int:
    return max((2 if p.counts[Action.UNKNOWN] else int(p.differs) for p in plans), default=0)


def print_notices(project: Project, plan: Plan) -> None:
    other = project.view.other_run
    for notice in (*plan.notices, *([plan_text.progress_notice(other)] if other else ())):
        output.notice(f"notice: {notice}")


def revision_json(plan: Plan) -> dict[str, object]:
    revision = plan.revision
    return {
        "name": plan.project,
        "context": plan.context,
        "revision": revision.commit,
        "ref": revision.ref,
        "uncommitted": revision.dirty,
    }


def key_json(key: ObjectKey) -> dict[str, object]:
    return {"group": key.group, "kind": key.kind, "namespace": key.namespace, "name": key.name}


def surplus_json(task: Task) -> list[dict[str, object]]:
    return [{"path": each.path, "manager": each.manager} for each in task.surplus]


def _plan_json(plan: Plan) -> dict[str, object]:
    return revision_json(plan) | {
        "digest": plan.digest,
        "dangers": list(map(str, plan.dangers)),
        "obstacles": list(map(str, plan.obstacles)),
        "tasks": [_task_json(task) for task in plan.tasks],
    }


def _task_json(task: Task) -> dict[str, object]:
    return {
        "action": task.action,
        "phase": Phase.SYNC if task.phase is Phase.PRUNE else task.phase,
        "wave": task.wave,
        **key_json(task.key),
        "reason": task.reason and str(task.reason),
        "changes": [_change_json(change) for change in task.changes],
        "impact": task.impact,
        "notes": list(map(str, task.notes)),
        "warnings": task.warnings,
        "takes": [key_json(taken.key) for taken in task.takes],
        "surplus": surplus_json(task),
        "renamed_from": task.renamed_from.name if task.renamed_from else None,
    }


def _change_json(change: Change) -> dict[str, object]:
    origin, owner = change.origin, change.owner
    return {
        "path": change.path,
        "live": change.live,
        "desired": change.desired,
        "origin": str(origin) if origin else None,
        "commit": origin.commit if origin else None,
        "manager": owner.manager if owner else None,
        "managed_at": owner.time if owner else None,
    }
