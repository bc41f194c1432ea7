"""What operators and new versions of a CRD do to an object. On a real API server."""

import pytest

from tests.support.manifests import manifest
from tests.support.site import definition


def with_versions(group, *names):
    """The last is stored. Only v1 has `mode`, and gives it a default."""
    crd = definition(group)

    def version(name):
        fields = {"size": {"type": "integer"}}
        fields |= {"mode": {"type": "string", "default": "safe"}} if name == "v1" else {}
        spec = {"type": "object", "properties": fields}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        return {"name": name, "served": True, "storage": name == names[-1], "schema": schema}

    return crd | {"spec": crd["spec"] | {"versions": list(map(version, names))}}


@pytest.mark.parametrize(("size", "crd_first"), [(1, True), (2, True), (2, False)])
def test_an_object_moves_to_a_version_that_has_a_new_default(site, kube, size, crd_first):
    group = f"{site.namespace}.example"
    old = manifest(f"{group}/v1beta1", "Widget", "w", spec={"size": 1})
    new, crd = old | {"apiVersion": f"{group}/v1"}, with_versions(group, "v1beta1", "v1")
    site.deploy(with_versions(group, "v1beta1"), old)
    place = ("Widget", "w", site.namespace)
    kube.patch(f"{group}/v1beta1", *place, {"metadata": {"labels": {"a": "b"}}}, manager="operator")
    if crd_first:
        site.deploy(crd, old)
        # Stored anew, it gets the default.
        kube.patch(f"{group}/v1", *place, {"metadata": {"labels": {"c": "d"}}}, manager="migrator")
        assert kube.get(f"{group}/v1", *place)["spec"]["mode"] == "safe"
    site.deploy(crd, new | {"spec": {"size": size}})
    assert kube.get(f"{group}/v1", *place)["spec"] == {"size": size, "mode": "safe"}
    site.plan(code=0)
    site.deploy(crd, new | {"spec": {"size": 3}})
    assert kube.get(f"{group}/v1", *place)["spec"]["size"] == 3


def test_empty_values_that_an_operator_drops_are_no_drift(site, kube):
    def widget(**more):
        spec = {"size": 1, "hosts": [], "debug": False, "tls": {"strict": False}, **more}
        return manifest(f"{group}/v1", "Widget", "w", spec=spec)

    group = f"{site.namespace}.example"
    place = (f"{group}/v1", "Widget", "w", site.namespace)
    site.deploy(definition(group), widget())
    dropped = dict.fromkeys(("hosts", "debug", "tls"))
    kube.patch(*place, {"spec": dropped}, manager="kubectl-edit")
    assert ("spec.debug", None, False) in site.changes("Widget/w", code=1)
    site.sync()

    kube.patch(*place, {"spec": dropped | {"shards": 1}}, manager="operator")
    site.plan(code=0)
    site.sync()
    site.plan(code=0)
    site.commit(definition(group), widget(backups=False))
    assert site.changes("Widget/w", code=1) == [("spec.backups", None, False)]
    site.sync()
    assert kube.get(*place)["spec"] == {"size": 1, "shards": 1, "backups": False}
    site.plan(code=0)
