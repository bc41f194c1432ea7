"""Approvals and freezes from the command line, on a real API server and with real SSH keys."""

import os
import signal
import subprocess

import pytest

from tests.support.approvers import make_key, set_rules
from tests.support.cli import COMMAND, environment
from tests.support.manifests import manifest, workload
from tests.support.site import config_map
from tests.support.terminal import Terminal


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return {name: make_key(folder, name) for name in ("ann", "bob", "eve")}


def sign(site, key, *flags, code=0):
    return site.run("approve", "--yes", "--key", key, *flags).expect(code)


def gate(site, keys, approvals):
    """Syncs a first commit under the rule, which records it."""
    set_rules(site, {name: keys[name] for name in ("ann", "bob")}, approvals=approvals)
    site.commit(config_map("c", a="1"))
    for name in ("ann", "bob")[:approvals]:
        sign(site, keys[name])
    site.sync()


def value(site):
    return site.get("ConfigMap", "c")["data"]["a"]


def test_it_takes_distinct_listed_signers_of_this_very_plan(site, keys):
    gate(site, keys, 2)
    assert site.history()[0]["signers"] == ["ann", "bob"]
    site.commit(config_map("c", a="2"))
    assert "0 of 2 approvals" in site.sync(code=1).err
    for _ in range(2):
        assert "Signed as ann: 1 of 2" in sign(site, keys["ann"]).out
    assert "not among the approvers" in sign(site, keys["eve"], code=1).err
    assert "1 of 2 approvals (ann)" in site.sync(code=1).err
    sign(site, keys["bob"])
    site.edit("ConfigMap", "c", {"data": {"a": "moved"}})
    assert "0 of 2 approvals" in site.sync(code=1).err
    site.edit("ConfigMap", "c", {"data": {"a": "1"}})
    site.sync()
    assert value(site) == "2"
    site.edit("ConfigMap", "c", {"data": {"a": "1"}})  # the same digest again: a replay
    assert "0 of 2 approvals" in site.sync(code=1).err


def test_a_signature_from_another_cluster_does_not_count(site, keys, webhook_kube):
    set_rules(site, {"ann": keys["ann"]}, approvals=1)
    site.commit(config_map("c", a="1"))
    sign(site, keys["ann"])
    (record,) = (c for c in site.list("ConfigMap") if c["metadata"]["name"].endswith("approvals"))
    place = {"name": site.namespace}
    webhook_kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": place})
    record["metadata"] = {name: record["metadata"][name] for name in ("name", "labels")}
    webhook_kube.apply(record, namespace=site.namespace)
    assert "0 of 1" in site.sync(code=1, kubeconfig=webhook_kube.sandbox.kubeconfig).err
    webhook_kube.delete("v1", "Namespace", site.namespace)
    site.sync()


def test_a_commit_can_neither_lower_the_count_nor_add_its_own_key(site, keys):
    gate(site, keys, 1)
    set_rules(site, keys, approvals=1)
    site.commit(config_map("c", a="2"))
    sign(site, keys["eve"], code=1)
    set_rules(site)
    site.commit(config_map("c", a="1"))
    said = site.sync(code=1).err
    assert "changes approvals from 1 to 0" in said
    assert "0 of 1" in said
    sign(site, keys["ann"])
    site.sync()
    site.deploy(config_map("c", a="3"))


def test_prune_and_rollback_need_signatures_and_a_restart_none(site, keys):
    set_rules(site, {"ann": keys["ann"]}, approvals=1)
    first = site.commit(workload("Deployment", "web", 0), config_map("leaves"))
    site.sync("--break-glass", "the first sync")
    assert site.history()[0]["break_glass"] == "the first sync"
    assert "the first sync" in site.list("Event", fields="reason=BreakGlass")[0]["message"]
    site.commit(workload("Deployment", "web", 0))
    assert "0 of 1" in site.run("prune", "--yes").expect(1).err
    sign(site, keys["ann"], "--prune-only")
    site.run("prune", "--yes").expect(0)
    assert "0 of 1" in site.run("rollback", "--yes", "--to", first).expect(1).err
    sign(site, keys["ann"], "--to", first)
    site.run("rollback", "--yes", "--to", first).expect(0)
    site.run("restart", "deployment/web", "--yes", "-c", site.repo.path / "gitops-tui.yaml").expect(
        0
    )


def test_watch_asks_and_an_agents_key_answers(site, keys, kube, monkeypatch, tmp_path_factory):
    gate(site, keys, 1)
    socket = tmp_path_factory.mktemp("agent") / "s"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            kube.wait_for(socket.exists)
            subprocess.run(["ssh-add", "-q", keys["eve"], keys["bob"]], check=True)
            with site.spawn("sync", "--watch", "--yes") as process:
                site.edit("ConfigMap", "c", {"data": {"a": "drift"}})
                process.says("waiting for approvals: 0 of 1")
                assert value(site) == "drift"
                assert "Signed as bob" in site.run("approve", "--yes").expect(0).out
                kube.wait_for(lambda: value(site) == "1")
        finally:
            agent.terminate()


def test_a_signal_at_the_passphrase_ends_ssh_keygen_and_restores_the_echo(site, tmp_path):
    key = make_key(tmp_path, "ann")
    subprocess.run(["ssh-keygen", "-qp", "-N", "open sesame", "-f", key], check=True)
    set_rules(site, {"ann": key}, approvals=1)
    site.commit(config_map("c"))
    words = [*COMMAND, *site.words("approve", "--yes", "--key", key)]
    script = '"$@" </dev/tty & echo "pid $!"; wait $!; echo "exit $?"; read line'
    shell = ["sh", "-c", script, "sh", *words]
    with Terminal(shell, env=environment({"SSH_AUTH_SOCK": None}), rows=60) as terminal:
        pid = int(terminal.wait_for("passphrase").split()[1])
        assert not terminal.child.getecho()
        os.kill(pid, signal.SIGTERM)
        terminal.wait_for("exit 143")
        assert terminal.child.getecho()


def test_a_freeze_holds_everybody_until_it_ends(site, kube):
    site.deploy(config_map("c", a="1"))
    site.run("freeze", "--reason", "release day").expect(0)
    site.commit(config_map("c", a="2"))
    assert site.plan()["freeze"]["reason"] == "release day"
    assert "frozen until it is lifted" in site.sync(code=1).err
    site.sync("--break-glass", "outage")
    site.commit(config_map("c", a="3"))
    with site.spawn("sync", "--watch", "--yes") as process:
        process.says("release day")
        assert value(site) == "2"
        site.run("freeze", "--reason", "a moment more", "--for", "2s").expect(0)
        kube.wait_for(lambda: value(site) == "3")
    site.run("freeze", "--reason", "again").expect(0)
    assert "lifted" in site.run("freeze", "--lift").expect(0).out
    assert site.plan()["freeze"] is None


def test_a_scheduled_freeze_outlives_the_commit_that_drops_it(site):
    set_rules(site, freezes=[{"schedule": "* * * * *", "duration": "1h", "reason": "always"}])
    site.commit(config_map("c", a="1"))
    site.sync("--break-glass", "set up")
    set_rules(site)
    site.commit(config_map("c", a="2"))
    assert "always" in site.sync(code=1).err


def test_an_app_projects_deny_window_is_a_freeze(site):
    window = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
    destination = {"server": "https://kubernetes.default.svc", "namespace": site.namespace}
    url = "https://git.example.com/shop.git"
    site.repo.git("remote", "add", "origin", url)
    spec = {"project": "p", "source": {"repoURL": url, "path": "app"}, "destination": destination}
    site.repo.write("app/c.yaml", config_map("c"))
    site.configure(paths=[{"glob": "objects.yaml"}], expand=True)
    site.commit(
        manifest("argoproj.io/v1alpha1", "AppProject", "p", spec={"syncWindows": [window]}),
        manifest("argoproj.io/v1alpha1", "Application", "shop", spec=spec),
    )
    assert "a sync window" in site.sync(code=1).err
    assert site.get("ConfigMap", "c") is None
