"""The pod that the operator builds from a Jenkins resource."""

from __future__ import annotations

from core.jenkins.custom_resource import AGENT_PORT, HTTP_PORT, JenkinsResource
from core.jenkins.defaults import with_operator_defaults
from core.jenkins.jenkins_opts import env_entry, prefix_option
from core.model.keys import Json, dig, map_at, maps_at

_CASC_SECRETS = "/var/jenkins/configuration-as-code-secrets"


def expected_pod(jenkins: JenkinsResource, present: list[Json]) -> Json:
    """`present` holds the containers that run now: they show which defaults the operator uses."""
    master = jenkins.master
    first, *others = with_operator_defaults(jenkins.containers, present)
    home = str(env_entry(first, "JENKINS_HOME").get("value") or "/var/lib/jenkins")
    added = _added_volumes(jenkins, home)
    mounts = [
        {"name": volume["name"], "mountPath": path, "readOnly": volume["name"] != "jenkins-home"}
        for volume, path in added
    ]
    first = first | {
        "args": None,
        "workingDir": None,
        "ports": [
            {"name": "http", "containerPort": HTTP_PORT, "protocol": "TCP"},
            {"name": "slavelistener", "containerPort": AGENT_PORT, "protocol": "TCP"},
        ],
        "env": _env(jenkins, first, home),
        "volumeMounts": mounts + maps_at(first, "volumeMounts"),
        **({} if jenkins.older_than(0, 5, 0) else _probes(first)),
    }
    return {
        "metadata": {
            "labels": map_at(master, "labels") | jenkins.labels,
            "annotations": map_at(master, "annotations"),
        },
        "spec": {
            "serviceAccountName": jenkins.named(),
            "containers": [first, *others],
            "volumes": [volume for volume, _ in added] + maps_at(master, "volumes"),
            "nodeSelector": map_at(master, "nodeSelector"),
            "imagePullSecrets": maps_at(master, "imagePullSecrets"),
            "priorityClassName": master.get("priorityClassName"),
            "securityContext": master.get("securityContext"),
        },
    }


def _added_volumes(jenkins: JenkinsResource, home: str) -> list[tuple[Json, str]]:
    def config_map(name: str, mode: int) -> tuple[Json, str]:
        source = {"name": jenkins.named(name), "defaultMode": mode}
        return {"name": name, "configMap": source}, f"/var/jenkins/{name}"

    def secret(name: str, source: str, path: str) -> tuple[Json, str]:
        return {"name": name, "secret": {"secretName": source, "defaultMode": 0o644}}, path

    credentials = jenkins.named("credentials")
    volumes = [
        ({"name": "jenkins-home", "emptyDir": {}}, home),
        config_map("scripts", 0o777),
        config_map("init-configuration", 0o644),
        secret("operator-credentials", credentials, "/var/jenkins/operator-credentials"),
    ]
    if name := jenkins.secret_of("groovyScripts"):
        volumes.append(secret(f"gs-{name}", name, "/var/jenkins/groovy-scripts-secrets"))
    if name := jenkins.secret_of("configurationAsCode"):
        volumes.append(secret(f"casc-{name}", name, _CASC_SECRETS))
    return volumes


def _env(jenkins: JenkinsResource, container: Json, home: str) -> list[Json]:
    env = [{"name": "COPY_REFERENCE_FILE_LOG", "value": f"{home}/copy_reference_file.log"}]
    if jenkins.secret_of("configurationAsCode"):
        env.append({"name": "SECRETS", "value": _CASC_SECRETS})
    env += container["env"]
    if not env_entry(container, "JENKINS_HOME"):
        env.append({"name": "JENKINS_HOME", "value": home})
    return env


def _probes(container: Json) -> Json:
    """The readiness probe's path decides whether the paths of both probes are rewritten."""
    if not isinstance(request := dig(container, "readinessProbe", "httpGet"), dict):
        return {}
    path, prefix = str(request.get("path") or ""), prefix_option(container)
    if path == "/login" if prefix is None else path.startswith(prefix):
        return {}
    login = {"path": f"{prefix or ''}/login"}
    return {
        name: container[name] | {"httpGet": container[name]["httpGet"] | login}
        for name in ("readinessProbe", "livenessProbe")
        if isinstance(dig(container, name, "httpGet"), dict)
    }
