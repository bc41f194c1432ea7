"""A project that Flux deploys, from the home screen to a reconciliation and a suspension."""

import re

import pytest

from tests.controllers.test_flux import ASKED, FROM_CLUSTER, site  # noqa: F401
from tests.support.site import config_map


@pytest.mark.slow
def test_flux_is_asked_to_sync_and_is_suspended(site, terminal, audit):  # noqa: F811
    site.start(config_map("one"), config_map("old"))
    site.fetch(commit := site.commit(web=[new := config_map("one", key="2")]))
    screen = terminal(*FROM_CLUSTER, *site.flags)
    screen.wait_for(re.compile(r"Flux +~ out of sync.*pruned by Flux", re.S))
    screen.press("b")
    screen.wait_for("revert the commit in Git")

    audit.clear()
    screen.press("enter", "s")
    screen.wait_for(re.compile(r"Done by +Flux.*Type the name", re.S))
    screen.send("sandbox\r")
    site.kube.wait_for(
        lambda: screen.text and ASKED in site.live["metadata"].get("annotations", {})
    )
    site.kube.delete("v1", "ConfigMap", "old", site.namespace)
    site.reconcile(commit, new)
    screen.wait_for(re.compile("IN SYNC.*SYNC SUCCEEDED", re.S))
    assert {each.resource for each in site.writes(audit)} == {"kustomizations"}

    screen.press("H")
    screen.wait_for("y suspend")
    screen.press("y")
    screen.wait_for("is suspended")
    assert site.live["spec"]["suspend"] is True
