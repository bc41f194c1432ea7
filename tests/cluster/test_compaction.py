"""What a process that follows projects keeps in memory."""

import asyncio
import copy
import gc
import json
import weakref

from core.cluster.compaction import share_parts
from core.concurrency import stop
from core.config.values import Selection
from core.operations.workspace import Workspace
from core.plan.values import Options
from tests.support.kube import wait_for
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, secret


def as_read(body):
    return json.loads(json.dumps(body))


def test_equal_parts_become_one():
    first, second = (as_read(workload("Deployment", "web", replicas)) for replicas in (1, 2))
    before = copy.deepcopy([first, second])
    share_parts(first)
    share_parts(second)
    assert first["spec"]["template"] is second["spec"]["template"]
    assert [first, second] == before


def test_parts_that_only_python_finds_equal_stay_apart():
    parts = [{"a": 1}, {"a": True}, {"a": 1.0}, {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    live = manifest("example.com/v1", "Thing", "x", spec={"parts": parts})
    before = json.dumps(live)
    share_parts(live)
    assert json.dumps(live) == before


def test_a_secrets_values_are_in_no_cache():
    first, second = (as_read(manifest("v1", "Secret", name, data={"a": "YQ=="})) for name in "ab")
    share_parts(first)
    share_parts(second)
    assert first["data"]["a"] is not second["data"]["a"]


def test_a_replaced_plan_is_freed_without_the_cycle_collector(site):
    """The collector comes by seldom, and a thousand projects replace their plans meanwhile."""
    site.deploy(config_map("c", a="1"), secret("s", a="hunter2"))

    async def follow():
        place = {"kubeconfig": str(site.kubeconfig), "namespace": site.namespace}
        workspace = Workspace(Selection(str(site.repo.path), **place))
        await workspace.open()
        (project,) = workspace.projects
        following = asyncio.create_task(project.follow(Options(), for_a_person=False))
        try:
            await asyncio.to_thread(wait_for, lambda: project.view.plan, 30)
            objects = weakref.ref(project.live_view._current.observer.live)
            project.refresh()
            await project.live_view.caught_up()
            assert project.view.plan.in_sync
            assert objects() is None
        finally:
            await stop([following])
            await workspace.close()

    gc.disable()
    try:
        asyncio.run(follow())
    finally:
        gc.enable()
