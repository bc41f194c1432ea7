"""Controllers from the official Helm chart."""

import time

import pytest
import yaml

from core.model.times import format_time
from tests.jenkins.rig import Seen
from tests.support.manifests import workload

RELEASE = """
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: ci-jenkins}
  data: {plugins.txt: "git:5.5.2\\n# a comment\\n\\nldap\\nkubernetes:latest"}
- apiVersion: v1
  kind: Service
  metadata: {name: ci-jenkins}
  spec: {ports: [{name: http, port: 8080}]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: ci-jenkins
    labels: &labels
      app.kubernetes.io/component: jenkins-controller
      app.kubernetes.io/name: jenkins
  spec:
    selector: {matchLabels: *labels}
    template:
      metadata: {labels: *labels}
      spec:
        terminationGracePeriodSeconds: 0
        initContainers: [{name: init, image: example.invalid/jenkins}]
        containers:
          - {name: config-reload, image: example.invalid/sidecar}
          - name: jenkins
            image: example.invalid/jenkins
            ports: [{name: http, containerPort: 8081}]
            env: [{name: JENKINS_OPTS, value: " --webroot=/var/war  --prefix=/ci "}]
        volumes:
          - {name: jenkins-home, persistentVolumeClaim: {claimName: ci-jenkins}}
          - name: jenkins-secrets
            projected:
              sources:
                - secret:
                    name: existing
                    items:
                      - {key: who, path: chart-admin-username}
                      - {key: word, path: chart-admin-password}
"""
CONFLICT = (
    "Plugin git:5.1.0 (via git-client:4.5.0) depends on configuration-as-code:1670.v564dc8b_982d0, "
    "but there is an older version defined on the top level - configuration-as-code:1647"
)


@pytest.fixture
def install(kube, namespace, jenkins):
    def run(annotations=None, labels=None, **pod):
        objects = yaml.safe_load(RELEASE)
        objects[-1]["metadata"]["labels"].update(labels or {})
        template = objects[-1]["spec"]["template"]
        template["metadata"]["annotations"] = annotations or {}
        template["spec"] |= pod
        data = {"who": jenkins.user, "word": jenkins.password}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "existing"}}
        for body in (secret | {"stringData": data}, *objects):
            kube.apply(body, namespace=namespace)
        kube.sandbox.forward(namespace, "ci-jenkins-0", 8081, jenkins.port)
        jenkins.prefix = "/ci"
        for name in ("git", "ldap", "kubernetes"):
            jenkins.install(name, "5.5.2")
        kube.wait_for(lambda: kube.get("v1", "Pod", "ci-jenkins-0", namespace))

    return run


async def test_a_release_is_checked_and_restarted(
    install, kube, namespace, monitors, jenkins, quick_polls
):
    install()
    monitor = monitors(namespace=namespace)
    key = ("apps/v1", "StatefulSet", "ci-jenkins", namespace)
    kube.wait_for(lambda: kube.get(*key)["status"].get("readyReplicas"))
    seen = Seen(await monitor.inspect())
    assert (seen.report.installed_by, seen.report.verdict) == ("helm", "ok")
    assert not seen.report.simulated
    seen.says("credentials-secret", "ok", "existing")
    seen.says("api-url", "ok", "ci-jenkins-0:8081/ci")
    seen.says("plugins", "ok", "3 plugins")
    seen.says("plugin-versions", "ok", "1 plugin ")
    assert {"configmaps", "rbac", "env", "token-fresh", "base-groovy"} <= seen.having("skip")

    action = await monitor.propose(seen.report, "restart")
    assert "Jenkins home survives: it is on the claim ci-jenkins" in action.impact
    assert "is healthy" in await monitor.perform(action, print, wait_for_builds=True, timeout=30)
    assert kube.get("v1", "Pod", "ci-jenkins-0", namespace)["metadata"]["uid"] != action.uid

    jenkins.user = "single-sign-on"
    Seen(await monitor.inspect()).says("api-auth", "fail", "external security realm")
    kube.patch(*key, {"spec": {"replicas": 0}})
    kube.wait_for(lambda: not kube.get("v1", "Pod", "ci-jenkins-0", namespace))
    Seen(await monitor.inspect()).says("pod-present", "fail", "scaled to 0")


@pytest.mark.parametrize("label", ["name", "component"])
async def test_a_release_with_other_names_and_no_admin(install, kube, namespace, monitors, label):
    others = {
        "name": "jenkins-secrets",
        "projected": {"sources": [{"secret": {"name": "existing"}}]},
    }
    install(labels={f"app.kubernetes.io/{label}": "builds"}, volumes=[others])
    agents = workload("StatefulSet", "agents", 0)
    agents["metadata"]["labels"] = {
        f"app.kubernetes.io/{k}": "jenkins" for k in ("name", "component")
    }
    kube.apply(agents, namespace=namespace)
    key = ("apps/v1", "StatefulSet", "ci-jenkins", namespace)
    kube.wait_for(lambda: kube.get(*key)["status"].get("readyReplicas"))
    seen = Seen(await monitors(namespace=namespace).inspect())
    assert (seen.report.name, seen.report.verdict) == ("ci-jenkins", "ok")
    seen.says("credentials-secret", "skip", "no admin Secret")
    seen.says("api-auth", "skip", "no admin Secret", "credentials under `jenkins`")


async def test_helm_charts_519_a_pin_is_older_than_a_dependency(install, kube, namespace, monitors):
    install(
        {"sandbox.gitops-tui/ignore": "true", "sandbox.gitops-tui/log.init": CONFLICT},
        nodeName="sandbox-node",
        volumes=[{"name": "jenkins-home", "emptyDir": {}}],
    )
    ending = {"exitCode": 1, "reason": "Error", "finishedAt": format_time(time.time())}
    init = {"name": "init", "image": "x", "imageID": "", "ready": False, "restartCount": 4}
    init |= {"state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    status = {"initContainerStatuses": [init | {"lastState": {"terminated": ending}}]}
    kube.patch("v1", "Pod", "ci-jenkins-0", namespace, {"status": status}, subresource="status")
    monitor = monitors(namespace=namespace)
    seen = Seen(await monitor.inspect())
    cause = (
        "container init: git needs configuration-as-code at 1670.v564dc8b_982d0, but plugins.txt"
    )
    seen.says("container-terminated", "fail", cause, "Raise that pin")
    seen.says("restart-loop", "fail", "4 restarts", cause)
    seen.says("credentials-secret", "skip", "no admin Secret")
    action = await monitor.propose(seen.report, "restart")
    assert any("home is temporary" in line for line in action.impact)
