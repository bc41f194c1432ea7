"""`gitops-tui status`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from core.health.values import Health, HealthState
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.reasons import Cause
from core.plan.values import Action, Options, Plan, Task
from tui.cli import output, plan_text
from tui.cli.plan import exit_code, print_notices, revision_json
from tui.cli.session import each_plan, print_projects_json, with_workspace
from tui.cli.task_json import key_json, surplus_json
from tui.presentation.plan import summary

_Status = tuple[Plan, dict[ObjectKey, Health]]


def run(args: Namespace) -> int:
    async def status_of(sync: Sync) -> _Status:
        tasks = (t for t in sync.plan.tasks if t.action is not Action.HOOK or t.differs)
        return replace(sync.plan, tasks=tuple(tasks)), await sync.health()

    async def command(workspace: Workspace) -> int:
        found, failed = await each_plan(workspace, Options(), status_of)
        for project, (plan, health) in found.items():
            print_notices({project: plan})
            if args.output == "text":
                output.result(_lines(plan, health))
        if args.output == "json":
            print_projects_json(workspace, [_json(*each) for each in found.values()], failed)
        worst = _worst([state for _, health in found.values() for state in health.values()])
        by_health = 2 if worst is HealthState.UNKNOWN else int(not Health(worst).settled)
        return 2 if failed else max(by_health, exit_code(plan for plan, _ in found.values()))

    return with_workspace(args, command)


def _worst(all_health: list[Health]) -> HealthState:
    states = (health.state for health in all_health)
    return max(states, key=list(HealthState).index, default=HealthState.HEALTHY)


def _sync_state(task: Task) -> str:
    return (
        "unknown" if task.action is Action.UNKNOWN else "out_of_sync" if task.differs else "in_sync"
    )


def _lines(plan: Plan, health: dict[ObjectKey, Health]) -> Iterator[str]:
    yield plan_text.heading(plan)
    rows: list[tuple[str, ...]] = [("OBJECT", "SYNC", "HEALTH", "")]
    for task in plan.tasks:
        own = health.get(task.key)
        unchanged = "surplus" if task.differs else "in sync"
        action = unchanged if task.action is Action.UNCHANGED else task.action
        detail = str(task.reason or (own.message if own else ""))
        rows.append((str(task.key), action, own.state if own else "", detail))
    yield from output.table(rows)
    for task in plan.tasks:
        if task.surplus:
            yield f"{task.key}: {Cause.SURPLUS.of(', '.join(map(str, task.surplus)))}"
    yield f"{summary(plan)}. Health: {_worst(list(health.values()))}"


def _json(plan: Plan, health: dict[ObjectKey, Health]) -> dict[str, object]:
    return revision_json(plan) | {
        "sync": "out_of_sync" if plan.differs else "in_sync" if plan.in_sync else "unknown",
        "health": _worst(list(health.values())),
        "last_synced": plan.last_synced,
        "objects": [
            key_json(task.key)
            | {
                "sync": _sync_state(task),
                "action": task.action,
                "reason": task.reason and str(task.reason),
                "surplus": surplus_json(task),
                "health": health[task.key].state if task.key in health else None,
                "message": health[task.key].message if task.key in health else None,
            }
            for task in plan.tasks
        ],
    }
