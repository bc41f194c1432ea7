"""`plan --out`, `show`, and `--plan FILE` for `sync` and `approve`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from core.approval.requirements import require_runnable
from core.approval.saved_plan import read_plan, save_plan, selection_for
from core.approval.staleness import differences
from core.concurrency import together
from core.config.values import Selection
from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.plan import Planning, Plans, prepare_all
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Options, Plan

__all__ = ["SavedPlans", "read_plan", "save"]


def save(path: str, workspace: Workspace, plans: Mapping[Project, Plan]) -> None:
    save_plan(path, workspace.selection, [(project.label, plan) for project, plan in plans.items()])


class SavedPlans:
    def __init__(self, path: str, given: Selection, options: Options) -> None:
        """Of the options, only `break_glass` may be set."""
        if replace(options, break_glass=None) != Options() or given.ref or given.sandbox:
            raise GitopsError("a saved plan has its own flags and revision; --plan takes no others")
        self._path, self._file, self._break_glass = path, read_plan(path), options.break_glass
        self.selection = selection_for(self._file, given)
        self.digests = tuple(each.plan.digest for each in self._file.projects)

    def plan_again(self, workspace: Workspace, *, verify: bool = False) -> Plans:
        """Each is made anew from its commit, and is refused if it has become another."""
        return prepare_all(workspace, partial(self._prepare, verify=verify))

    async def plan_to_run(self, workspace: Workspace, *, verify: bool) -> Plans:
        """One that is missing or stale refuses them all."""
        found = [self._plan_of(project) for project in workspace.projects]
        for each in self._file.projects:
            if each.plan not in found:
                raise Refused(f"{self._path} has project {each.label}, and the config has not")
        plans = self.plan_again(workspace, verify=verify)
        await together(*plans.values())
        return plans

    async def _prepare(self, project: Project, planning: Planning, *, verify: bool) -> Sync:
        saved = self._plan_of(project)
        commit = None if saved.revision.dirty else saved.revision.commit
        options = replace(
            saved.options, commit=commit, rollback_to=None, break_glass=self._break_glass
        )
        sync = await planning.prepare(project, options, verify=verify)
        if found := differences(saved, sync.plan):
            require_runnable((f"{self._path} is not the plan now: {found[0]}", *found[1:]))
        return sync

    def _plan_of(self, project: Project) -> Plan:
        saved = self._file.projects
        # One project alone is named for its folder, which another clone may call otherwise.
        plans = [each.plan for each in saved if each.label == project.label or len(saved) == 1]
        if len(plans) > 1:
            plans = [plan for plan in plans if plan.context == project.context]
        if not plans:
            raise Refused(f"the config has project {project.label}, and {self._path} has not")
        return plans[0]
