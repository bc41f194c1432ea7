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
from core.plan.reasons import Cause, Reason, Switch
from core.plan.values import APPLYING, Action, Options, Plan, Task
from core.source.values import Commit
from core.sync.run_options import RunOptions
from tui.console.screens.dialogs.ask import Ask, a_reason
from tui.console.screens.dialogs.confirm import Choice, Confirm
from tui.console.state.project import ProjectState
from tui.console.text.highlight_lines import UNFOLD, can_unfold
from tui.console.text.plan_lines import plan_lines, warning_lines
from tui.presentation.gate import frozen, signed
from tui.presentation.lines import Line, labelled, prose
from tui.presentation.plan import ADOPTED_BY, ADOPTIONS, counts
from tui.presentation.times import clock

_WRITES = {*APPLYING, Action.PRUNE, Action.HOOK}
_HOOK_PATIENCE = 1.0


def _verb(options: Options) -> str:
    verbs = {
        "roll back": options.rollback_to,
        "retire": options.retire,
        "prune": options.prune_only,
    }
    return next((verb for verb, holds in verbs.items() if holds), "sync")


class Scope(Struct, frozen=True):
    """What the list of objects has selected, and what its filter lets through."""

    only: tuple[ObjectKey, ...] = ()
    is_listed: Callable[[Task], bool] | None = None


class Review(Struct, frozen=True, eq=False):
    sync: Sync
    commits: tuple[Commit, ...]
    targets: list[Task]
    hidden: int  # targets that the list's filter hides
    shown: Plan  # with its highlights, and what changed in each hook since it last ran
    unlocks: set[Switch | None]
    can_unfold: bool = False

    @property
    def plan(self) -> Plan:
        return self.sync.plan


class SyncDialog(Confirm[Review]):
    waiting = "Making a fresh plan"
    commits_title = "Commits since the last sync"

    def __init__(self, target: ProjectState, options: Options, scope: Scope) -> None:
        self.verb = self._command = _verb(options)
        caption = f"{self.verb.capitalize()} {target.status.view.name}"
        if options.only:
            caption += f": the {counted(len(options.only), 'selected object')}"
        super().__init__(caption, target)
        self.options, self.pause, self.unfold = options, False, False
        self._is_listed = scope.is_listed

    async def look(self) -> Review:
        sync = await Sync.prepare(self.project, self.project.with_its_deployer(self.options))
        causes = {each.cause for each in sync.plan.notices if isinstance(each, Reason)}
        command = f"suspend and {self._command}" if Cause.SUSPENDS in causes else self._command
        self.verb = "ask for approval" if sync.awaits_signatures else command
        return await self.review(sync)

    async def commits_of(self, sync: Sync) -> tuple[Commit, ...]:
        if not (self.options.prune_only or self.options.retire):
            with suppress(GitopsError):  # a shallow clone may not reach back that far
                return await sync.commits()
        return ()

    def about_commits(self, count: int) -> str:
        return f", {counted(count, 'commit')} since the last sync"

    async def review(self, sync: Sync) -> Review:
        plan, commits = sync.plan, await self.commits_of(sync)
        targets = [task for task in plan.tasks if task.action in _WRITES]
        shown = await sync.highlighted((await self._with_hook_changes(plan)).tasks)
        return Review(
            sync,
            commits,
            targets,
            hidden=sum(not self._is_listed(task) for task in targets) if self._is_listed else 0,
            shown=shown,
            can_unfold=await asyncio.to_thread(can_unfold, shown),
            unlocks={t.unlocked_by for t in plan.tasks}
            | {
                notice.unlocked_by
                for notice in (*plan.notices, *plan.obstacles)
                if isinstance(notice, Reason)
            }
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
        since = self.about_commits(len(review.commits))
        revision = [(str(plan.revision), "accent"), (since if review.commits else "", "")]
        commit = self.status.view.commits.get(plan.revision.commit or "")
        if commit and not review.commits:
            revision.append((f" {commit.subject}", ""))
        lines += labelled("Revision", revision, width)
        lines += labelled("Plan", counts(plan) or [("no change", "")], width)
        if plan.options.by_controller and plan.controller:
            lines += labelled("Done by", [(plan.controller, "title")], width)
        if plan.gate.needed and plan.has_work:
            lines += labelled("Signed", [(signed(plan.gate), "warning")], width)
        lines += warning_lines(plan, review.sync.overtakes(), self.status.now, width)
        if review.hidden:
            hidden = f"hides {review.hidden} of the {counted(len(review.targets), 'target')} below"
            lines += labelled("Filter", [(hidden, "bad")], width)
        return lines

    def describe(self, found: Review, width: int) -> list[Line]:
        nothing = "Nothing has left Git." if self.options.prune_only else "Nothing differs."
        lines = plan_lines(
            found.shown, found.commits, width, self.commits_title, unfold=self.unfold
        )
        return lines or prose(nothing, width)

    def operation(self, found: Review) -> Operation[Any]:
        return found.sync

    def needs(self, found: Review) -> Requirements:
        return self.operation(found).requirements()

    def obstacle(self, found: Review) -> str | None:
        plan = found.plan
        if plan.obstacles or plan.counts[Action.BLOCKED] or plan.counts[Action.UNKNOWN]:
            return f"Cannot {self.verb} while something is in the way."
        freeze = None if self.options.break_glass else plan.gate.freeze
        if freeze and plan.has_work and not freeze.manual_passes:
            return frozen(freeze, partial(clock, now=self.status.now))
        if refusals := self.needs(found).refusals:
            accident = plan.dangers and not self.options.allow_dangerous
            return 'If this is meant, switch on "allow dangerous".' if accident else refusals[0]
        return None if plan.has_work else f"Nothing to {self.verb}."

    def choices(self, found: Review) -> list[Choice]:
        options = self.options
        choices = [
            Choice(name.replace("_", " "), getattr(options, name), partial(self.flip, name))
            for name in Switch
            if name in found.unlocks or getattr(options, name)
        ]
        choices += self._adoptions(found.plan)
        gate = found.plan.gate
        is_held = gate.missing or (gate.freeze and not gate.freeze.manual_passes)
        if options.break_glass or (is_held and found.plan.has_work):
            choices.append(Choice("break glass", bool(options.break_glass), self._flip_glass))
        if options.retire:
            keep = partial(self.flip, "keep_objects")
            choices.append(Choice("keep objects", options.keep_objects, keep))
        elif not options.prune_only and (found.plan.counts[Action.PRUNE] or not options.prune):
            choices.append(Choice("prune", options.prune, partial(self.flip, "prune")))
        has_waves = found.targets and found.targets[0].step != found.targets[-1].step
        if has_waves and not found.plan.controller:
            choices.append(Choice("pause between waves", self.pause, self._flip_pause))
        return choices + self.unfolding(found)

    def unfolding(self, found: Review) -> list[Choice]:
        def flip() -> None:
            self.unfold, self.found = not self.unfold, replace(found)  # so that it is laid out anew

        return [Choice(UNFOLD, self.unfold, flip)] * found.can_unfold

    def flip(self, name: str) -> None:
        flipped: dict[str, Any] = {name: not getattr(self.options, name)}
        self.options = replace(self.options, **flipped)
        self.look_again()

    def _adoptions(self, plan: Plan) -> list[Choice]:
        reasons = (*plan.obstacles, *(task.reason for task in plan.tasks if task.reason))
        policy = self.options.inventory_policy
        wanted = {policy, *(ADOPTED_BY.get(reason.cause) for reason in reasons)}
        if plan.controller and plan.what == "sync" and self.project.can_be_adopted:
            wanted.add(ADOPTED_BY[Cause.CONTROLLED])
        return [
            Choice(label, policy == each, partial(self._adopt, None if policy == each else each))
            for each, label in ADOPTIONS.items()
            if each in wanted
        ]

    def _adopt(self, policy: str | None) -> None:
        self.options = replace(self.options, inventory_policy=policy)
        self.look_again()

    def _flip_glass(self) -> None:
        def use(reason: str | None) -> None:
            self.options = replace(self.options, break_glass=reason)
            self.look_again()

        if self.options.break_glass:
            use(None)
            return
        about = "It passes the freeze and missing approvals. Your name and reason are recorded."
        fields = {"Reason": "such as: incident 4711"}
        self.app.push_screen(Ask("Break glass", about, fields, lambda t: partial(use, a_reason(t))))

    def _flip_pause(self) -> None:
        self.pause = not self.pause

    def outdated(self, found: Review) -> str | None:
        return found.sync.outdated()

    def start(self, found: Review, approval: Approval) -> None:
        run = self.operation(found).run(
            approval, RunOptions(pause=self.pause and not found.plan.controller)
        )
        self.target.began(run, found.plan)
