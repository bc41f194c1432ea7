"""Approval of a sync, a prune or a rollback."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct

from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.model.text import counted
from core.operations.operation import Approval, Operation, Requirements
from core.operations.sync import Sync
from core.plan.reasons import Reason, Switch
from core.plan.values import APPLYING, Action, Options, Plan, Task
from core.source.values import Commit
from core.sync.run_options import RunOptions
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.state.project import ProjectState
from tui.console.text.plan_lines import plan_lines
from tui.presentation.gate import frozen, signed
from tui.presentation.lines import Line, labelled, prose
from tui.presentation.plan import counts, rolled_back
from tui.presentation.times import clock

_WRITES = {*APPLYING, Action.PRUNE, Action.HOOK}
_HOOK_PATIENCE = 1.0


class Scope(Struct, frozen=True):
    """What the list of objects has selected, and what its filter lets through."""

    only: tuple[ObjectKey, ...] = ()
    is_listed: Callable[[Task], bool] | None = None


class Review(Struct, frozen=True, eq=False):
    sync: Sync
    commits: tuple[Commit, ...]
    targets: list[Task]
    hidden: int  # targets that the list's filter hides
    shown: Plan  # with what changed in each hook since it last ran
    unlocks: set[Switch | None]

    @property
    def plan(self) -> Plan:
        return self.sync.plan


class SyncDialog(Confirm[Review]):
    waiting = "Making a fresh plan"

    def __init__(self, target: ProjectState, options: Options, scope: Scope) -> None:
        self.verb = self._command = (
            "roll back" if options.rollback_to else "prune" if options.prune_only else "sync"
        )
        caption = f"{self.verb.capitalize()} {target.status.view.name}"
        if options.only:
            caption += f": the {counted(len(options.only), 'selected object')}"
        super().__init__(caption, target)
        self.options, self.pause = options, False
        self._is_listed = scope.is_listed

    async def look(self) -> Review:
        sync = await Sync.prepare(self.project, self.options)
        self.verb = "ask for approval" if sync.awaits_signatures else self._command
        return await self.review(sync)

    async def review(self, sync: Sync) -> Review:
        plan, commits = sync.plan, tuple[Commit, ...]()
        if not self.options.prune_only:
            with suppress(GitopsError):  # a shallow clone may not reach back that far
                commits = await sync.commits()
        targets = [task for task in plan.tasks if task.action in _WRITES]
        return Review(
            sync,
            commits,
            targets,
            hidden=sum(not self._is_listed(task) for task in targets) if self._is_listed else 0,
            shown=await self._with_hook_changes(plan),
            unlocks={t.unlocked_by for t in plan.tasks}
            | {notice.unlocked_by for notice in plan.notices if isinstance(notice, Reason)}
            | {Switch.ALLOW_DANGEROUS for _ in plan.dangers},
        )

    async def _with_hook_changes(self, plan: Plan) -> Plan:
        """That takes a build of an earlier commit, which must not hold up an approval."""
        hooks = [task for task in plan.tasks if task.action is Action.HOOK]
        if not hooks or self.options.rollback_to:
            return plan
        explaining = asyncio.gather(
            *map(self.project.inspector.explain, hooks), return_exceptions=True
        )
        await asyncio.wait([explaining], timeout=_HOOK_PATIENCE)
        explained = explaining.result() if explaining.done() else ()
        changes = {task.key: task.changes for task in explained if isinstance(task, Task)}
        tasks = (replace(t, changes=changes[t.key]) if t.key in changes else t for t in plan.tasks)
        return replace(plan, tasks=tuple(tasks))

    def head(self, width: int) -> list[Line]:
        lines = super().head(width)
        if (review := self.found) is None:
            return lines
        plan = review.plan
        since = f", {counted(len(review.commits), 'commit')} since the last sync"
        revision = [(str(plan.revision), "accent"), (since if review.commits else "", "")]
        commit = self.status.view.commits.get(plan.revision.commit or "")
        if commit and not review.commits:
            revision.append((f" {commit.subject}", ""))
        lines += labelled("Revision", revision, width)
        lines += labelled("Plan", counts(plan) or [("no change", "")], width)
        if plan.gate.needed and plan.has_work:
            lines += labelled("Signed", [(signed(plan.gate), "warning")], width)
        if plan.rolled_back:
            when = partial(clock, now=self.status.now)
            lines += labelled("Warning", [(rolled_back(plan.rolled_back, when), "bad")], width)
        if not self.options.rollback_to and (passed := review.sync.overtakes()):
            lines += labelled("Warning", [(f"Out of turn: it comes after {passed}", "bad")], width)
        if review.hidden:
            hidden = f"hides {review.hidden} of the {counted(len(review.targets), 'target')} below"
            lines += labelled("Filter", [(hidden, "bad")], width)
        return lines

    def describe(self, found: Review, width: int) -> list[Line]:
        nothing = "Nothing has left Git." if self.options.prune_only else "Nothing differs."
        return plan_lines(found.shown, found.commits, width) or prose(nothing, width)

    def operation(self, found: Review) -> Operation[Any]:
        return found.sync

    def needs(self, found: Review) -> Requirements:
        return self.operation(found).requirements()

    def obstacle(self, found: Review) -> str | None:
        plan = found.plan
        if plan.obstacles or plan.counts[Action.BLOCKED] or plan.counts[Action.UNKNOWN]:
            return f"Cannot {self.verb} while something is in the way."
        if (freeze := plan.gate.freeze) and plan.has_work and not freeze.manual_passes:
            return frozen(freeze, partial(clock, now=self.status.now))
        if self.needs(found).refusals:
            return 'If this is meant, switch on "allow dangerous".'
        return None if plan.has_work else f"Nothing to {self.verb}."

    def choices(self, found: Review) -> list[Choice]:
        options = self.options
        choices = [
            Choice(name.replace("_", " "), getattr(options, name), partial(self._flip, name))
            for name in Switch
            if name in found.unlocks or getattr(options, name)
        ]
        if not options.prune_only and (found.plan.counts[Action.PRUNE] or not options.prune):
            choices.append(Choice("prune", options.prune, partial(self._flip, "prune")))
        if found.targets and found.targets[0].step != found.targets[-1].step:
            choices.append(Choice("pause between waves", self.pause, self._flip_pause))
        return choices

    def _flip(self, name: str) -> None:
        flipped: dict[str, Any] = {name: not getattr(self.options, name)}
        self.options = replace(self.options, **flipped)
        self.look_again()

    def _flip_pause(self) -> None:
        self.pause = not self.pause

    def outdated(self, found: Review) -> str | None:
        return found.sync.outdated()

    def start(self, found: Review, approval: Approval) -> None:
        run = found.sync.run(approval, RunOptions(pause=self.pause))
        self.target.began(run, found.plan)
