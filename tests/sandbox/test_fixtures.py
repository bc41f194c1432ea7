"""The shared fixtures do what other tests rely on."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from core.folders import cache_folder
from tests.support.terminal import Terminal


def test_the_users_files_are_out_of_sight(home):
    assert Path.home() == home
    assert cache_folder().is_relative_to(home)
    assert "KUBECONFIG" not in os.environ
    assert subprocess.run(["git", "config", "--list"], cwd=home, capture_output=True).stdout == b""


def test_repo_commits_writes_and_removals(repo):
    repo.write("a/one.yaml", {"kind": "One"})
    repo.write("two.yaml", "kind: Two\n")
    first = repo.commit()
    repo.remove("two.yaml")
    assert repo.commit() != first
    assert repo.git("ls-files") == "a/one.yaml"


def test_an_account_has_just_its_rights_and_is_audited(kube, namespace, audit, tool):
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create"]}
    account = kube.kubeconfig_for([rule], namespace)

    def create(*args):
        command = [tool("kubectl"), "--kubeconfig", account, "create", "configmap", *args]
        return subprocess.run(command, capture_output=True).returncode

    assert create("tried", "-n", namespace, "--dry-run=server") == 0
    assert create("made", "-n", namespace) == 0
    assert create("refused", "-n", "default") == 1
    assert [(each.user, each.namespace, each.code) for each in audit.writes()] == [
        (account.user, namespace, 201),
        (account.user, "default", 403),
    ]
    audit.clear()
    assert audit.requests() == []


def test_kube_round_trip(kube, namespace):
    key = ("v1", "ConfigMap", "a", namespace)
    kube.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", namespace=namespace)
    kube.patch(*key, {"data": {"k": "v"}})
    assert kube.kubectl("get", "cm/a", "-n", namespace, "-o=jsonpath={.data.k}").stdout == "v"
    kube.delete(*key, wait=True)
    assert kube.get(*key) is None


def test_the_terminal_shows_only_the_current_screen():
    script = r"name = input('stale? '); print('\x1b[2J\x1b[Hhello', name); input(); exit(3)"
    with Terminal([sys.executable, "-c", script], env=dict(os.environ)) as terminal:
        terminal.wait_for("stale?")
        terminal.press("x", "enter")
        terminal.wait_for("hello x")
        with pytest.raises(AssertionError, match=r"\|hello x"):
            terminal.wait_for("stale?", timeout=0.1)
        terminal.press("enter")
        assert terminal.wait_for_exit() == 3
