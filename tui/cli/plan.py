"""`gitops-tui plan`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping

from core.approval.values import Freeze
from core.model.times import format_time
from core.operations.workspace import Project, Workspace
from core.plan.values import Action, Plan
from tui.cli import fleet_text, output, plan_text
from tui.cli.parser import selection_of
from tui.cli.session import each_plan, options_of, print_projects_json, with_workspace
from tui.cli.task_json import task_json


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        plans, failed = await each_plan(workspace, options_of(args), Project.explained)
        for together in by_project(workspace, plans):
            print_notices(together)
            if args.output != "json":
                lines = (
                    fleet_text.plan_lines if args.output == "text" else fleet_text.markdown_lines
                )
                output.result(lines(list(together.values())))
        if args.output == "json":
            print_projects_json([plan_json(plan) for plan in plans.values()], failed)
        if args.out and not failed:
            from core.approval.saved_plan import save_plan

            labelled = [(project.reader.source.label, plan) for project, plan in plans.items()]
            save_plan(args.out, selection_of(args), labelled)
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


def print_notices(plans: Mapping[Project, Plan]) -> None:
    """Of one project. Each comes once, with its clusters unless it holds for all."""
    contexts: dict[str, list[str]] = {}
    for project, plan in plans.items():
        other = project.view.other_run
        for notice in (*plan.notices, *([plan_text.progress_notice(other)] if other else ())):
            contexts.setdefault(str(notice), []).append(plan.context)
    for text, names in contexts.items():
        where = f"on {', '.join(names)}: " if len(names) < len(plans) else ""
        output.notice(f"notice: {where}{text}")


def revision_json(plan: Plan) -> dict[str, object]:
    revision = plan.revision
    return {
        "name": plan.project,
        "context": plan.context,
        "revision": revision.commit,
        "ref": revision.ref,
        "uncommitted": revision.dirty,
        "approvals": {"needed": plan.gate.needed, "signers": plan.gate.signers},
        "freeze": plan.gate.freeze and _freeze_json(plan.gate.freeze),
    }


def _freeze_json(freeze: Freeze) -> dict[str, object]:
    until = format_time(freeze.until) if freeze.until else None
    return {"reason": freeze.reason, "until": until, "who": freeze.who or None}


def plan_json(plan: Plan) -> dict[str, object]:
    return revision_json(plan) | {
        "digest": plan.digest,
        "dangers": list(map(str, plan.dangers)),
        "obstacles": list(map(str, plan.obstacles)),
        "tasks": [task_json(task) for task in plan.tasks],
    }
