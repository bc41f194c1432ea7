"""A change is laid at the door of the commit that made it, or of none."""

from tests.support.manifests import manifest, workload
from tests.support.site import config_map


def fields(site, name, *flags):
    return {change["path"]: change for change in site.tasks(*flags)[name]["changes"]}


def test_a_removed_field_names_the_commit_that_removed_it(site):
    web = workload("Deployment", "web", 0)
    container = web["spec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": "OLD", "value": "1"}, {"name": "STAYS", "value": "1"}]
    site.deploy(config_map("c", old="1", stays="1", later="1"), web)
    first = site.commit(config_map("c", stays="1", later="1"), web)
    del container["env"][0]
    second = site.commit(config_map("c", stays="1", later="1"), web)
    site.commit(config_map("c", stays="2", later="1"), web)
    site.repo.write("objects.yaml", [config_map("c", stays="2"), web])
    removed = fields(site, "ConfigMap/c")
    assert (removed["data.old"]["commit"], removed["data.later"]["commit"]) == (first, None)
    assert [change["commit"] for change in fields(site, "Deployment/web").values()] == [second]


def test_our_own_marks_have_no_origin(site):
    site.kube.apply(config_map("c"), namespace=site.namespace)
    site.commit(config_map("c"))
    marks = fields(site, "ConfigMap/c", "--inventory-policy", "adopt_if_no_inventory")
    assert marks and {change["origin"] for change in marks.values()} == {None}


def test_a_node_port_that_git_leaves_open_has_no_number(site):
    ports = [{"name": "a", "port": 80}]
    site.deploy(manifest("v1", "Service", "s", spec={"ports": ports}))
    spec = {"type": "NodePort", "ports": [*ports, {"name": "b", "port": 81}]}
    site.commit(manifest("v1", "Service", "s", spec=spec))
    changes = fields(site, "Service/s")
    assert changes["spec.ports[a].nodePort"]["desired"] == "(chosen by the server)"
    assert changes["spec.ports[b]"]["desired"]["nodePort"] == "(chosen by the server)"
    site.sync()
    site.plan(code=0)
