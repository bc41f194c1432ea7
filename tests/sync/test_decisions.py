"""Decisions that masking, a later release or an ended pod must not disturb."""

import asyncio
import json

import pytest

from core.config.values import Selection
from core.operations.workspace import Workspace
from core.sync.logs import follow_logs
from tests.support.manifests import job, pod
from tests.support.site import config_map, secret


@pytest.mark.parametrize("word", ["postgres", "immutable"])
def test_a_secret_that_is_a_word_in_the_servers_error_changes_no_decision(site, word):
    def both(image):
        task = job("postgres")
        task["spec"]["template"]["spec"]["containers"][0]["image"] = image
        return secret("s", password=word), task

    site.deploy(*both("example.invalid/a:1"))
    site.commit(*both("example.invalid/a:2"), secret("postgres", password=word))
    expected = {"Job/postgres": "replace", "Secret/postgres": "create"}
    assert site.actions("--allow-replace") == expected
    site.sync("--allow-replace")


def test_a_history_entry_with_an_unknown_field_is_read_and_kept(site):
    def stored():
        (live,) = (c for c in site.list("ConfigMap") if c["metadata"]["name"].endswith(".history"))
        return live["metadata"]["name"], json.loads(live["data"]["history"])

    site.deploy(config_map("c", a="1"))
    name, (entry,) = stored()
    site.edit("ConfigMap", name, {"data": {"history": json.dumps([entry | {"later": 1}])}})
    site.deploy(config_map("c", a="2"))
    assert len(site.history()) == 2
    assert stored()[1][1]["later"] == 1


def test_rollback_passes_over_a_commit_that_was_only_pruned(site):
    site.deploy(config_map("c", a="1"), config_map("leaves"))
    site.commit(config_map("c", a="never applied"))
    site.run("prune", "--yes").expect(0)
    site.deploy(config_map("c", a="3"))
    site.run("rollback", "--yes").expect(0)
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}


async def test_the_log_of_a_finished_pod_ends(site, kube):
    site.commit(config_map("c"))
    kube.apply(pod("p", "Never", log="bye"), namespace=site.namespace)
    kube.wait_for(lambda: site.get("Pod", "p")["status"]["phase"] == "Succeeded")
    workspace = Workspace(Selection(str(site.repo.path), kubeconfig=str(site.kubeconfig)))
    await workspace.open()
    try:
        async with asyncio.timeout(60):
            lines = follow_logs(workspace.projects[0].reader.client, site.get("Pod", "p"))
            assert ["bye" in str(line) async for line in lines] == [True]
    finally:
        await workspace.close()
