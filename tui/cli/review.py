"""Shows the plans of a sync, gets their approval, and hands them to the rollout."""

from __future__ import annotations

from argparse import Namespace

from core.approval.grant import require_approved_digests
from core.approval.requirements import refusals, require_runnable
from core.model.errors import Refused
from core.model.structs import replace
from core.model.text import some_of
from core.operations.workspace import Plans, Project, Proposal, Ready, Rollout, Workspace
from core.plan.values import Action, Plan
from tui.cli import fleet_text, output
from tui.cli.approval import Questions, approve, flags_of
from tui.cli.plan import by_project, print_notices
from tui.cli.session import has_terminal, outcomes_of


def is_dry_run(args: Namespace, project: Project) -> bool:
    return bool(args.dry_run) or project.reader.project.dry_run_strategy != "none"


class Review:
    def __init__(self, args: Namespace, workspace: Workspace, rollout: Rollout) -> None:
        self.code = 0
        self._args, self._workspace, self._rollout = args, workspace, rollout

    async def admit(self, plans: Plans) -> None:
        ready: dict[Project, Ready] = {}
        try:
            proposals, failed = await outcomes_of(self._workspace, plans)
            self.code = max(self.code, 2 if failed else 0)
            await self._show(proposals)
            ready = await self._approve(proposals)
        finally:
            for project in plans:
                if project in ready:
                    self._rollout.admit(project, ready[project])
                else:
                    self._rollout.leave_out(project)

    async def _show(self, proposals: dict[Project, Proposal]) -> None:
        args = self._args
        plans = {project: proposal.plan for project, proposal in proposals.items()}
        for together in by_project(self._workspace, plans):
            print_notices(together)
            shown = []
            for project in together:
                shown.append(await project.explained(proposals[project]))
            dry_run = is_dry_run(args, project)
            output.result(fleet_text.plan_lines(shown, verdicts=dry_run))
            if dry_run:
                self.code = max(self.code, _dry_run_code(project, shown))

    async def _approve(self, proposals: dict[Project, Proposal]) -> dict[Project, Ready]:
        args, workspace = self._args, self._workspace
        runnable = {p: proposal for p, proposal in proposals.items() if not is_dry_run(args, p)}
        plans = [proposal.plan for proposal in runnable.values()]
        # A plan with nothing to do is shown with no digest, and needs none beside the others'.
        all_found = set(args.approve) <= {plan.digest for plan in plans}
        require_approved_digests(args.approve, (p for p in plans if p.has_work or not all_found))
        questions = None
        if sum(plan.has_work for plan in plans) > 1 and workspace.is_rollout:
            contexts = list(dict.fromkeys(plan.context for plan in plans if plan.has_work))
            questions = Questions(
                f"{args.command.capitalize()} all the above", some_of(contexts, 8)
            )
        ready = {
            project: Ready(proposal)
            for project, proposal in proposals.items()
            if project not in runnable and proposal.plan.in_sync
        }
        waited = False
        for project in filter(runnable.__contains__, workspace.in_running_order()):
            try:
                ready[project] = await self._ready(project, proposals, questions)
            except Refused as refusal:
                output.failure(
                    refusal, workspace.title(project) if len(workspace.projects) > 1 else None
                )
                self.code = max(self.code, 1)
            approval = ready[project].approval if project in ready else None
            waited |= approval.asked if approval else has_terminal()
        if waited:  # another project's prompt may have stood for an hour
            self._rollout.run_options = replace(self._rollout.run_options, plan_again=True)
        return ready

    async def _ready(
        self, project: Project, proposals: dict[Project, Proposal], questions: Questions | None
    ) -> Ready:
        args, proposal, flags = self._args, proposals[project], flags_of(self._args)
        plan = proposal.plan
        project.reader.require_own_inventory()
        unattended = args.yes and not project.requirements(plan, flags).asks
        first = (proposals[other].plan for other in project.dependencies if other in proposals)
        if unattended and refusals(plan) and any(each.has_work for each in first):
            return Ready(proposal, None, flags)  # they may mend it: an operator makes its CRDs
        require_runnable(refusals(plan))
        named = plan.digest in flags.digests
        if not (plan.has_work or args.yes or named):
            return Ready(proposal)
        approval = await approve(
            args, project, plan, f"{plan.what.capitalize()} {plan.project}", questions
        )
        return Ready(proposal, approval, flags if unattended else None)


def _dry_run_code(project: Project, plans: list[Plan]) -> int:
    strategy = project.reader.project.dry_run_strategy
    cause = "" if strategy == "none" else f" (dry_run_strategy is {strategy})"
    output.result(f"Dry run{cause}: nothing was changed")
    return int(any(plan.counts[Action.BLOCKED] or plan.counts[Action.UNKNOWN] for plan in plans))
