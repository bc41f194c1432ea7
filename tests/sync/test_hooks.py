"""Hooks, on a real API server."""

import pytest

from tests.support.manifests import job, manifest, pod
from tests.support.site import annotated, config_map, hook, secret

MAP = config_map("c")


def runs_of(site, audit, name):
    return len(site.writes(audit, name=name, verb="patch", code=201))


def test_a_hook_runs_anew_each_sync_and_is_neither_drift_nor_pruned(site):
    assert "migrate | step one" in site.deploy(MAP, hook("migrate", log="step one")).err
    first = site.uid("Job", "migrate")
    assert site.actions(code=0) == {"Job/migrate": "hook"}
    site.sync()
    second = site.uid("Job", "migrate")
    assert second != first
    site.sync("--no-hooks")
    site.deploy(MAP)
    assert site.uid("Job", "migrate") == second


def test_a_failed_hook_stops_the_sync_and_shows_its_exit_code_and_log(site):
    site.deploy(config_map("old"))
    failing = hook("migrate", outcome="fail", exit_code="3", log="table is locked")
    site.commit(MAP, failing, hook("page", "SyncFail"), hook("post", "PostSync"))
    ending = site.sync(code=1).err.partition("failed: hook Job")[2]
    assert "exit code 3" in ending
    assert "table is locked" in ending
    assert [each["metadata"]["name"] for each in site.list("Job")] == ["migrate", "page"]
    assert site.actions("--no-hooks") == {"ConfigMap/c": "create", "ConfigMap/old": "prune"}
    assert "table is locked" not in site.history()[0]["message"]


@pytest.mark.parametrize(("outcome", "left"), [({}, "failed"), ({"outcome": "fail"}, "succeeded")])
def test_delete_policies_follow_the_whole_syncs_result(site, outcome, left):
    site.commit(
        MAP,
        hook("succeeded", policy="HookSucceeded"),
        hook("failed", policy="HookFailed"),
        hook("decides", "PostSync", "HookSucceeded,HookFailed", **outcome),
    )
    site.sync(code=1 if outcome else 0)
    assert [each["metadata"]["name"] for each in site.list("Job")] == [left]


def test_helm_hooks_weights_and_those_that_never_run(site, audit):
    def helm(name, kind, weight="0"):
        return annotated(job(name), {"helm.sh/hook": kind, "helm.sh/hook-weight": weight})

    said = site.deploy(
        MAP,
        helm("a", "pre-install,pre-upgrade", "5"),
        helm("b", "pre-upgrade", "-5"),
        helm("post", "post-install"),
        helm("test", "test"),
        hook("bye", "PostDelete"),
        annotated(config_map("skipped"), hook="Skip"),
    ).err
    assert [each.name for each in site.writes(audit)] == ["b", "a", "c", "post"]
    assert said.count("is skipped") == 3


def test_an_object_that_becomes_skipped_is_not_pruned(site):
    site.deploy(MAP, config_map("x"))
    site.deploy(MAP, annotated(config_map("x"), hook="Skip"))
    assert site.get("ConfigMap", "x")


def test_generated_names_and_several_phases(site, audit):
    generated = hook("x", "PreSync,PostSync")
    generated["metadata"] = {
        "generateName": "gen-",
        "annotations": generated["metadata"]["annotations"],
    }
    site.deploy(MAP, generated, hook("both", "PreSync, PostSync"))
    names = [each["metadata"]["name"] for each in site.list("Job")]
    assert sorted(name.split("-")[2] for name in names if name != "both") == ["postsync", "presync"]
    assert runs_of(site, audit, "both") == 2


@pytest.mark.parametrize(("outcome", "code"), [({}, 0), ({"outcome": "fail"}, 1)])
def test_a_job_that_vanishes_at_once_still_has_its_result(site, outcome, code):
    brief = hook("brief", **outcome)
    brief["spec"]["ttlSecondsAfterFinished"] = 0
    site.commit(MAP, brief)
    assert "before its result" not in site.sync(code=code).err


def test_a_hook_deleted_before_its_result_fails_the_sync(site, kube):
    site.commit(MAP, hook("slow", delay="60s"))
    with site.spawn("sync", "--yes") as process:
        process.says("slow: waiting")
        kube.delete("batch/v1", "Job", "slow", site.namespace)
        assert process.wait(30) == 1
        assert "deleted before its result was seen" in process.said()


def test_an_earlier_job_never_counts_whatever_the_policy(site):
    site.deploy(MAP, hook("migrate", policy="HookFailed"))
    site.commit(MAP, hook("migrate", policy="HookFailed", outcome="fail"))
    site.sync(code=1)


def test_waiting_for_an_earlier_hook_to_go_has_a_deadline(site):
    site.deploy(MAP, hook("migrate"))
    site.edit("Job", "migrate", {"metadata": {"finalizers": ["example.com/hold"]}})
    assert "example.com/hold" in site.sync("--timeout", "2s", code=1).err
    site.edit("Job", "migrate", {"metadata": {"finalizers": None}})


def test_an_immutable_edit_is_named_before_any_hook_is_touched(site):
    site.deploy(config_map("c", a="1") | {"immutable": True}, hook("migrate"))
    uid = site.uid("Job", "migrate")
    site.commit(config_map("c", a="2") | {"immutable": True}, hook("migrate"))
    assert f"ConfigMap {site.namespace}/c is blocked: data is immutable" in site.sync(code=1).err
    assert site.uid("Job", "migrate") == uid


def test_somebody_elses_object_is_not_deleted_for_a_hook(site, kube):
    kube.apply(job("migrate"), namespace=site.namespace)
    site.commit(MAP, hook("migrate"))
    assert site.actions()["Job/migrate"] == "blocked"


def test_hooks_of_other_kinds_and_dangerous_ones(site):
    space = annotated(manifest("v1", "Namespace", f"{site.namespace}-b"), hook="PreSync")
    once = annotated(pod("once", "Never"), hook="Sync")
    site.deploy(MAP, space, annotated(config_map("settings"), hook="PreSync"), once)
    kinds = (("Namespace", space["metadata"]["name"]), ("ConfigMap", "settings"), ("Pod", "once"))
    before = [site.uid(*each) for each in kinds]
    site.sync()
    assert [site.uid(*each) == uid for each, uid in zip(kinds, before, strict=True)] == [
        True,
        False,
        False,
    ]


def test_a_secret_that_a_hook_prints_is_hidden(site):
    said = site.deploy(secret("s", key="canary-55aa"), hook("h", log="using canary-55aa")).text
    assert "using (hidden)" in said
    assert "canary-55aa" not in said
