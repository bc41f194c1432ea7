"""A project in a fresh namespace of the sandbox, for the console to work on."""

import asyncio

from core.approval.grant import grant
from core.approval.requirements import Flags
from core.config.values import Selection
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.values import Options
from core.sync.events import Outcome
from tests.console.driving import live
from tests.support.manifests import job, manifest


def config_map(name, value="1", wave=None):
    made = manifest("v1", "ConfigMap", name, data={"key": value})
    if wave is not None:
        made["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": str(wave)}
    return made


def hook(name, **script):
    made = job(name, **script)
    made["metadata"]["annotations"] = {"argocd.argoproj.io/hook": "PreSync"}
    return made


class Shop:
    def __init__(self, repo, namespace, kube):
        self.repo, self.namespace, self.kube = repo, namespace, kube
        self.arguments = (repo.path, "-n", namespace)

    def commit(self, *objects, message="Change"):
        self.repo.write("app.yaml", list(objects))
        return self.repo.commit(message)

    def selection(self, **flags):
        usual = {"namespace": self.namespace, "kubeconfig": str(self.kube.sandbox.kubeconfig)}
        return Selection(str(self.repo.path), **{**usual, **flags})

    def console(self, size=(100, 40), **flags):
        return live(self.selection(**flags), size=size)

    async def sync(self, *objects):
        """Commits the objects and syncs them, with no console."""
        commit = self.commit(*objects)
        await sync(self.selection())
        return commit

    def get(self, name, kind="ConfigMap", api_version="v1"):
        return self.kube.get(api_version, kind, name, self.namespace)

    def value(self, name):
        found = self.get(name)
        return found and found["data"]["key"]

    def edit(self, name, value):
        body = {"data": {"key": value}}
        self.kube.patch("v1", "ConfigMap", name, self.namespace, body, manager="kubectl-edit")


async def sync(selection):
    workspace = Workspace(selection)
    following = asyncio.create_task(workspace.follow())
    try:
        async with asyncio.timeout(240):
            while not workspace.projects:
                await asyncio.sleep(0.02)
            project = workspace.projects[0]
            sync = await Sync.prepare(project, Options())
            approval = grant(sync.requirements(Flags(yes=True)))
            finished = await sync.run(approval).wait()
        assert finished.outcome is Outcome.SUCCEEDED, finished.message
    finally:
        following.cancel()
        await asyncio.wait([following])
        await workspace.close()
