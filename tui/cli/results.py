"""`-o json` of the commands that write: one document, once every run has ended."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable

from core.model.errors import GitopsError, Refused
from core.model.structs import replace
from core.operations.operation import Run
from core.operations.project import Project
from core.operations.rollout.turns import RolloutListener
from core.plan.values import Plan
from core.sync.events import Outcome, TaskProgress
from tui.cli import output
from tui.cli.run_output import see_through
from tui.cli.task_json import key_json, task_json


class Results:
    def __init__(self) -> None:
        self._plans: dict[Project, Plan] = {}
        self._runs: dict[Project, Run] = {}
        self._errors: dict[Project, GitopsError] = {}
        self._said: dict[Project, str] = {}

    def listening(self, listener: RolloutListener) -> RolloutListener:
        def say(project: Project | None, text: str) -> None:
            if project:
                self._said[project] = text
            listener.say(project, text)

        def planned_anew(project: Project, plan: Plan) -> None:
            self.planned(project, plan)
            listener.planned_anew(project, plan)

        def started(project: Project, run: Run) -> None:
            self.started(project, run)
            listener.started(project, run)

        return replace(listener, say=say, planned_anew=planned_anew, started=started)

    def planned(self, project: Project, plan: Plan) -> None:
        self._plans[project] = plan

    def started(self, project: Project, run: Run) -> None:
        self._runs[project] = run

    def stopped(self, project: Project, error: GitopsError) -> None:
        self._errors[project] = error

    def print(self, projects: Iterable[Project], *, dry_run: bool = False) -> None:
        described = [self._json(project, dry_run) for project in projects]
        errors = [each["error"] for each in described if "error" in each]
        output.result_json(
            {"version": 1, "projects": described} | ({"error": errors[0]} if errors else {})
        )

    def _json(self, project: Project, dry_run: bool) -> dict[str, object]:
        plan, run = self._plans.get(project), self._runs.get(project)
        result, error = self._ending(project, dry_run)
        last = {e.key: e for e in run.events if isinstance(e, TaskProgress)} if run else {}
        if plan:
            tasks = [(task.key, task_json(task)) for task in plan.tasks]
        else:  # a restart
            tasks = [(key, key_json(key) | {"action": "restart"}) for key in last]
        return {
            "name": project.view.name,
            "context": project.view.context or None,
            "result": result,
            "revision": plan.revision.commit if plan else None,
            "tasks": [
                task
                | {
                    "state": last[key].state if key in last else None,
                    "message": last[key].message if key in last else None,
                }
                for key, task in tasks
            ],
        } | ({"error": error} if error else {})

    def _ending(self, project: Project, dry_run: bool) -> tuple[Outcome | None, str | None]:
        """A dry run has no result."""
        plan, run = self._plans.get(project), self._runs.get(project)
        if run and (ending := run.finished):
            return ending.outcome, None if ending.outcome is Outcome.SUCCEEDED else ending.message
        if error := self._errors.get(project):
            return Outcome.REFUSED if isinstance(error, Refused) else Outcome.FAILED, str(error)
        if dry_run or project.dry_run_strategy != "none":
            return None, None
        if plan and not plan.has_work:
            return Outcome.SUCCEEDED, None
        return Outcome.REFUSED, self._said.get(project, "its turn did not come")


async def see_through_restart(args: Namespace, project: Project, run: Run) -> int:
    code = await see_through(run)
    if args.output == "json":
        results = Results()
        results.started(project, run)
        results.print([project])
    return code
