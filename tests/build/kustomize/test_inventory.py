"""The `inventory:` field. The hashes are those that kustomize gave while it had the field."""

import json

import pytest

from core.model.errors import InputError
from tests.build.kustomize.peer import build, write

OBJECTS = """\
apiVersion: apps/v1beta2
kind: Deployment
metadata: {name: mysql}
spec:
  template:
    spec:
      containers:
      - name: db
        env:
        - {name: A, valueFrom: {secretKeyRef: {name: pass}}}
        - {name: B, valueFrom: {secretKeyRef: {name: pass}}}
---
{apiVersion: v1, kind: Service, metadata: {name: mmmysql}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pass}}
"""


def inventory(name="inv", namespace="default", kind="ConfigMap"):
    return {"inventory": {"type": kind, "configMap": {"name": name, "namespace": namespace}}}


def built_with(folder, **fields):
    kustomization = {"resources": ["objects.yaml"], **fields}
    return build(write(folder, {"objects.yaml": OBJECTS, "kustomization.yaml": kustomization}))


def test_lists_final_names_with_their_referrers(tmp_path):
    built = built_with(tmp_path, namespace="default", namePrefix="my-", **inventory())
    assert built.legacy_inventory is built.manifests[-1]
    assert built.legacy_inventory.body == {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "name": "inv",
            "namespace": "default",
            "annotations": {
                "kustomize.config.k8s.io/Inventory": (
                    '{"current":{"apps_v1beta2_Deployment|default|my-mysql":null,'
                    '"~G_v1_Secret|default|my-pass":[{"group":"apps","version":"v1beta2",'
                    '"kind":"Deployment","name":"my-mysql","namespace":"default"}],'
                    '"~G_v1_Service|default|my-mmmysql":null}}'
                ),
                "kustomize.config.k8s.io/InventoryHash": "kd67f7ht8t",
            },
        },
    }


def test_an_object_that_was_never_renamed_has_its_referrers_too(tmp_path):
    built = built_with(tmp_path, **inventory(namespace=""))
    annotations = built.legacy_inventory.body["metadata"]["annotations"]
    current = json.loads(annotations["kustomize.config.k8s.io/Inventory"])["current"]
    assert [referrer["name"] for referrer in current["~G_v1_Secret|~X|pass"]] == ["mysql"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [(inventory(namespace="other"), "namespace"), (inventory(kind="X"), "type")],
)
def test_another_namespace_or_type_gives_a_notice_and_no_object(tmp_path, fields, cause):
    built = built_with(tmp_path, namespace="default", **fields)
    assert (built.legacy_inventory, len(built.manifests)) == (None, 3)
    assert f"no inventory is made: its {cause}" in built.notices[0]


def test_only_the_top_kustomization_has_one(tmp_path):
    built_with(tmp_path / "base", namespace="default", **inventory())
    top = build(write(tmp_path, {"kustomization.yaml": {"resources": ["base"]}}))
    assert (top.legacy_inventory, len(top.manifests)) == (None, 3)


def test_a_name_that_is_taken_is_an_error(tmp_path):
    taken = [{"name": "inv", "options": {"disableNameSuffixHash": True}}]
    with pytest.raises(InputError, match="give the inventory another name"):
        built_with(tmp_path, namespace="default", configMapGenerator=taken, **inventory())
