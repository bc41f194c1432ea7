"""The lock, resuming, history, rollback and `--watch`."""

import signal

import pytest

from tests.support import fault_proxy
from tests.support.manifests import manifest, pod, workload
from tests.support.site import annotated, config_map, hook

GATE = pod("gate", ignore="true")
AFTER = annotated(config_map("after"), sync_wave=1)


def open_gate(site):
    site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")


def edit_lock(site, patch):
    site.edit("Lease", site.list("Lease")[0]["metadata"]["name"], patch)


def test_a_second_sync_is_refused_and_told_who_runs_the_first(site):
    site.commit(GATE, AFTER)
    with site.spawn("sync", "--yes") as first:
        first.says("gate: waiting")
        assert f"(pid {first.pid})" in site.sync(code=1).err.splitlines()[-1]
        site.kube.wait_for(lambda: "is running at Wave 0" in site.run("status").err)
        open_gate(site)
        assert first.wait(30) == 0
    assert "holderIdentity" not in site.list("Lease")[0]["spec"]


def test_the_lock_of_a_dead_holder_on_another_host_expires(site):
    site.commit(GATE, AFTER)
    with site.spawn("sync", "--yes") as first:
        first.says("gate: waiting")
    edit_lock(site, {"metadata": {"annotations": {"gitops-tui/holder-process": "elsewhere:1"}}})
    assert site.list("Lease")[0]["spec"]["leaseDurationSeconds"] < 20
    open_gate(site)
    assert "the lock is held by" in site.sync().err
    assert site.get("ConfigMap", "after")


def test_a_runner_that_loses_its_lock_stops_writing(site, audit):
    site.commit(GATE, AFTER)
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        edit_lock(site, {"spec": {"holderIdentity": "a rival"}})
        assert process.wait(30) == 1
        assert "lost the lock to a rival" in process.said()
    assert site.list("Lease")[0]["spec"]["holderIdentity"] == "a rival"
    assert (site.get("ConfigMap", "after"), site.history()) == (None, [])


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("same_content", [True, False])
def test_after_a_kill_finished_hooks_run_again_only_for_new_content(site, same_content, end):
    site.commit(hook("migrate"), GATE, AFTER)
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        site.kube.wait_for(lambda: "at Wave 0" in site.run("status").err)
        process.send_signal(end)
        process.wait(30)
    uid = site.uid("Job", "migrate")
    open_gate(site)
    if not same_content:
        site.commit(hook("migrate"), GATE, AFTER, config_map("more"))
    assert "was interrupted: it stopped at Wave 0" in site.sync().err
    assert (site.uid("Job", "migrate") == uid) == same_content
    first = "interrupted" if end == signal.SIGKILL else "aborted"
    assert [each["result"] for each in site.history()] == ["succeeded", first]


def test_a_hang_up_does_not_stop_a_sync_and_ctrl_c_does(site):
    site.commit(GATE, AFTER)
    for number, code in ((signal.SIGINT, 1), (signal.SIGHUP, 0)):
        with site.spawn("sync", "--yes") as process:
            process.says("gate: waiting")
            process.send_signal(number)
            if not code:
                open_gate(site)
            assert process.wait(30) == code
    assert [each["result"] for each in site.history()] == ["succeeded", "aborted"]


def test_history_events_and_rollback(site):
    first = site.commit(config_map("c", a="1"), hook("h"))
    site.sync()
    second = site.commit(config_map("c", a="2"), config_map("new"))
    site.sync()
    site.repo.write("objects.yaml", config_map("c", a="uncommitted"))
    site.sync()
    records = [(each["revision"], each["restorable"]) for each in site.history()]
    assert records == [(second, False), (second, True), (first, True)]
    assert "@" in site.history()[0]["who"]
    assert [e["reason"] for e in site.list("Event", fields="source=gitops-tui")] == [
        "SyncSucceeded"
    ] * 3
    site.run("rollback", "--yes").expect(0)
    assert site.get("ConfigMap", "c")["data"] == {"a": "2"}
    site.repo.write("objects.yaml", "kind: [")
    assert "hook    Job" in site.run("rollback", "--yes", "--to", first[:8]).expect(0).out
    assert (site.get("ConfigMap", "c")["data"], site.get("ConfigMap", "new")) == ({"a": "1"}, None)
    assert site.history()[0]["what"] == "rollback"


def test_history_is_bounded(site, monkeypatch):
    monkeypatch.setattr("core.records.history.KEPT_RECORDS", 2)
    for value in "123":
        site.deploy(config_map("c", a=value))
    assert [each["number"] for each in site.history()] == [3, 2]


def test_a_sync_with_nothing_to_do_writes_nothing(site, audit):
    site.deploy(config_map("c"))
    audit.clear()
    assert "already in sync" in site.sync().out
    assert audit.writes(user=site.kube.sandbox.user) == []


class TestWatch:
    def value(self, site):
        return (site.get("ConfigMap", "c") or {}).get("data", {}).get("a")

    def test_it_needs_yes(self, site):
        assert "--yes" in site.run("sync", "--watch").expect(1).err

    def test_it_follows_commits_heals_drift_and_obeys_a_rollback(self, site, kube):
        first = site.commit(config_map("c", a="1"), hook("h"))
        with site.spawn("sync", "--watch", "--yes", "--ref", "main") as process:
            process.says("in sync at")
            uid = site.uid("Job", "h")
            site.edit("ConfigMap", "c", {"data": {"a": "drift"}})
            kube.wait_for(lambda: self.value(site) == "1")
            second = site.commit(config_map("c", a="2"), hook("h"))
            assert site.uid("Job", "h") == uid
            process.says(f"in sync at main@{second[:7]}")
            assert site.uid("Job", "h") != uid
            site.run("rollback", "--yes", "--to", first).expect(0)
            process.says("held by a rollback")
            assert self.value(site) == "1"
            site.commit(config_map("c", a="3"))
            kube.wait_for(lambda: self.value(site) == "3")
            process.terminate()
            assert process.wait(30) == 0

    def test_it_halts_on_an_accident_and_never_prunes_a_dangerous_kind(self, site, kube):
        space = manifest("v1", "Namespace", f"{site.namespace}-b")
        site.deploy(config_map("c", a="1"), space)
        site.commit()
        with site.spawn("sync", "--watch", "--yes", "--allow-dangerous") as process:
            process.says("halted: the build is empty")
            assert self.value(site) == "1"
            site.commit(config_map("c", a="2"))
            process.says("Done: 1 updated, 1 kept")
        assert site.get("Namespace", space["metadata"]["name"])["status"]["phase"] == "Active"

    def test_it_backs_off_and_a_fix_does_not_wait_behind_a_broken_rollout(self, site):
        site.commit(config_map("c"), hook("h", outcome="fail"))
        with site.spawn("sync", "--watch", "--yes") as process:
            process.says("trying again in 4 s")
            site.commit(workload("Deployment", "web", outcome="image-pull"))
            process.says("web: waiting")
            fixed = site.commit(workload("Deployment", "web"))
            process.says(f"in sync at main@{fixed[:7]}")

    def test_it_reloads_the_config_and_outlives_a_bad_one(self, site, kube):
        site.repo.write("b/c.yaml", config_map("b"))
        site.configure(paths=[{"glob": "objects.yaml"}])
        site.commit(config_map("c", a="1"))
        with site.spawn("sync", "--watch", "--yes") as process:
            process.says("in sync at")
            site.configure(paths=[{"glob": "objects.yaml"}], prune="sometimes")
            process.says("the last good config")
            site.edit("ConfigMap", "c", {"data": {"a": "drift"}})
            kube.wait_for(lambda: self.value(site) == "1")
            site.configure()
            kube.wait_for(lambda: site.get("ConfigMap", "b"))

    def test_files_that_move_with_their_glob_are_not_pruned(self, site, kube):
        def commit(folder, **settings):
            site.configure(paths=[{"glob": "objects.yaml"}, {"glob": f"{folder}/*"}], **settings)
            return site.commit(config_map("c"))

        site.repo.write("old/m.yaml", config_map("moves"))
        commit("old")
        with site.spawn("sync", "--watch", "--yes") as process:
            process.says("in sync at")
            uid = site.uid("ConfigMap", "moves")
            site.repo.git("mv", "old", "new")
            process.says(f"nothing to do at main@{commit('new', prune='a typo')[:7]}")
            process.says(f"in sync at main@{commit('new')[:7]}")
        assert site.uid("ConfigMap", "moves") == uid

    def test_the_rest_of_a_partial_sync_gets_its_hooks_and_a_hang_up_waits(self, site):
        site.commit(config_map("c"), hook("migrate"), GATE, AFTER)
        site.sync("--only", "cm/c")
        with site.spawn("sync", "--watch", "--yes") as process:
            process.says("gate: waiting")
            process.send_signal(signal.SIGHUP)
            open_gate(site)
            assert process.wait(30) == 0
        assert site.get("Job", "migrate")
        assert site.get("ConfigMap", "after")

    def test_a_heal_runs_no_hook_under_exclude_nor_when_it_is_tried_again(self, site, kube, proxy):
        site.commit(config_map("c", a="1"), config_map("left-out"), hook("h"))
        flags = ("--watch", "--yes", "--exclude", "cm/left-out")
        with site.spawn("sync", *flags, kubeconfig=proxy.kubeconfig) as process:
            process.says("in sync at")
            uid = site.uid("Job", "h")
            proxy.rule = fault_proxy.first(
                1, 422, lambda sent: fault_proxy.is_write(sent) and sent.path.endswith("/c")
            )
            site.edit("ConfigMap", "c", {"data": {"a": "drift"}})
            process.says("trying again in")
            kube.wait_for(lambda: self.value(site) == "1")
        assert site.uid("Job", "h") == uid
