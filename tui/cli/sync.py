"""`gitops-tui sync`, `prune` and `rollback`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping, Sequence

from core.model.errors import GitopsError, Refused
from core.model.text import some_of
from core.operations.abort import Abort
from core.operations.operation import Approval
from core.operations.plan import Plans, plan_to_run
from core.operations.project import Project
from core.operations.rollout.batch import Batch
from core.operations.saved_plans import SavedPlans
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Action
from core.sync.run_options import RunOptions
from tui.cli import fleet_text, output, watch
from tui.cli.approval import Questions, approve, flags_of, require_writable
from tui.cli.arguments import selection_of
from tui.cli.plan import print_notices
from tui.cli.record_change import carry_out
from tui.cli.results import Results
from tui.cli.run_output import listener, stopping_on_signals
from tui.cli.session import has_terminal, options_of, print_failures, with_workspace


def check_flags(args: Namespace) -> None:
    if args.output == "json":
        output.keep_for_json()
    if not args.dry_run:
        require_writable(args)
    if args.pause and not has_terminal():
        raise GitopsError("--pause needs a terminal to ask on")


def run(args: Namespace) -> int:
    check_flags(args)
    options, saved = options_of(args), None
    if getattr(args, "plan", None):
        if args.watch:
            raise GitopsError("a saved plan has its own flags and revision; --plan takes no others")
        saved = SavedPlans(args.plan, selection_of(args), options)
        args.yes, args.approve = False, args.approve or saved.digests
    elif getattr(args, "watch", False):
        return watch.run(args)

    async def command(workspace: Workspace) -> int:
        if saved:
            plans = await saved.plan_to_run(workspace, verify=args.dry_run)
        else:
            if roll_back := args.command == "rollback":
                await _offer_to_abort(args, workspace)
            plans = plan_to_run(workspace, options, dry_run=args.dry_run, roll_back=roll_back)
        return await review_and_run(args, workspace, plans)

    return with_workspace(args, command, saved.selection if saved else None)


async def _offer_to_abort(args: Namespace, workspace: Workspace) -> None:
    """--yes approves the rollback's plan, and does not end somebody else's run."""
    if args.dry_run or len(workspace.projects) > 1 or not has_terminal():
        return
    if (abort := await Abort.prepare(workspace.projects[0], "to roll back")) and abort.is_alive:
        await carry_out(Namespace(**vars(args) | {"yes": False, "approve": []}), abort)


async def review_and_run(args: Namespace, workspace: Workspace, plans: Plans) -> int:
    reviewer = _Terminal(args, workspace)
    run_options = RunOptions(not args.no_wait, args.pause, args.timeout)
    results = reviewer.results
    batch = Batch(
        workspace,
        plans,
        flags_of(args),
        reviewer,
        run_options,
        results.listening(listener(workspace)),
    )
    await batch.review(dry_run=args.dry_run)
    went_well = True
    if not args.dry_run:
        with stopping_on_signals(batch.abort):
            went_well = await batch.run()
    if args.output == "json":
        results.print(workspace.projects, dry_run=args.dry_run)
    return max(reviewer.code, int(not went_well))


class _Terminal:
    """Prints the plans, and asks."""

    def __init__(self, args: Namespace, workspace: Workspace) -> None:
        self.code = 0
        self.results = Results()
        self.can_be_asked = has_terminal()
        self._args, self._workspace = args, workspace
        self._questions: dict[tuple[Sync, ...], Questions] = {}

    async def show(
        self, syncs: Mapping[Project, Sync], failed: Mapping[Project, GitopsError]
    ) -> None:
        print_failures(self._workspace, failed)
        for project, error in failed.items():
            self.results.stopped(project, error)
        codes = (output.failure_code(error) for error in failed.values())
        self.code = max(self.code, *codes, 0)
        for together in self._workspace.by_project(syncs):
            print_notices({project: sync.plan for project, sync in together.items()})
            shown = [await sync.explained() for sync in together.values()]
            for project, plan in zip(together, shown, strict=True):
                self.results.planned(project, plan)
            strategy = next(iter(together)).dry_run_strategy
            dry_run = self._args.dry_run or strategy != "none"
            unfold = getattr(self._args, "unfold", False)
            output.result(fleet_text.plan_lines(shown, verdicts=dry_run, unfold=unfold))
            if dry_run:
                cause = "" if strategy == "none" else f" (dry_run_strategy is {strategy})"
                output.result(f"Dry run{cause}: nothing was changed")
                stuck = any(p.counts[Action.BLOCKED] or p.counts[Action.UNKNOWN] for p in shown)
                self.code = max(self.code, int(stuck))

    async def approve(self, sync: Sync, together: Sequence[Sync]) -> Approval:
        questions = None
        if together:
            contexts = list(dict.fromkeys(each.plan.context for each in together))
            new = Questions(
                f"{self._args.command.capitalize()} all the above", some_of(contexts, 8)
            )
            questions = self._questions.setdefault(tuple(together), new)
        what = f"{sync.plan.what.capitalize()} {sync.plan.project}"
        return await approve(self._args, sync, what, questions)

    def refused(self, project: Project, refusal: Refused) -> None:
        self.results.stopped(project, refusal)
        several = len(self._workspace.projects) > 1
        output.failure(refusal, self._workspace.title(project) if several else None)
        self.code = max(self.code, 1)
