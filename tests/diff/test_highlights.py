"""What a diff opens with, what it folds, and `--only` and `--exclude`."""

import pytest

from tests.support.manifests import manifest, workload
from tests.support.site import config_map


def release(version, resources):
    rules = [{"apiGroups": [""], "verbs": ["get"], "resources": resources}]
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "reader", rules=rules)
    objects = [role, workload("Deployment", "web"), *(config_map(f"c{n}") for n in range(120))]
    for each in objects:
        each["metadata"]["labels"] = {"version": version}
    return objects


@pytest.fixture
def bump(repo):
    repo.write("objects.yaml", release("v1", ["pods"]))
    repo.commit()
    repo.write("objects.yaml", release("v2", ["pods", "secrets"]))
    return "--base", "HEAD"


def test_a_bump_of_122_objects_fits_one_screen_and_opens_with_the_role(diff, bump):
    lines = diff(*bump).expect(1).out.splitlines()
    assert lines[1:4] == [
        "rights    ClusterRole reader: gains get on secrets",
        "repeated  metadata.labels.version in 122 objects",
        "also      changes 1 ClusterRole",
    ]
    assert sum(len(line) // 80 + 1 for line in lines) < 24
    assert lines[-1] == "Differences: 122 to update"


def test_nothing_is_dropped_from_json_and_what_is_folded_unfolds(diff, bump):
    (project,) = diff.projects(*bump).values()
    assert sum(bool(task["changes"]) for task in project["tasks"]) == 122
    key = {"group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "namespace": ""}
    text = "ClusterRole reader: gains get on secrets"
    assert project["highlights"] == [
        {"topic": "rights", "text": text, "objects": [key | {"name": "reader"}]}
    ]
    assert diff(*bump, "--unfold").out.count("metadata.labels.version") == 122
    shown, _, folded = diff(*bump, "-o", "markdown").out.partition("<details>")
    assert shown.index(text) < shown.index("122 objects:")
    assert "default/c119" in folded and "default/c119" not in shown


def test_a_terminal_ends_with_the_highlights_that_have_scrolled_away(repo, bump, terminal):
    screen = terminal("diff", *bump, "--unfold", cwd=repo.path, columns=80, rows=24)
    screen.wait_for("Differences: 122 to update")
    assert "gains get on secrets" in screen.picture()


def test_only_and_exclude(diff, bump):
    assert len(diff.changes(*bump, "--only", "cm/c1?,deployments/*")) == 11
    said = diff(*bump, "--exclude", "clusterrole/*", "--exclude", "configmap/*").expect(1).out
    assert "secrets" not in said
    assert said.endswith("Differences: 1 to update (and 121 changed objects not selected)\n")
    diff(*bump, "--exclude", "*/*").expect(0)
    assert "no object matches cm/typo" in diff(*bump, "--only", "cm/typo").expect(2).err
    assert "neither KIND/NAME" in diff(*bump, "--only", "web").expect(2).err


TEMPLATE = """
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData: {token: "{{ .Values.token }}"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: hook}
spec: {rules: [{host: a.example, http: {paths: [{path: "/{{ .Values.token }}"}]}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: p}
spec: {containers: [{name: c, image: "r/{{ .Values.token }}:1"}]}
"""


def test_a_secret_value_is_in_no_highlight(repo, diff, tools_on_path):
    repo.write("Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    repo.write("templates/all.yaml", TEMPLATE)
    repo.write("values.yaml", {"token": "zq81canary-old"})
    repo.commit()
    repo.write("values.yaml", {"token": "zq82canary-new"})
    repo.write("templates/all.yaml", TEMPLATE.replace("a.example", "b.example").replace(":1", ":2"))
    for form in ("text", "markdown", "json"):
        said = diff("--base", "HEAD", "-o", form).expect(1).text
        assert "exposes b.example/(hidden)" in said and "canary" not in said
