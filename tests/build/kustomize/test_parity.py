"""Named rules and oddities. The real kustomize says what is right."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.build.kustomize.peer import FAILS, ours, theirs, write

APP = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: &labels {tier: front}
  annotations: {version: 1.10, day: 2024-01-01, on: true}
spec:
  paused:
  strategy: null
  minReadySeconds: 1
  selector: {matchLabels: *labels}
  template:
    spec:
      initContainers:
      containers:
      - name: app
        image: app:1
        args: [a, $(V), $$(V)]
        envFrom: [{configMapRef: {name: conf}}]
        env: [{name: A, value: "1"}, {name: B}, {name: A, value: "2"}]
        ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]
        resources: {limits: {cpu: "1"}}
      - {name: side, image: "reg:5000/side@sha256:ab"}
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  a.json: '{"z": {"port": 1}, "html": "<b>"}'
  b.yaml: |
    # top

    server:   # why
        host: 'old'
        tags: [a,   b]

    # about the list
    list:
        - x
"""
CONTAINERS = "spec.template.spec.containers"
SCHEMA = {
    "definitions": {
        "Widget": {
            "properties": {
                "parts": {
                    "x-kubernetes-patch-merge-key": "id",
                    "x-kubernetes-patch-strategy": "merge",
                }
            },
            "x-kubernetes-group-version-kind": [{"group": "x", "version": "v1", "kind": "Widget"}],
        }
    }
}


def patch(content="", metadata="", header="apiVersion: apps/v1, kind: Deployment", **entry):
    text = f"{{{header}, metadata: {{name: web, {metadata}}}, {content}}}"
    return {"patches": [{"patch": text, **entry}]}


def containers(items):
    return patch(f"spec: {{template: {{spec: {{containers: {items}}}}}}}")


def operations(*steps):
    listed = [dict(zip(("op", "path", "value"), step, strict=False)) for step in steps]
    return {"patches": [{"target": {"kind": "Deployment"}, "patch": json.dumps(listed)}]}


def replace(path, value="7", kind="Deployment", **options):
    target = {
        "select": {"kind": kind, "name": "web|settings"},
        "fieldPaths": [path],
        "options": options,
    }
    return {"replacements": [{"sourceValue": value, "targets": [target]}]}


def plugin(kind, role="transformers", metadata=None, **config):
    header = {"apiVersion": "builtin", "kind": kind, "metadata": {"name": "x", **(metadata or {})}}
    return {role: [json.dumps(header | config)]}


def variable(path):
    source = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return {"vars": [{"name": "V", "objref": source, "fieldref": {"fieldpath": path}}]}


BUILDS = {
    "annotations become strings as typed": {},
    "field names match in any case": {"NAMEprefix": "p-"},
    "an alias is a copy": {"labels": [{"pairs": {"a": "b"}}]},
    "overwriting a common label reaches its selector": {"labels": [{"pairs": {"team": "new"}}]},
    "so does a patch": patch(metadata="labels: {team: new}"),
    "any patch drops empty fields and repeated keys": patch("x: 1"),
    "quotes outlive a patched value": containers("[{name: app, resources: {limits: {cpu: 2}}}]"),
    "null deletes a label": patch(metadata="labels: {tier: null}"),
    "but not with a target": patch(metadata="labels: {tier: null}", target={"name": "web"}),
    "patched items come first": containers("[{name: new}, {name: side, tty: true}]"),
    "an item is deleted": containers("[{name: side, $patch: delete}]"),
    "a list is replaced": containers("[{$patch: replace}, {name: new}]"),
    "an item is not replaced": containers("[{name: side, $patch: replace}]"),
    "an item without its key": containers("[{image: new}]"),
    "ports merge by two keys": containers(
        "[{name: app, ports: [{containerPort: 53, protocol: TCP, name: t}, {containerPort: 1}]}]"
    ),
    "an object is deleted": patch("$patch: delete"),
    "null annotations lose the hash": {
        "patches": [
            {"patch": "{apiVersion: v1, kind: ConfigMap, metadata: {name: conf, annotations: }}"}
        ]
    },
    "name and kind change when allowed": patch(
        header="kind: StatefulSet",
        target={"kind": "Deployment"},
        options={"allowKindChange": True, "allowNameChange": True},
    ),
    "replace may add a key": operations(("replace", "/spec/new", 1)),
    "negative indexes": operations(("add", "/spec/template/spec/containers/0/args/-2", "z")),
    "a tag suffix comes twice": {"images": [{"name": "app", "tagSuffix": "-x"}]},
    "a tag drops the digest": {"images": [{"name": "reg:5000/side", "newTag": "2"}]},
    "a replaced field keeps its type": replace("spec.minReadySeconds"),
    "a created field is typed by its text": replace("spec.made.[id=1].value", create=True),
    "wildcards and delimiters": replace(f"{CONTAINERS}.*.image", delimiter=":", index=1),
    "a field inside JSON": replace(r"data.a\.json.z.port", kind="ConfigMap"),
    "a field inside YAML": replace(r"data.b\.yaml.server.host", kind="ConfigMap"),
    "a new field inside YAML": replace(
        r"data.b\.yaml.server.tls.on", kind="ConfigMap", create=True
    ),
    "a var from a list": variable(f"{CONTAINERS}[1].name"),
    "a var keeps its type": variable("spec.minReadySeconds"),
    "a long Secret value is wrapped": {
        "secretGenerator": [{"name": "s", "literals": ["a=" + "x" * 99]}, {"name": "empty"}]
    },
    "hashes escape as Go does": {
        "configMapGenerator": [{"name": "conf", "behavior": "merge", "literals": ["h='<é&>'"]}]
    },
    "build metadata": {
        "buildMetadata": ["originAnnotations", "transformerAnnotations", "managedByLabel"]
    },
    "custom order": {
        "sortOptions": {"order": "legacy", "legacySortOptions": {"orderLast": ["ConfigMap"]}}
    },
    "a custom schema": {"openapi": {"path": "schema.json"}}
    | patch("parts: [{id: b}]", header="apiVersion: x/v1, kind: Widget"),
    "only unset namespaces": plugin(
        "NamespaceTransformer", metadata={"namespace": "ns"}, unsetOnly=True
    ),
    "a value in a file path": plugin(
        "ValueAddTransformer", targets=[{"fieldPath": "spec/dir", "filePathPosition": 1}]
    ),
    "a generator's config": plugin("SecretGenerator", "generators", literals=["a=b"]),
    "a target that matches nothing": patch("x: 1", target={"name": "none"}),
}
FAILURES = {
    "a number for a string": {"images": [{"name": "app", "newTag": 1.2}]},
    "an unknown option": patch("x: 1", options={"force": True}),
    "a patch in another namespace": patch(metadata="namespace: other"),
    "a map for a list": containers("{a: b}"),
    "removing what is not there": operations(("remove", "/spec/none")),
    "adding below null": operations(("add", "/spec/strategy/type", "Recreate")),
    "a failed test": operations(("test", "/spec/minReadySeconds", True)),
    "flow YAML for JSON": {"patches": [{"target": {}, "patch": "[{op: remove, path: /kind}]"}]},
    "text for a number": replace("spec.minReadySeconds", "soon"),
    "a missing target field": replace("spec.none"),
    "a var without its field": variable("spec.none"),
    "replicas of nothing": {"replicas": [{"name": "none", "count": 1}]},
    "a generator without behavior": {"configMapGenerator": [{"name": "conf"}]},
    "a validator that changes": plugin(
        "PrefixTransformer", "validators", prefix="p", fieldSpecs=[{"path": "metadata/name"}]
    ),
}


@pytest.mark.parametrize("name", BUILDS | FAILURES)
def test_same_outcome_as_kustomize(name, tool, tmp_path):
    base = {
        "resources": ["app.yaml", "settings.yaml", "widget.yaml"],
        "commonLabels": {"team": "old"},
        "configMapGenerator": [{"name": "conf", "literals": ["a=1"]}],
    }
    widget = "{apiVersion: x/v1, kind: Widget, metadata: {name: web}, parts: [{id: a}]}"
    fields = (BUILDS | FAILURES)[name]
    files = {
        "base/kustomization.yaml": base,
        "base/app.yaml": APP,
        "base/settings.yaml": SETTINGS,
        "base/widget.yaml": widget,
        "schema.json": json.dumps(SCHEMA),
        "kustomization.yaml": {"resources": ["base"], **fields},
    }
    expected = theirs(tool("kustomize"), write(tmp_path, files))
    assert (expected == FAILS) == (name in FAILURES)
    assert ours(tmp_path) == expected


def test_merge_keys_are_those_in_kustomize(tool):
    script = Path(__file__).parents[3] / "scripts" / "generate_merge_keys.py"
    done = subprocess.run([sys.executable, script, "--check", tool("kustomize")], check=False)
    assert done.returncode == 0


@pytest.mark.parametrize("outer", [{}, {"namePrefix": "all-"}, {"nameSuffix": "-all"}])
def test_references_stay_within_each_use_of_one_base(outer, tool, tmp_path):
    binding = (
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b},"
        " subjects: [{kind: ServiceAccount, name: robot, namespace: default}]}"
    )
    account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}"
    files = {
        "base/kustomization.yaml": "resources: [r]\nconfigMapGenerator: [{name: conf}]",
        "base/r": "\n---\n".join([APP, account, binding]),
    }
    uses = [{"namePrefix": f"{name}-"} for name in "abc"]
    uses += [{"namePrefix": "a-", "nameSuffix": f"-{name}"} for name in "xy"]
    uses += [{"namePrefix": f"{name}-", "namespace": name} for name in "def"]
    for number, fields in enumerate(uses):
        files[f"{number}/kustomization.yaml"] = {"resources": ["../base"], **fields}
    tenants = [f"../{number}" for number in range(len(uses))]
    # With an outer suffix, the use without one of its own would be ambiguous.
    tenants = tenants[1:] if "nameSuffix" in outer else tenants
    write(tmp_path, files | {"top/kustomization.yaml": {"resources": tenants, **outer}})
    assert ours(tmp_path, "top") == theirs(tool("kustomize"), tmp_path / "top") != FAILS


@pytest.mark.parametrize(
    "route", ["patches", "operations", "patchesStrategicMerge", "patchesJson6902"]
)
def test_a_block_at_the_very_end_of_an_inline_patch(route, tool, tmp_path):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
    merge, target = f"{head}data:\n  text: |\n    one\n", {"kind": "ConfigMap", "name": "a"}
    operations = {"target": target, "patch": "- op: add\n  path: /data/text\n  value: |\n    one\n"}
    fields = {
        "patches": {"patches": [{"patch": merge}]},
        "operations": {"patches": [operations]},
        "patchesStrategicMerge": {route: [merge]},
        "patchesJson6902": {route: [operations]},
    }[route]
    write(
        tmp_path, {"a": f"{head}data: {{}}", "kustomization.yaml": {"resources": ["a"], **fields}}
    )
    assert ours(tmp_path) == theirs(tool("kustomize"), tmp_path) != FAILS
