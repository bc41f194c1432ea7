"""The pod against the live resource. Numbers are issues of jenkinsci/kubernetes-operator."""

import time

import pytest

from core.jenkins.pod_differences import COMPARISONS

PASSWORD = "hunter2-in-plain-sight"


async def test_each_field_that_differs_is_named(rig):
    rig.master |= {
        "labels": {"team": "other", "tier": "ci"},
        "annotations": {"note": PASSWORD},
        "nodeSelector": {"disk": "ssd"},
        "imagePullSecrets": [{"name": "registry"}],
        "priorityClassName": "high",
        "securityContext": {"runAsUser": 0},
        "volumes": [{"name": "cache", "emptyDir": {}}],
    }
    rig.container |= {
        "image": "example.invalid/jenkins:3",
        "command": ["run", PASSWORD],
        "env": [{"name": "JAVA_OPTS", "value": PASSWORD}],
        "volumeMounts": [{"name": "cache", "mountPath": "/cache"}],
        "resources": {"limits": {"memory": "4Gi"}},
    }
    rig.master["containers"].append(
        {"name": "backup", "image": "b", "imagePullPolicy": "Always", "resources": {}}
    )
    rig.pod["metadata"]["annotations"]["note"] = f"old {PASSWORD}"
    seen = await rig.start().look()
    assert seen.having("fail") == set(COMPARISONS)
    for name, phrase in {
        "pod-labels": "labels[team] is build in the pod, other in the resource; labels[tier]",
        "pod-annotations": "annotations[note] differs",
        "node-selector": "nodeSelector[disk]",
        "pull-secrets": "imagePullSecrets[registry]",
        "priority-class": "unset in the pod, high in the resource",
        "security-context": "securityContext.runAsUser is unset in the pod, 0 in",
        "volumes": "volumes[cache] is in the resource, but not in the pod",
        "containers": "containers[backup]",
        "image": "jenkins:2.462.3 in the pod, example.invalid/jenkins:3 in the resource",
        "env": "containers[jenkins-master].env[JAVA_OPTS].value differs",
        "volume-mounts": "volumeMounts[cache]",
        "resources": "limits.memory is 3Gi in the pod, 4Gi in the resource",
        "container-spec": "containers[jenkins-master].command differs",
    }.items():
        seen.says(name, "fail", phrase)
    assert PASSWORD not in repr(seen.report)
    assert "Xmx" not in repr(seen.report)


async def test_what_the_operator_lets_pass(rig):
    rig.use_prefix("/ci")
    rig.pod["metadata"]["labels"]["added"] = "by-admission"
    rig.master["imagePullSecrets"] = [{"name": "b"}]
    rig.master["securityContext"] = {}
    rig.pod_spec |= {
        "imagePullSecrets": [{"name": "a"}, {"name": "b"}],
        "nodeSelector": {"zone": "a"},
        "tolerations": [{"operator": "Exists"}],
        "initContainers": [{"name": "injected", "image": "i"}],
    }
    rig.container |= {"args": ["ignored"], "workingDir": "/ignored"}
    rig.container["resources"] = {"limits": {"cpu": "1.5", "memory": "3072Mi"}}
    rig.pod_container["env"].append({"name": "KUBERNETES_PORT", "value": "443"})
    rig.pod_spec["volumes"].append({"name": f"jenkins-operator-{rig.name}-token-x", "emptyDir": {}})
    # The API server drops zero values, and rewrites quantities.
    for volumes in (rig.master.setdefault("volumes", []), rig.pod_spec["volumes"]):
        volumes.append({"name": "tmp", "emptyDir": {"sizeLimit": "1024Mi", "medium": ""}})
    for mounts in (rig.container.setdefault("volumeMounts", []), rig.pod_container["volumeMounts"]):
        mounts.append({"name": "tmp", "mountPath": "/tmp", "readOnly": False})
    rig.set_env("EMPTY", "")
    rig.pod_container["env"].sort(key=lambda entry: entry["name"] == "JENKINS_HOME")
    seen = await rig.start().look()
    assert seen.having("fail", "warn", "wait") == set()
    seen.says("api-url", "ok", ":8080/ci")


async def test_secrets_and_another_home_are_expected_in_order(rig):
    rig.spec["configurationAsCode"]["secret"] = {"name": "c"}
    rig.spec["groovyScripts"] = {"secret": {"name": "g"}, "configurations": []}
    rig.container["env"].insert(0, {"name": "JENKINS_HOME", "value": "/home/j"})
    rig.pod_container["env"] = [
        {"name": "COPY_REFERENCE_FILE_LOG", "value": "/home/j/copy_reference_file.log"},
        {"name": "SECRETS", "value": "/var/jenkins/configuration-as-code-secrets"},
        *rig.container["env"],
    ]
    rig.pod_container["volumeMounts"][0]["mountPath"] = "/home/j"
    for name, folder in (("gs-g", "groovy-scripts"), ("casc-c", "configuration-as-code")):
        rig.pod_spec["volumes"].append({"name": name, "secret": {"secretName": name[-1]}})
        mount = {"name": name, "mountPath": f"/var/jenkins/{folder}-secrets", "readOnly": True}
        rig.pod_container["volumeMounts"].append(mount)
    seen = await rig.start().look()
    assert set(COMPARISONS) <= seen.having("ok")
    seen.says("watch-labels", "fail", "Secret g, Secret c")


async def test_570_an_old_operator_rejects_the_token_volume(rig):
    rig.operator_version = "v0.5.0"
    (await rig.start().look()).says("volumes", "fail", "kube-api-access", "v0.6.0 or later")
    rig.status(operatorVersion="v0.6.0")
    (await rig.look()).says("volumes", "ok")


async def test_368_an_injected_sidecar(rig):
    rig.pod_spec["containers"].append({"name": "istio-proxy", "image": "example.invalid/proxy"})
    rig.pod_spec["volumes"].append({"name": "istio-envoy", "emptyDir": {}})
    seen = await rig.start().look()
    assert seen.having("fail") == {"containers", "volumes"}
    for name in ("containers", "volumes"):
        seen.says(name, "fail", "Container istio-proxy and its volumes", "restart will not help")
    assert "istio-proxy" in seen.report.summary
    action = await rig.monitor.propose(seen.report, "restart")
    assert any("a restart may not help" in line for line in action.impact)


@pytest.mark.parametrize(
    ("variable", "volume"),
    [("AWS_ROLE_ARN", "aws-iam-token"), ("DD_AGENT_HOST", "datadog")],
    ids=["cloud identity", "monitoring"],
)
async def test_733_361_586_1078_a_webhook_adds_env_and_volumes(rig, variable, volume):
    rig.pod_container["env"].append({"name": variable, "value": PASSWORD})
    rig.pod_spec["volumes"].append({"name": volume, "emptyDir": {}})
    rig.pod_container["volumeMounts"].append({"name": volume, "mountPath": "/injected"})
    seen = await rig.start().look()
    for name, added in (("env", variable), ("volumes", volume), ("volume-mounts", volume)):
        seen.says(name, "fail", f"added after the operator built the pod: {added}", "pod's order")
    assert PASSWORD not in repr(seen.report)


async def test_differences_that_no_restart_mends(rig):
    for volumes in (rig.master.setdefault("volumes", []), rig.pod_spec["volumes"]):
        volumes.append({"name": "extra", "configMap": {"name": "extra"}})
    for container in (rig.container, rig.pod_container):
        del container["readinessProbe"]["periodSeconds"]
    rig.set_env("KUBERNETES_SERVICE_HOST", "x")
    rig.pod_container["volumeMounts"].reverse()
    rig.pod_container["securityContext"] = {"allowPrivilegeEscalation": False}
    rig.pod_spec["priorityClassName"] = "system-cluster-critical"
    seen = await rig.start().look()
    seen.says("volumes", "fail", "API server fills in volumes[extra].configMap.defaultMode")
    seen.says("container-spec", "fail", "periodSeconds is 10 in the pod", "API server fills in")
    seen.says("env", "fail", "Rename or remove KUBERNETES_SERVICE_HOST")
    seen.says("volume-mounts", "fail", "another order")
    seen.says("security-context", "fail", "allowPrivilegeEscalation is false", "Admission")
    seen.says("priority-class", "fail", "default PriorityClass")


async def test_an_edit_is_not_blamed_on_admission(rig):
    rig.start()
    time.sleep(1)  # both times are in whole seconds
    rig.edit(master={"containers": [rig.container | {"env": []}]})
    assert (await rig.look())["env"].remedy.startswith("The resource changed after the pod")


async def test_the_reasons_in_the_status(rig):
    rig.spec["restore"] = {"containerName": "backup", "action": {}, "recoveryOnce": 7}
    (await rig.start().look()).says("recovery-once", "ok")
    rig.status(restoredBackup=3)
    rig.set_secret(password=PASSWORD)
    seen = await rig.look()
    seen.says("recovery-once", "warn", "backup 7")
    seen.says("credentials-hash", "fail", rig.secret_name)
    assert PASSWORD not in repr(seen.report)

    rig.status(userAndPasswordHash=None, userConfigurationCompletedTime=None)
    seen = await rig.look()
    seen.says("credentials-hash", "skip")
    seen.says("cr-replaced", "wait")
    rig.monitors.ahead = 60
    (await rig.look()).says("cr-replaced", "fail", "replace")
