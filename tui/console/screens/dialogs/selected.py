"""Approval of one sync of several projects, stage by stage."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from core.model.structs import replace
from core.model.text import counted
from core.operations.operation import Approval, Requirements
from core.operations.project import Project
from core.operations.rollout.selected import SelectedSync
from core.operations.workspace import Workspace
from core.plan.values import DELETING, Action, Options, Plan, Topic
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.state.project import ProjectState
from tui.console.text.bars import rule
from tui.console.text.highlight_lines import UNFOLD, can_unfold, highlight_lines
from tui.console.text.plan_lines import plan_lines, warning_lines
from tui.presentation.highlights import of_several
from tui.presentation.lines import BLANK, Line, joined, labelled, prose, wrap
from tui.presentation.plan import amount, counts


class SelectedDialog(Confirm[SelectedSync]):
    waiting = "Making a fresh plan of each"

    def __init__(
        self,
        workspace: Workspace,
        targets: Sequence[ProjectState],
        options: Options,
        begin: Callable[[SelectedSync, Approval], None],
    ) -> None:
        self.verb = "prune" if options.prune_only else "sync"
        super().__init__(f"{self.verb.capitalize()} {counted(len(targets), 'project')}", targets[0])
        self._workspace, self._projects = workspace, [each.project for each in targets]
        self.options, self._begin = options, begin
        self._unfold = self._can_unfold = False

    async def look(self) -> SelectedSync:
        found = await SelectedSync.prepare(self._workspace, self._projects, self.options)
        self._can_unfold = await asyncio.to_thread(any, map(can_unfold, found.shown.values()))
        return found

    def head(self, width: int) -> list[Line]:
        views = {project.view.context: project.view for project in self._projects}
        contexts = (
            [(name, "title"), *[(" ", ""), (" PROTECTED ", "alarm")] * view.protected]
            for name, view in views.items()
        )
        lines = labelled("Context", joined(contexts, ", "), width)[:2]
        if found := self.found:
            plans = [sync.plan for sync in found.operations]
            sums = {a: sum(plan.counts[a] for plan in plans) for a in Action}
            work = (amount(a, n) for a, n in sums.items() if n and a is not Action.UNCHANGED)
            among = [(f" in {counted(len(plans), 'project')}", "")]
            lines += labelled("Plan", [*(joined(work, ", ") or [("no change", "")]), *among], width)
            if found.left_out:
                lines += labelled(
                    "Left out", [(counted(len(found.left_out), "project"), "bad")], width
                )
        return lines

    def _title(self, project: Project) -> str:
        return self._workspace.title(project)

    def describe(self, found: SelectedSync, width: int) -> list[Line]:
        """What will not run and what deletes come first, since the rest may be long."""
        lines: list[Line] = []
        for project, why in found.left_out.items():
            lead = [(f"! {self._title(project)} ", "bad"), ("is left out: ", "")]
            lines += wrap([*lead, (why.partition("\n")[0], "")], width, hang=[("  ", "")])[:3]
        for sync in found.operations:
            if gone := [str(task.key) for task in sync.plan.tasks if task.action in DELETING]:
                lead = [(f"- {self._title(sync.project)} deletes ", "bad")]
                lines += wrap([*lead, (", ".join(gone), "")], width, hang=[("  ", "")])[:3]
        named = [(self._title(s.project), plan.highlights) for s, plan in found.shown.items()]
        rest = [each for each in of_several(named) if each.topic is not Topic.DELETE]
        lines += highlight_lines(rest, (), width, None if self._unfold else f'"{UNFOLD}"')
        lines += [BLANK] * bool(lines)
        stages, running = found.stages(), {sync.project: sync for sync in found.operations}
        for number, projects in enumerate(stages, 1):
            lines += [[(f"Stage {number}", "title accent")]] * (len(stages) > 1)
            for sync in (running[project] for project in projects if project in running):
                lines.append(rule(self._heading(sync.project, sync.plan), width))
                lines += warning_lines(sync.plan, sync.overtakes(), self.status.now, width)
                lines += [
                    *plan_lines(sync.plan, (), width, unfold=self._unfold),
                    BLANK,
                ]
            if idle := [self._title(p) for p in projects if p not in running | found.left_out]:
                lines += [*prose(f"= Nothing to do in {', '.join(idle)}", width, "dim"), BLANK]
        return lines[:-1]

    def _heading(self, project: Project, plan: Plan) -> Line:
        return [(self._title(project), "title"), (f" {plan.revision}  ", "accent"), *counts(plan)]

    def needs(self, found: SelectedSync) -> Requirements:
        return found.requirements()

    def obstacle(self, found: SelectedSync) -> str | None:
        return None if found.operations else f"Nothing to {self.verb}."

    def outdated(self, found: SelectedSync) -> str | None:
        return found.outdated()

    def choices(self, found: SelectedSync) -> list[Choice]:
        prunes = any(sync.plan.counts[Action.PRUNE] for sync in found.syncs.values())
        offered = not self.options.prune_only and (prunes or not self.options.prune)
        unfold = [Choice(UNFOLD, self._unfold, self._flip_unfold)] * self._can_unfold
        return [Choice("prune", self.options.prune, self._flip_prune)] * offered + unfold

    def _flip_unfold(self) -> None:
        self._unfold = not self._unfold
        self.look_again()

    def _flip_prune(self) -> None:
        self.options = replace(self.options, prune=not self.options.prune)
        self.look_again()

    def start(self, found: SelectedSync, approval: Approval) -> None:
        self._begin(found, approval)
