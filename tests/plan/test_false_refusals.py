"""What Kubernetes would accept, syncs. On a real API server."""

import copy

import pytest

from tests.support.manifests import manifest, workload
from tests.support.policy import API, policy
from tests.support.site import config_map, definition, secret
from tests.support.webhook import Denied, webhook

RBAC = "rbac.authorization.k8s.io/v1"


def test_a_repeated_variable_takes_its_last_value(site):
    body = workload("Deployment", "web")
    env = [{"name": "A", "value": value} for value in "12"]
    body["spec"]["template"]["spec"]["containers"][0]["env"] = env
    assert "repeats env A" in site.deploy(body).err
    live = site.get("Deployment", "web")
    assert live["spec"]["template"]["spec"]["containers"][0]["env"] == env[1:]
    site.plan(code=0)


def test_an_aggregated_role_is_in_sync_once_its_rules_are_filled(site, kube):
    name, rules = site.namespace, [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    part = manifest(RBAC, "ClusterRole", f"{name}-part", rules=rules)
    part["metadata"]["labels"] = {"part-of": name}
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"part-of": name}}]}
    site.deploy(part, manifest(RBAC, "ClusterRole", name, aggregationRule=selectors, rules=[]))
    kube.wait_for(lambda: kube.get(RBAC, "ClusterRole", name).get("rules"))
    assert site.tasks(code=0)[f"ClusterRole/{name}"]["surplus"] == []
    site.run("sync", "--dry-run").expect(0)


def test_replicas_stay_until_the_autoscaler_acts(site):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 9}
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)
    site.deploy(workload("Deployment", "web", 4))
    site.commit(workload("Deployment", "web"), scaler)
    site.sync("--no-wait")
    assert site.get("Deployment", "web")["spec"]["replicas"] == 4
    assert site.tasks(code=0)["Deployment/web"]["surplus"][0]["path"] == "spec.replicas"
    site.edit("Deployment", "web", {"spec": {"replicas": 2}}, "an-autoscaler", subresource="scale")
    site.sync("--no-wait")
    assert site.get("Deployment", "web")["spec"]["replicas"] == 2


class Widgets:
    def __init__(self, site, **fields):
        self.site, self.api = site, f"{site.namespace}.example/v1"
        spec = {"type": "object", "properties": fields}
        schema = {"type": "object", "properties": {"spec": spec}}
        self.crd = definition(f"{site.namespace}.example", schema=schema)

    def commit(self, **spec):
        self.site.commit(self.crd, manifest(self.api, "Widget", "w", spec=spec))

    def spec(self):
        return self.site.kube.get(self.api, "Widget", "w", self.site.namespace)["spec"]

    def operate(self, **spec):
        place = (self.api, "Widget", "w", self.site.namespace)
        self.site.kube.patch(*place, {"spec": spec}, manager="operator")


@pytest.mark.parametrize("rest", [{}, {"tags": {}}], ids=["absent", "empty"])
def test_a_map_may_lose_its_last_key(site, rest):
    text = {"type": "string"}
    widgets = Widgets(site, a=text, tags={"type": "object", "additionalProperties": text})
    widgets.commit(a="1", tags={"k": "v"})
    site.sync()
    widgets.commit(a="1", **rest)
    assert site.changes("Widget/w") == [("spec.tags.k", "v", None)]
    site.sync()
    assert widgets.spec() == {"a": "1", **rest}
    site.plan(code=0)


@pytest.mark.parametrize("ignored", [False, True])
def test_an_operators_defaults_in_a_list_hide_no_change(site, ignored):
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    widgets = Widgets(site, containers={"type": "array", "items": anything}, a={"type": "string"})
    if ignored:
        site.configure(ignore_differences=[{"managed_fields_managers": ["operator"]}])
    widgets.commit(containers=[{"name": "main", "image": "a:1"}])
    site.sync()
    filled = [{"name": "main", "image": "a:1", "pull": "Always"}]
    widgets.operate(containers=filled)
    named = [each["manager"] for each in site.tasks(code=0)["Widget/w"]["surplus"]]
    assert named == ([] if ignored else ["operator"])
    widgets.commit(containers=[{"name": "main", "image": "a:1"}], a="1")
    site.sync()
    assert widgets.spec()["containers"] == filled
    widgets.commit(containers=[{"name": "main", "image": "a:2"}], a="1")
    assert ("spec.containers[main].image", "a:1", "a:2") in site.changes("Widget/w")
    site.sync()
    widgets.operate(containers=[{"name": "main", "image": "theirs"}])
    assert site.actions() == ({} if ignored else {"Widget/w": "blocked"})


def test_an_empty_value_is_left_to_the_controller_that_fills_it(site):
    site.deploy(config_map("c", bundle=""))
    site.edit("ConfigMap", "c", {"data": {"bundle": "PEM"}}, "injector")
    site.deploy(config_map("c", bundle="", more="1"))
    assert site.get("ConfigMap", "c")["data"] == {"bundle": "PEM", "more": "1"}


def test_a_raised_quota_goes_before_what_needs_the_room(site, kube):
    def quota(count):
        return manifest("v1", "ResourceQuota", "q", spec={"hard": {"secrets": count}})

    site.deploy(quota("0"))
    kube.wait_for(lambda: site.get("ResourceQuota", "q")["status"].get("used"))
    site.commit(quota("1"), secret("s"))
    assert "not checked by the server" in site.tasks()["Secret/s"]["notes"][0]
    site.sync()
    site.commit(quota("1"), secret("s"), secret("t"))
    assert site.actions() == {"Secret/t": "blocked"}


def test_a_loosened_policy_goes_before_what_it_refused(site, kube):
    strict = policy(site.namespace, "secrets", "false")
    site.deploy(*strict)
    site.commit(*strict, secret("s"))
    kube.wait_for(lambda: site.actions() == {"Secret/s": "blocked"})
    site.deploy(*policy(site.namespace, "secrets", "true"), secret("s"))
    assert site.get("Secret", "s")
    for body in strict:
        kube.delete(API, body["kind"], site.namespace)


def test_a_freed_port_can_be_taken(site):
    spec = {"type": "NodePort", "ports": [{"port": 80}]}
    site.deploy(manifest("v1", "Service", "z", spec=spec))
    taken = copy.deepcopy(spec)
    taken["ports"][0]["nodePort"] = site.get("Service", "z")["spec"]["ports"][0]["nodePort"]
    site.deploy(manifest("v1", "Service", "z", spec=taken))
    site.commit(manifest("v1", "Service", "a", spec=taken))
    assert "has left Git, so prune first" in site.tasks()["Service/a"]["reason"]
    inside = manifest("v1", "Service", "z", spec=spec | {"type": "ClusterIP"})
    site.deploy(manifest("v1", "Service", "a", spec=taken), inside)
    site.plan(code=0)


def service(**port):
    return manifest("v1", "Service", "s", spec={"ports": [port]})


@pytest.mark.parametrize("named", [{"name": "http"}, {}], ids=["named", "nameless"])
def test_a_port_whose_number_was_edited_by_hand_is_taken_back(site, named):
    site.deploy(service(port=80, **named))
    edit = [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}]
    site.edit("Service", "s", edit, type="json")
    site.deploy(service(port=82, **named))
    assert [port["port"] for port in site.get("Service", "s")["spec"]["ports"]] == [82]


def test_a_port_whose_number_a_controller_changed_is_a_conflict(site):
    site.deploy(manifest("v1", "Service", "s", spec={"ports": [{"name": "web", "port": 80}]}))
    edit = [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}]
    site.edit("Service", "s", edit, "operator", type="json")
    assert "is held by operator; --force-conflicts" in site.tasks()["Service/s"]["reason"]
    site.sync("--force-conflicts")
    assert [port["port"] for port in site.get("Service", "s")["spec"]["ports"]] == [80]


def test_a_key_that_was_added_by_hand_as_binary_data(site):
    site.deploy(manifest("v1", "ConfigMap", "c"))
    site.edit("ConfigMap", "c", {"binaryData": {"a.txt": "", "b": ""}})
    site.deploy(manifest("v1", "ConfigMap", "c", data={"a.txt": "text"}))
    assert site.get("ConfigMap", "c")["binaryData"] == {"b": ""}


def test_a_probe_leaves_git_though_somebody_set_a_part_of_it(site):
    plain, probed = (workload("Deployment", "w", 0, probed=False) for _ in range(2))
    probed["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = {"grpc": {"port": 3}}
    site.deploy(probed)
    place = "/spec/template/spec/containers/0/readinessProbe/periodSeconds"
    site.edit("Deployment", "w", [{"op": "add", "path": place, "value": 5}], type="json")
    site.deploy(plain)
    assert "readinessProbe" not in str(site.get("Deployment", "w")["spec"])


def test_a_port_whose_protocol_was_edited_by_hand_is_taken_back(site):
    site.deploy(service(port=80, name="web"))
    edit = [{"op": "replace", "path": "/spec/ports/0/protocol", "value": "UDP"}]
    site.edit("Service", "s", edit, type="json")
    site.sync()
    assert [port["protocol"] for port in site.get("Service", "s")["spec"]["ports"]] == ["TCP"]


def test_a_filled_list_stays_with_its_controller_though_it_is_the_whole_spec(site):
    limits = manifest("v1", "LimitRange", "l", spec={"limits": [{"type": "Container"}]})
    site.deploy(limits)
    filled = {"limits": [{"type": "Container", "default": {"cpu": "2"}}]}
    site.edit("LimitRange", "l", {"spec": filled}, "operator")
    site.deploy(limits | {"metadata": {"name": "l", "labels": {"a": "b"}}})
    site.plan(code=0)


def test_an_object_is_adopted_in_another_api_version(site, kube):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "w"}
    spec = {"scaleTargetRef": target, "maxReplicas": 3}
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "h", spec=spec)
    kube.apply(scaler, "kubectl", site.namespace)
    site.commit(scaler | {"apiVersion": "autoscaling/v1"})
    site.sync("--no-wait", "--inventory-policy=adopt_all")
    site.plan(code=0)


def budget(**limit):
    return manifest("policy/v1", "PodDisruptionBudget", "s", spec=limit)


def balancer(kind):
    return manifest("v1", "Service", "s", spec={"type": kind, "ports": [{"port": 80}]})


@pytest.mark.parametrize(
    ("before", "edit", "after", "gone"),
    [
        (budget(), {"maxUnavailable": 1}, budget(minAvailable=1), "spec.maxUnavailable"),
        (
            balancer("LoadBalancer"),
            {"loadBalancerSourceRanges": ["127.0.0.0/24"]},
            balancer("NodePort"),
            "spec.loadBalancerSourceRanges",
        ),
        (
            service(port=80, name="a"),
            {"ports": [{"port": 81, "name": "b"}]},
            service(port=82),
            "spec.ports[81]",
        ),
    ],
)
def test_a_hand_edit_that_cannot_stand_beside_git_goes(site, kube, before, edit, after, gone):
    site.commit(before)
    site.sync("--no-wait")
    place = (before["apiVersion"], before["kind"], "s", site.namespace)
    kube.patch(*place, {"spec": edit}, manager="kubectl-edit")
    site.commit(after)
    changes = site.changes(f"{after['kind']}/s")
    assert gone in [path for path, _, desired in changes if desired is None]
    site.sync("--no-wait")
    site.plan(code=0)


def test_a_volume_may_leave_the_type_that_it_had_by_default(site):
    for volume in ({"name": "v"}, {"name": "v", "configMap": {"name": "c"}}):
        site.deploy(workload("Deployment", "web", 0, {"volumes": [volume]}))
    assert site.tasks(code=0)["Deployment/web"]["surplus"] == []


def test_a_claim_may_spell_out_what_the_cluster_fills_in(site):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec |= {"volumeName": "", "storageClassName": None}
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "x"}}]
    user = workload("Deployment", "user", 1, {"volumes": volumes})
    site.deploy(manifest("v1", "PersistentVolumeClaim", "x", spec=spec), user)
    assert site.tasks(code=0)["PersistentVolumeClaim/x"]["surplus"] == []


def test_a_rule_of_the_crd_can_make_a_field_immutable(site):
    fixed = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    widgets = Widgets(site, a=fixed)
    widgets.commit(a="1")
    site.sync()
    widgets.commit(a="2")
    assert "spec.a is immutable; --allow-replace" in site.tasks()["Widget/w"]["reason"]


@pytest.mark.parametrize(
    ("why", "action"), [("may not change a", "replace"), ("frozen", "blocked")]
)
def test_a_webhook_can_make_a_field_immutable(webhook_site, why, action):
    def admit(body):
        if body["metadata"]["name"] == "c" and body["metadata"].get("resourceVersion"):
            raise Denied(why)

    site = webhook_site
    site.deploy(config_map("c", a="1"))
    site.commit(config_map("c", a="2"))
    with webhook(site, ["configmaps"], admit):
        assert site.actions("--allow-replace") == {"ConfigMap/c": action}
