"""The demo's story, told with the real kustomize and kubectl."""

import subprocess

import pytest
import yaml

from core.model.errors import GitopsError
from core.sandbox.demo import create_demo_repository


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def build(tool, demo):
    documents = yaml.safe_load_all(run(tool("kustomize"), "build", demo.source))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents}


def test_the_second_commit_creates_changes_and_prunes(tmp_path, tool, home):
    (home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    demo = create_demo_repository(tmp_path / "shop")
    first = build(tool, demo)
    demo.advance()
    second = build(tool, demo)

    assert sorted(kind for kind, _ in second.keys() - first) == ["ConfigMap", "Deployment"]
    assert sorted(kind for kind, _ in first.keys() - second) == ["ConfigMap", "Service"]
    changed = {
        name for kind, name in first.keys() & second if first[kind, name] != second[kind, name]
    }
    assert changed == {"web", "migrate", "smoke-test"}
    assert "shop/web:1.4.2" in str(second["Deployment", "web"])
    notes = [each["metadata"].get("annotations", {}) for each in second.values()]
    assert {each.get("argocd.argoproj.io/sync-wave", "0") for each in notes} == {"0", "1", "2"}
    assert run("git", "-C", demo.path, "log", "--format=%an") == "gitops-tui demo\n" * 2
    assert run("git", "-C", demo.path, "status", "--short", "--branch") == "## main\n"


def test_the_first_commit_runs_and_drifts(tmp_path, tool, sandbox, kube, namespace, monkeypatch):
    demo = create_demo_repository(tmp_path)
    # Other tests sync the demo into its own namespace.
    monkeypatch.setattr(type(demo), "namespace", namespace)
    for (kind, _), body in build(tool, demo).items():
        if kind != "Namespace":
            body["metadata"]["namespace"] = namespace
            kube.apply(body)
    kube.kubectl("wait", "-n", namespace, "--for=condition=Complete", "job/migrate")
    assert "schema is up to date" in kube.kubectl("logs", "-n", namespace, "job/migrate").stdout
    demo.edit_by_hand(sandbox)
    web = kube.get("apps/v1", "Deployment", "web", namespace)
    assert web["spec"]["replicas"] == 5
    assert "kubectl-scale" in {entry["manager"] for entry in web["metadata"]["managedFields"]}


def test_a_folder_in_use_is_refused(tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(GitopsError, match="not an empty folder"):
        create_demo_repository(tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["mine"]
