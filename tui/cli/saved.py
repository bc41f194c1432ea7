"""`--plan FILE`, for `sync` and `approve`."""

from __future__ import annotations

from argparse import Namespace

from core.approval.requirements import require_runnable
from core.approval.saved_plan import read_plan, selection_for
from core.approval.staleness import differences
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.workspace import Project, Proposal, Workspace
from core.plan.desired.from_dependencies import FromDependencies
from core.plan.values import Options, Plan
from tui.cli.parser import selection_of
from tui.cli.session import options_of


class Saved:
    def __init__(self, args: Namespace) -> None:
        flags = replace(options_of(args), break_glass=None)
        others = (args.ref, *(getattr(args, name, None) for name in ("watch", "to", "sandbox")))
        if flags != Options() or any(others):
            raise GitopsError("a saved plan has its own flags and revision; --plan takes no others")
        self._args, self._file = args, read_plan(args.plan)
        self.selection = selection_for(self._file, selection_of(args))
        self.digests = [each.plan.digest for each in self._file.projects]

    def require_projects(self, workspace: Workspace) -> None:
        plans = [self._plan_of(project) for project in workspace.projects]
        for each in self._file.projects:
            if each.plan not in plans:
                raise Refused(f"{self._args.plan} has project {each.label}, and the config has not")

    async def propose(
        self, project: Project, from_dependencies: FromDependencies, *, verify: bool = False
    ) -> Proposal:
        """The saved plan made anew from its commit. Refuses if it has become another."""
        saved = self._plan_of(project)
        commit = None if saved.revision.dirty else saved.revision.commit
        break_glass = getattr(self._args, "break_glass", None)
        options = replace(saved.options, commit=commit, rollback_to=None, break_glass=break_glass)
        proposal = await project.propose(
            options, verify=verify, from_dependencies=from_dependencies
        )
        if found := differences(saved, proposal.plan):
            require_runnable((f"{self._args.plan} is not the plan now: {found[0]}", *found[1:]))
        return proposal

    def _plan_of(self, project: Project) -> Plan:
        label, saved = project.reader.source.label, self._file.projects
        # One project alone is named for its folder, which another clone may call otherwise.
        plans = [each.plan for each in saved if each.label == label or len(saved) == 1]
        if len(plans) > 1:
            plans = [plan for plan in plans if plan.context == project.context]
        if not plans:
            raise Refused(f"the config has project {label}, and {self._args.plan} has not")
        return plans[0]
