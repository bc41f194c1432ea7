"""Prints each project's plan, made with no shortcut: python -m tests.sweeps.plain_plans SELECTION

Nothing is shared, no earlier build is used, and every object is dry-run.
"""

import asyncio
import json
import sys
from unittest.mock import patch

from core.config.values import Selection
from core.model.errors import GitopsError
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Options
from core.shared_reads import UNSHARED


def gist(plan):
    tasks = (
        [str(task.key), task.action, str(task.reason), [[c.path, c.desired] for c in task.changes]]
        for task in plan.tasks
    )
    return json.loads(json.dumps([sorted(tasks), list(map(str, plan.dangers))]))


async def gists(workspace, **how):
    async def of(project):
        try:
            return gist((await Sync.prepare(project, Options(), **how)).plan)
        except GitopsError:
            return "error"

    return {project.label: await of(project) for project in workspace.projects}


async def main(selection):
    workspace = Workspace(selection)
    try:
        await workspace.open()
        print(json.dumps(await gists(workspace, verify=True, shared=UNSHARED)))
    finally:
        await workspace.close()


if __name__ == "__main__":
    with patch("core.session.git_reader.take_ready", lambda *_: None):
        asyncio.run(main(Selection(**json.loads(sys.argv[1]))))
