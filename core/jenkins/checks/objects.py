"""What the pod needs around it: Secret, ConfigMaps, RBAC and Services."""

from __future__ import annotations

from collections.abc import Iterator

from core.jenkins import chart
from core.jenkins.checks.finding import OPERATOR_MENDS, Finding, fail, joined, ok, warn
from core.jenkins.custom_resource import AGENT_PORT, HTTP_PORT
from core.jenkins.observed import ObservedJenkins, Skip, known
from core.model.keys import Json, ObjectKey, dig, labels_of, map_at
from core.model.text import counted


def _absent(observed: ObservedJenkins, wanted: list[tuple[str, str]]) -> list[str]:
    """One that is missing is reported even if another cannot be read."""
    missing = [" ".join(key) for key in wanted if observed.objects[key] is None]
    for key in () if missing else wanted:
        observed.get(*key)
    return missing


def _missing(names: list[str]) -> str:
    return f"missing: {', '.join(names)}"


def _in_cluster(observed: ObservedJenkins) -> Json:
    if observed.controller.body is None:
        raise Skip("this controller is known by its URL alone")
    return observed.controller.body


def credentials_secret(observed: ObservedJenkins) -> Finding:
    if jenkins := observed.controller.jenkins:
        keys = [(jenkins.named("credentials"), key) for key in ("user", "password")]
        remedy = "The operator makes a new user and password, and then recreates the pod."
    else:
        keys = [(name, key) for name, key in chart.admin_keys(_in_cluster(observed))]
        remedy = "Restore it, or upgrade the Helm release. A new pod cannot start without it."
        if not chart.mounts_admin(_in_cluster(observed)) and not all(
            dig(observed.get("Secret", name), "data", key) for name, key in keys
        ):
            raise Skip("the release has no admin Secret")
    for name, key in keys:
        if (secret := observed.get("Secret", name)) is None:
            return fail(f"Secret {name} does not exist", remedy)
        if dig(secret, "data", key) is None:
            return fail(f"Secret {name} has no key {key}", remedy)
    return ok(f"Secret {keys[0][0]} has {' and '.join(key for _, key in keys)}")


def configmaps(observed: ObservedJenkins) -> Finding:
    if missing := _absent(observed, [("ConfigMap", name) for name in observed.jenkins.config_maps]):
        return fail(_missing(missing), OPERATOR_MENDS)
    return ok("scripts, init-configuration and base-configuration exist")


def unlabelled(observed: ObservedJenkins) -> list[tuple[ObjectKey, Json]]:
    """The readable Secrets and ConfigMaps of the user's that the operator does not watch."""
    found = ((key, observed.objects[key.kind, key.name]) for key in observed.jenkins.watched)
    return [
        (key, body)
        for key, body in found
        if isinstance(body, dict)
        and not observed.jenkins.watch_labels.items() <= labels_of(body).items()
    ]


def watch_labels(observed: ObservedJenkins) -> Finding:
    wanted = [(key.kind, key.name) for key in observed.jenkins.watched]
    if not wanted:
        raise Skip("groovyScripts and configurationAsCode name no Secret or ConfigMap")
    bare = [f"{key.kind} {key.name}" for key, _ in unlabelled(observed)]
    if any(observed.objects[key] is None for key in wanted) or not bare:
        if missing := _absent(observed, wanted):
            return fail(_missing(missing), "Create it, or take it out of the resource.")
        return ok(f"the operator watches {counted(len(wanted), 'object')} of configuration")
    labels = ", ".join(map("=".join, observed.jenkins.watch_labels.items()))
    return warn(
        f"without the watch labels, edits go unnoticed: {', '.join(bare)}",
        f"Add the labels {labels}. The operator does so when it runs.",
        repairable=True,
    )


def rbac(observed: ObservedJenkins) -> Finding:
    name = observed.jenkins.named()
    if missing := _absent(observed, [(k, name) for k in ("ServiceAccount", "Role", "RoleBinding")]):
        return fail(_missing(missing), OPERATOR_MENDS)
    return ok(f"ServiceAccount, Role and RoleBinding {name} exist")


def extra_rbac(observed: ObservedJenkins) -> Finding:
    jenkins = observed.jenkins
    prefixes = f"{jenkins.named()}-r-", f"{jenkins.named()}-cr-"
    names = [binding["metadata"]["name"] for binding in known(observed.bindings)]
    if missing := [f"RoleBinding {n}" for n in jenkins.extra_bindings if n not in names]:
        remedy = "The operator can bind a role only if it has that role's rights; read its log."
        return fail(_missing(missing), remedy)
    if surplus := [n for n in names if n.startswith(prefixes) and n not in jenkins.extra_bindings]:
        remedy = "Jenkins has rights that it was not given. Delete the binding, or list its role."
        return warn(f"not in spec.roles: RoleBinding {', '.join(surplus)}", remedy)
    return ok(f"{counted(len(jenkins.extra_bindings), 'binding')} for spec.roles")


def services(observed: ObservedJenkins) -> Finding:
    if (jenkins := observed.controller.jenkins) is None:
        name = _in_cluster(observed)["metadata"]["name"]
        if missing := _absent(observed, [("Service", name)]):
            return fail(_missing(missing), "Upgrade the Helm release, which puts it back.")
        return ok(f"Service {name} exists")
    wanted = {
        jenkins.named(part): map_at(jenkins.spec, field) or {"port": port}
        for part, field, port in (
            ("http", "service", HTTP_PORT),
            ("slave", "slaveService", AGENT_PORT),
        )
    }
    if missing := _absent(observed, [("Service", name) for name in wanted]):
        return fail(_missing(missing), OPERATOR_MENDS)
    drift = [
        f"Service {name}: {text}"
        for name, spec in wanted.items()
        for text in _service_drift(spec, dig(observed.get("Service", name), "spec"), jenkins.labels)
    ]
    return warn(joined(drift), OPERATOR_MENDS) if drift else ok("both match the resource")


def _service_drift(wanted: Json, found: Json, selector: dict[str, str]) -> Iterator[str]:
    if found.get("selector") != selector:
        yield f"its selector is not {', '.join(map('='.join, selector.items()))}"
    first_port = (found.get("ports") or [{}])[0].get("port")
    for field, actual in (("type", found.get("type")), ("port", first_port)):
        if wanted.get(field) and wanted[field] != actual:
            yield f"{field} is {actual or 'unset'}, not {wanted[field]}"
