"""Restarts and repairs."""

import pytest

from core.config.values import JenkinsConfig
from core.model.errors import GitopsError, Refused
from tests.jenkins.rig import Rig, Seen
from tests.support.manifests import workload

pytestmark = pytest.mark.usefixtures("quick_polls")


async def propose(rig, action="restart", monitor=None):
    return await (monitor or rig.monitor).propose((await rig.look(monitor)).report, action)


async def perform(rig, action, monitor=None, said=None, wait=False, timeout=30):
    report = ([] if said is None else said).append
    return await (monitor or rig.monitor).perform(
        action, report, wait_for_builds=wait, timeout=timeout
    )


def writes(rig, audit):
    return [(w.verb, w.resource, w.name) for w in audit.writes(user=rig.kube.sandbox.user)]


def strip_labels(rig):
    patch = {"metadata": {"labels": {"watch": None, "app": "mine", "kept": "yes"}}}
    rig.kube.patch("v1", "ConfigMap", f"{rig.name}-casc", rig.namespace, patch)


async def test_452_493_1056_the_proposal_says_what_is_lost(rig, audit):
    rig.jenkins.busy_executors = lambda: 2
    action = await propose(rig.start())
    assert (action.running_builds, action.deletes) == (2, True)
    text = "\n".join(action.impact)
    for phrase in ("2 running builds", "home is temporary", "will be lost", "no backup is config"):
        assert phrase in text
    backup = {"containerName": "b", "action": {}, "interval": 30}
    rig.edit(backup=backup | {"makeBackupBeforePodDeletion": True})
    rig.status(lastBackup=41)
    text = "\n".join((await propose(rig)).impact)
    assert "a backup is made before the pod goes" in text
    assert "number 41" in text
    assert writes(rig, audit) == []


async def test_the_proposal_warns_that_the_operator_is_down(kube, jenkins, namespace, monitors):
    rig = Rig(kube, jenkins, namespace, monitors)
    rig.operator["spec"]["replicas"] = 0
    rig.objects.append(rig.operator)
    assert any("Jenkins stays down" in line for line in (await propose(rig.start())).impact)


def test_a_plan_warns_that_an_upgrade_of_the_operator_costs_the_pod(site):
    operator = workload("Deployment", "operator", 0)
    for step, tag in ((site.deploy, "v0.8.0"), (site.commit, "v0.8.1")):
        operator["spec"]["template"]["spec"]["containers"][0]["image"] = f"a/jenkins-operator:{tag}"
        step(operator)
    assert "recreates each Jenkins pod" in site.tasks()["Deployment/operator"]["impact"][-1]


@pytest.mark.parametrize("kind", ["builds_on_offline_agent", "pipelines"])
async def test_builds_that_jenkins_does_not_count_as_busy(rig, kind):
    setattr(rig.jenkins, kind, lambda: 1)
    assert (await propose(rig.start())).running_builds == 1


async def test_a_restart_waits_for_builds_and_follows_it_back(rig, audit):
    busy = iter([1, 2, 1])
    rig.jenkins.busy_executors = lambda: next(busy, 0)
    action, said = await propose(rig.start()), []
    with rig.operating(0.3):
        message = await perform(rig, action, said=said, wait=True)
    assert "is healthy" in message
    assert said[:3] == [
        "waiting for builds to finish: 2 running builds",
        "waiting for builds to finish: 1 running build",
        f"deleting pod {rig.pod_name}",
    ]
    assert rig.live_pod()["metadata"]["uid"] != action.uid
    assert writes(rig, audit) == [("delete", "pods", rig.pod_name)]
    assert (
        audit.writes(verb="delete", name=rig.pod_name)[0].body["preconditions"]["uid"] == action.uid
    )
    (await rig.look()).says("restart-loop", "ok", "0 restarts")


async def test_a_restart_is_refused_when_things_moved(rig, audit):
    action = await propose(rig.start())
    rig.jenkins.busy_executors = lambda: 1
    with pytest.raises(Refused, match="a build started"):
        await perform(rig, action)
    with pytest.raises(Refused, match=r"gave up.*1 running build"):
        await perform(rig, action, wait=True, timeout=0.1)
    rig.jenkins.starting = True
    with pytest.raises(Refused, match="cannot wait for builds"):
        await perform(rig, action, wait=True)
    assert (await propose(rig)).running_builds is None
    rig.delete_pod()
    with pytest.raises(Refused, match="there is no pod"):
        await perform(rig, action)
    rig.create_pod()
    with pytest.raises(Refused, match="was replaced"):
        await perform(rig, action)
    assert writes(rig, audit) == []


async def test_a_jenkins_that_does_not_come_back_fails_the_restart(rig):
    with pytest.raises(GitopsError, match=r"deleted, but .* does not exist") as raised:
        await perform(rig, await propose(rig.start()), timeout=0.2)
    assert not isinstance(raised.value, Refused)


async def test_read_only_has_no_actions(rig, audit):
    strip_labels(rig.start())
    action, monitor = await propose(rig), rig.monitors(namespace=rig.namespace, read_only=True)
    assert not any(check.repairable for check in (await rig.look(monitor)).report.checks)
    with pytest.raises(Refused, match="read-only"):
        await propose(rig, monitor=monitor)
    with pytest.raises(Refused, match="read-only"):
        await perform(rig, action, monitor)
    assert writes(rig, audit) == []


async def test_a_plain_url_cannot_be_restarted(monitors, jenkins, shared_namespace):
    monitor = monitors(JenkinsConfig("plain", jenkins.url), namespace=shared_namespace)
    with pytest.raises(Refused, match="URL alone"):
        await monitor.propose(Seen(await monitor.inspect("plain")).report, "restart")


async def test_watch_labels_are_repaired(rig, audit):
    strip_labels(rig.start())
    action = await propose(rig, "watch-labels")
    assert "gets app=jenkins-operator (now mine), watch=true" in action.impact[0]
    assert not action.deletes
    await perform(rig, action)
    assert writes(rig, audit) == [("patch", "configmaps", f"{rig.name}-casc")]
    labels = rig.kube.get("v1", "ConfigMap", f"{rig.name}-casc", rig.namespace)["metadata"][
        "labels"
    ]
    assert labels["kept"] == "yes"
    (await rig.look()).says("watch-labels", "ok")
    with pytest.raises(Refused, match="offers no repair"):
        await perform(rig, action)


async def test_a_repair_is_refused_for_a_new_object_of_the_same_name(rig, audit):
    strip_labels(rig.start())
    action = await propose(rig, "watch-labels")
    rig.kube.delete("v1", "ConfigMap", f"{rig.name}-casc", rig.namespace)
    rig.install()
    strip_labels(rig)
    with pytest.raises(Refused, match="things changed"):
        await perform(rig, action)
    assert writes(rig, audit) == []


@pytest.mark.parametrize(("check", "crumbs"), [("token-fresh", True), ("api-auth", False)])
async def test_the_token_is_renewed(rig, check, crumbs):
    rig.start().jenkins.tokens.clear()
    rig.jenkins.uses_crumbs = crumbs
    if check == "token-fresh":
        rig.set_secret(tokenCreationTime="2020-01-01T00:00:00Z")
    said = []
    said.append(await perform(rig, await propose(rig, check), said=said))
    assert rig.jenkins.tokens == {rig.secret("token")}
    assert rig.secret("token") not in repr(said)
    seen = await rig.look()
    seen.says("api-auth", "ok", "API token")
    assert seen.report.verdict == "ok"


async def test_no_token_is_made_that_could_not_be_stored(rig):
    rig.start().set_secret(token=None)
    rig.jenkins.tokens.clear()
    rules = [
        {"apiGroups": ["jenkins.io", ""], "resources": ["*"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["pods/portforward"], "verbs": ["create"]},
    ]
    account = rig.kube.kubeconfig_for(rules, rig.namespace)
    monitor = rig.monitors(kubeconfig=account, namespace=rig.namespace)
    with pytest.raises(Refused, match=r"nothing was written.*cannot patch"):
        await perform(rig, await propose(rig, "token-fresh", monitor), monitor)
    assert rig.jenkins.tokens == set()
