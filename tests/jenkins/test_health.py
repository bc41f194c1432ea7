"""A Jenkins resource's health in a sync, and the plan's warning."""

import copy
import time

import pytest

from core.jenkins.checks import CHECKS, run_check
from core.jenkins.controller import Controller
from core.jenkins.pod_differences import COMPARISONS
from core.jenkins.recreation import recreation_warnings
from tests.jenkins.rig import API

STOCK_JAVA = (
    "-XX:MinRAMPercentage=50.0 -XX:MaxRAMPercentage=80.0 "
    "-Djenkins.install.runSetupWizard=false -Djava.awt.headless=true"
)


async def state(rig):
    return (await rig.health()).state


async def test_from_untouched_to_healthy(rig):
    rig.objects, made = [], rig.objects
    rig.install()
    for rig.monitors.ahead in (0, 1000, 0):
        health = await rig.health()
        assert (health.state, "has not got to" in health.message) == ("progressing", True)
    rig.objects = made
    rig.install()
    rig.create_pod()
    assert await state(rig) == "progressing"
    rig.finish_start()
    assert await state(rig) == "healthy"
    rig.jenkins.install("git", "1")
    health = await rig.health()
    assert (health.state, "plugin git" in health.message) == ("healthy", True)
    live = rig.live()
    rig.kube.delete(API, "Jenkins", rig.name, rig.namespace)
    assert (await rig.monitor.health(live)).state == "missing"


@pytest.mark.parametrize(
    "change", [{"labels": {"new": "label"}}, {"plugins": [{"name": "ldap", "version": "1"}]}]
)
async def test_a_change_progresses_until_the_operator_is_overdue(rig, change):
    rig.start().edit(master=change)
    assert await state(rig) == "progressing"
    rig.monitors.ahead = 100
    assert await state(rig) == "progressing"
    rig.monitors.ahead = 130
    assert await state(rig) == "degraded"
    rig.monitors.ahead = 3600  # another sync, much later
    assert await state(rig) == "progressing"


async def test_a_loop_from_before_the_change_is_not_held_against_it(rig):
    rig.start().restart_events("Env has changed", 30, 20, 10)
    rig.delete_pod()
    assert await state(rig) == "progressing"
    rig.restart_events("Env has changed", 0, 0, 0)
    assert await state(rig) == "degraded"


async def test_refused_credentials_degrade_once_jenkins_has_settled(rig):
    rig.start().jenkins.user = "another"
    assert await state(rig) == "progressing"
    rig.monitors.ahead = 40
    assert await state(rig) == "degraded"


async def test_unseen_plugins_give_the_operator_time(rig):
    rules = [{"apiGroups": ["jenkins.io", ""], "resources": ["jenkins", "pods"], "verbs": ["get"]}]
    monitor = rig.monitors(kubeconfig=rig.kube.kubeconfig_for(rules, rig.start().namespace))
    time.sleep(1)  # both times are in whole seconds
    rig.edit(master={"plugins": [{"name": "ldap", "version": "1"}]})
    assert (await rig.health(monitor)).state == "progressing"


def container(**fields):
    return lambda master: master["containers"][0].update(fields)


def plugin(name, version):
    return lambda master: master.update(plugins=[{"name": name, "version": version}])


STOCK = container(env=[], command=None, readinessProbe=None, resources={})
CHANGES = {
    "image": (container(image="example.invalid/new"), "containers[jenkins-master].image changes"),
    "env": (container(env=[{"name": "A", "value": "private"}]), "env[A] is added"),
    "limit": (container(resources={"limits": {"cpu": "2"}}), "resources.limits.cpu changes"),
    "label": (lambda master: master["labels"].update(a="b"), "labels[a] is added"),
    "ignored name": (container(env=[{"name": "KUBERNETES_PORT"}]), "restart in a loop"),
    "omitted default": (
        lambda master: master.update(volumes=[{"name": "v", "secret": {"secretName": "s"}}]),
        "set volumes[v].secret.defaultMode",
    ),
    "label removed": (lambda master: master.update(labels=None), None),
    "toleration": (lambda master: master.update(tolerations=[{"operator": "Exists"}]), None),
    "same quantity": (container(resources={"limits": {"cpu": "1.5"}}), None),
    "ignored field": (container(args=["x"]), None),
    "the operator's defaults wiped": (STOCK, None),
}


async def test_the_warning_agrees_with_the_checks_after_the_change(rig):
    rig.container["env"][0]["value"] = rig.pod_container["env"][1]["value"] = STOCK_JAVA
    live = rig.start().live()
    path = rig.kube.path(API, "Jenkins", rig.name, rig.namespace)
    for name, (change, phrase) in CHANGES.items():
        spec = copy.deepcopy(live["spec"])
        change(spec["master"])
        after = rig.kube.request("PUT", path, rig.live() | {"spec": spec})
        text = "\n".join(recreation_warnings(live, after))
        assert (phrase in text and "will be lost" in text) if phrase else not text, (name, text)
        assert "private" not in text
        assert bool((await rig.look()).having("fail") & set(COMPARISONS)) == bool(phrase), name


@pytest.mark.parametrize(
    ("version", "change", "phrase"),
    [
        ("v0.8.0", plugin("ldap", "1"), "plugin ldap is added"),
        ("v0.7.1", plugin("git", "2"), "plugin git changes to 2"),
        ("v0.8.0", plugin("git", "2"), None),
        ("v0.7.1", lambda master: master.update(plugins=[]), None),
        ("", container(env=[{"name": "JENKINS_OPTS", "value": "--x"}]), "operator will crash"),
    ],
)
def test_warnings_that_depend_on_the_operator(version, change, phrase):
    master = {
        "containers": [{"name": "jenkins-master"}],
        "plugins": [{"name": "git", "version": "1"}],
    }
    status = {"operatorVersion": version, "lastBackup": 1}
    live = {"metadata": {"name": "ci"}, "spec": {"master": master}, "status": status}
    after = copy.deepcopy(live)
    change(after["spec"]["master"])
    warnings = recreation_warnings(live, after)
    assert phrase in warnings[0] if phrase else warnings == ()
    status["lastBackup"] += 1
    assert recreation_warnings(live, after) == warnings


ODD = (None, "text", 7, [], [None, "x", {}], {}, {"name": [1]}, [{"name": {}, "env": 1}])


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


async def test_a_resource_of_any_shape_is_reported_on(rig):
    """Old CRDs have no schema."""
    live = rig.start().live()
    observed = (await rig.monitor._inspector.inspect(Controller.of(live))).observed
    observed.objects = type("Absent", (dict,), {"__missing__": lambda *_: None})(observed.objects)
    odd = copy.deepcopy(live)
    failed = set()
    for holder, key in [*places(odd["spec"]), *places(odd["status"]), (odd, "spec")]:
        original = holder[key]
        for holder[key] in ODD:
            observed.controller = Controller.of(odd)
            results = [run_check(name, check, observed) for name, check in CHECKS.items()]
            failed |= {result.id for result in results if result.verdict == "fail"}
            recreation_warnings(live, odd)
            recreation_warnings(odd, live)
        holder[key] = original
    assert {"env", "image", "plugins", "api-auth"} <= failed
