"""The cluster is read while the build runs, and that hides no change."""

import pytest

from core.observe import first_reads
from core.projects.source import ProjectSource
from tests.support.site import config_map, secret


def own_lists(audit, site, resource):
    found = audit.requests(verb="list", resource=resource, namespace=site.namespace)
    return [each for each in found if "gitops-tui%2Fproject" in each.uri]


@pytest.fixture
def after_the_lists(site, audit, kube, monkeypatch):
    """Holds the next build until the objects were listed, and then does something."""
    build = ProjectSource.build
    monkeypatch.setattr(first_reads, "_BELIEVED_SECONDS", 300)

    def arrange(meanwhile):
        def held(*arguments, **options):
            monkeypatch.setattr(ProjectSource, "build", build)
            for resource in ("configmaps", "secrets"):
                kube.wait_for(lambda resource=resource: own_lists(audit, site, resource))
            meanwhile()
            return build(*arguments, **options)

        audit.clear()
        monkeypatch.setattr(ProjectSource, "build", held)

    site.deploy(config_map("c", mode="a"), secret("s", key="value"))
    return arrange


def test_each_kind_is_listed_once_before_the_build_ends(site, audit, after_the_lists):
    site.commit(config_map("c", mode="b"), config_map("new"))
    after_the_lists(lambda: None)
    assert site.actions() == {
        "ConfigMap/c": "update",
        "ConfigMap/new": "create",
        "Secret/s": "prune",
    }
    assert [len(own_lists(audit, site, kind)) for kind in ("configmaps", "secrets")] == [1, 1]


def test_a_slow_build_reads_the_cluster_again(site, kube, after_the_lists, monkeypatch):
    monkeypatch.setattr(first_reads, "_BELIEVED_SECONDS", 0)
    edit = {"data": {"mode": "by hand"}}
    after_the_lists(
        lambda: kube.patch("v1", "ConfigMap", "c", site.namespace, edit, manager="kubectl-edit")
    )
    assert site.actions() == {"ConfigMap/c": "update"}


def test_a_sync_that_lands_during_the_build_is_not_overlooked(site, after_the_lists):
    theirs = site.commit(config_map("c", mode="theirs"), secret("s", key="value"))
    site.commit(config_map("c", mode="a"), secret("s", key="ours"))

    def colleague():
        with site.spawn("sync", "--yes", "--ref", theirs) as process:
            assert process.wait(60) == 0

    after_the_lists(colleague)
    assert "the changes to the cluster differ" in site.sync(code=1).text
    assert site.get("ConfigMap", "c")["data"] == {"mode": "theirs"}


def test_a_freeze_that_begins_during_the_build_stops_the_sync(site, after_the_lists):
    site.commit(config_map("c", mode="b"), secret("s", key="value"))

    def colleague():
        with site.spawn("freeze", "--reason", "an incident") as process:
            assert process.wait(60) == 0

    after_the_lists(colleague)
    assert "an incident" in site.sync(code=1).text
    assert site.get("ConfigMap", "c")["data"] == {"mode": "a"}
