"""A workspace that follows many projects has the plans that a new process makes with no shortcut,
while files, variables, charts and the cluster change."""

import asyncio
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from core.config.values import Selection
from core.operations.workspace import Workspace
from tests.expand.declaring import URL, application, source
from tests.support.charts import facts, write_chart
from tests.support.cli import COMMAND
from tests.support.site import config_map, secret
from tests.sweeps.plain_plans import gist, gists
from tests.sweeps.sweep import Finding, sweep

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 40  # what a chart looks up is read every ten


class World:
    """Each public method is a step, and takes a number."""

    def __init__(self, site, mode):
        self.site, self.repo, self.mode = site, site.repo, mode
        self.repo.git("remote", "add", "origin", URL)
        site.flags = ["--ref", "main"] * (mode == "ref")
        site.kube.apply(config_map("outside", key="0"), namespace=site.namespace)
        for name in ("left", "right"):
            self.repo.write(f"{name}/kustomization.yaml", self._overlay(name))
        self.repo.write("base/kustomization.yaml", {"resources": ["map.yaml"]})
        self.repo.write("linked/own.yaml", config_map("own"))
        self.repo.write("variables/map.yaml", config_map("variable", key="v${SIZE}"))
        for name in ("one", "two", "three"):
            self.repo.write(f"apps/{name}/map.yaml", config_map(f"app-{name}"))
        for step in ("base", "plain", "secret", "target", "link", "template", "variable"):
            getattr(self, step)(0)
        self.declare(1)
        self.commit(0)
        self.sync(0)

    def _overlay(self, name, **more):
        return {"namePrefix": f"{name}-", "resources": ["../base"], **more}

    @property
    def selection(self):
        ref = "main" if self.mode == "ref" else None
        return {"source": str(self.repo.path), "kubeconfig": str(self.site.kubeconfig), "ref": ref}

    def base(self, n):
        self.repo.write("base/map.yaml", config_map("shared", key=str(n)))

    def overlay(self, n):
        generator = [{"name": "made", "literals": [f"key={n}"]}]
        self.repo.write(
            "left/kustomization.yaml", self._overlay("left", configMapGenerator=generator)
        )

    def plain(self, n):
        self.repo.write("plain/map.yaml", config_map("plain", key=str(n)))

    def secret(self, n):
        self.repo.write("plain/secret.yaml", secret("plain", password=f"correct-horse-{n}"))

    def add(self, n):
        self.repo.write(f"plain/new/{n % 2}/map.yaml", config_map(f"new-{n % 2}", key=str(n)))

    def remove(self, n):
        shutil.rmtree(self.repo.path / f"plain/new/{n % 2}", ignore_errors=True)

    def move(self, n):
        homes = ["plain", "apps/one"][:: 1 if n % 2 else -1]
        (self.repo.path / homes[0] / "mover.yaml").unlink(missing_ok=True)
        self.repo.write(f"{homes[1]}/mover.yaml", config_map("mover"))

    def break_or_mend(self, n):
        self.repo.write("linked/own.yaml", "kind: [" if n % 2 else config_map("own"))

    def target(self, n):
        for side in (0, 1):
            self.repo.write(f"targets/{side}.yaml", config_map("linked", key=f"{side}-{n}"))

    def link(self, n):
        (link := self.repo.path / "linked/link.yaml").unlink(missing_ok=True)
        link.symlink_to(f"../targets/{n % 2}.yaml")

    def template(self, n):
        found = '(lookup "v1" "ConfigMap" .Release.Namespace "outside").data.key'
        write_chart(self.repo, facts(n=n, size=".Values.size", found=found), folder="chart")

    def values(self, n):
        self.repo.write("chart/values.yaml", {"size": f"size-{n}"})

    def variable(self, n):
        common = {"default_namespace": self.site.namespace}
        names = ("left", "right", "plain", "linked", "chart")
        projects = [{"name": name, "id": f"./{name}", **common} for name in names]
        projects += [
            {"name": "variables", "id": "./variables", "substitute": {"SIZE": str(n)}, **common},
            {"name": "declarations", "id": "./declarations", "expand": True, **common},
        ]
        self.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})

    def declare(self, n):
        here = {"name": "in-cluster", "namespace": self.site.namespace}
        paths = {"one": "apps/one", "two": "apps/two" if n % 2 else "apps/three"}
        bodies = [application(name, source(path), destination=here) for name, path in paths.items()]
        self.repo.write("declarations/all.yaml", bodies)

    def declared_file(self, n):
        self.repo.write("apps/two/map.yaml", config_map("app-two", key=str(n)))

    def unrelated(self, n):
        self.repo.write("README.md", str(n))

    def commit(self, n):
        self.repo.commit()

    def sync(self, n):
        words = self.site.words("sync", "--yes", "--allow-dangerous")
        subprocess.run([*COMMAND, *words], capture_output=True)

    def _live(self, n):
        found = self.site.list("ConfigMap", labels="gitops-tui/project")
        return found[n % len(found)]["metadata"]["name"]

    def hand_edit(self, n):
        self.site.edit("ConfigMap", self._live(n), {"data": {"key": f"by hand {n}"}})

    def hand_delete(self, n):
        self.site.kube.delete("v1", "ConfigMap", self._live(n), self.site.namespace)

    def looked_up(self, n):
        self.site.edit("ConfigMap", "outside", {"data": {"key": str(n)}})


IN_GIT = (
    *("base", "overlay", "plain", "secret", "add", "remove", "move", "break_or_mend", "target"),
    *("link", "template", "values", "variable", "declare", "declared_file", "unrelated"),
)
IN_THE_CLUSTER = ("hand_edit", "hand_delete", "looked_up", "sync", "sync", "sync")


def invent(chance):
    def step():
        names = chance.sample(IN_GIT, chance.randint(1, 3))
        names += ["commit"] * (chance.random() < 0.8)
        names += chance.sample(IN_THE_CLUSTER, chance.randint(0, 1))
        return [[name, chance.randrange(1000)] for name in names]

    return [[mode, *(step() for _ in range(12))] for mode in ("disk", "ref")]


def plain_plans(world):
    words = [sys.executable, "-m", "tests.sweeps.plain_plans", json.dumps(world.selection)]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def views_of(workspace):
    views = {project.label: project.view for project in workspace.projects}
    return {k: "error" if v.error else v.plan and gist(v.plan) for k, v in views.items()}


async def differences(workspace, world):
    """The views are given time, and no hint."""
    expected, end = await asyncio.to_thread(plain_plans, world), time.monotonic() + PATIENCE_SECONDS
    while views_of(workspace) != expected and time.monotonic() < end:
        await asyncio.sleep(0.05)
    for kind, found in (("view", views_of(workspace)), ("run", await gists(workspace))):
        for name in expected.keys() | found.keys():
            if found.get(name) != expected.get(name):
                yield Finding(f"{kind} of {name}", f"{found.get(name)}, not {expected.get(name)}")


def test_no_shortcut_changes_a_plan(new_site):
    async def follow(world, steps):
        workspace = Workspace(Selection(**world.selection))
        following = asyncio.create_task(workspace.follow())
        try:
            for step in ([], *steps):
                for name, number in step:
                    await asyncio.to_thread(getattr(world, name), number)
                if findings := [each async for each in differences(workspace, world)]:
                    return findings
            return []
        finally:
            following.cancel()
            await asyncio.wait([following])
            await workspace.close()

    def play(cases):
        for mode, *steps in cases:
            with new_site() as site:
                yield asyncio.run(follow(World(site, mode), steps))

    sweep(invent, play, short_run=[1], short_steps=3)
