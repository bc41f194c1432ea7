"""`gitops-tui plan`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Mapping

from core.approval.values import Freeze
from core.model.times import format_time
from core.operations.project import Project
from core.operations.saved_plans import save
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.reasons import Cause, Reason
from core.plan.values import Action, Plan
from tui.cli import fleet_text, output, plan_text
from tui.cli.session import each_plan, options_of, print_projects_json, with_workspace
from tui.cli.task_json import highlights_json, task_json


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        plans, failed = await each_plan(workspace, options_of(args), Sync.explained)
        for together in workspace.by_project(plans):
            print_notices(together)
            if args.output != "json":
                lines = (
                    fleet_text.plan_lines if args.output == "text" else fleet_text.markdown_lines
                )
                output.result(lines(list(together.values()), unfold=args.unfold))
        if args.output == "json":
            print_projects_json(workspace, [plan_json(plan) for plan in plans.values()], failed)
        if args.out and not failed:
            save(args.out, workspace, plans)
        return 2 if failed else exit_code(plans.values())

    return with_workspace(args, command)


def exit_code(plans: Iterable[Plan]) -> int:
    return max((2 if p.counts[Action.UNKNOWN] else int(p.differs) for p in plans), default=0)


def print_notices(plans: Mapping[Project, Plan]) -> None:
    """Of one project. Each comes once, with its clusters unless it holds for all."""
    contexts: dict[str, list[str]] = {}
    for project, plan in plans.items():
        other = project.view.other_run
        for notice in (*plan.notices, *([plan_text.progress_notice(other)] if other else ())):
            if isinstance(notice, Reason) and notice.cause is Cause.LEFT_GIT:  # each plan has it
                output.notice_once(f"notice: on {plan.context}, {notice}")
            else:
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
        "highlights": highlights_json(plan.highlights),
        "tasks": [task_json(task) for task in plan.tasks],
    }
