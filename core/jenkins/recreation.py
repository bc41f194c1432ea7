"""Tells, before a sync, that a change will make the operator recreate the Jenkins pod."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from core.jenkins.custom_resource import JenkinsResource
from core.jenkins.defaults import omitted_server_defaults
from core.jenkins.expected_pod import expected_pod
from core.jenkins.jenkins_home import home_after_restart
from core.jenkins.jenkins_opts import operator_crash
from core.jenkins.pod_differences import COMPARISONS, Difference, Kind, Pair
from core.model.keys import Json, dig, maps_at
from core.model.pod_specs import pod_spec_of
from core.model.text import one_line, some_of

_OPERATOR_IMAGE = re.compile(r"(^|/)(jenkins-operator|jenkins-kubernetes-operator/operator)[:@]")


def operator_container(deployment: Json) -> Json | None:
    containers = maps_at(pod_spec_of(deployment), "containers")
    return next((c for c in containers if _OPERATOR_IMAGE.search(c.get("image", ""))), None)


def upgrade_warnings(live: Json, after: Json) -> tuple[str, ...]:
    """An operator of another version recreates the pod of every Jenkins that it manages."""
    old, new = (dig(operator_container(each), "image") for each in (live, after))
    if not (old and new and old != new):
        return ()
    return ("an upgraded operator recreates each Jenkins pod: builds end, and its home is lost",)


def recreation_warnings(live: Json, after: Json) -> tuple[str, ...]:
    """Why `after`, applied over `live`, costs the pod, and what is lost. Empty if it does not.

    The text holds nothing that changes while Jenkins runs, since a plan is compared with itself.
    """
    old, new = JenkinsResource(live), JenkinsResource(after | {"status": live.get("status")})
    lines = []
    if (crash := operator_crash(new.containers[0])) and not operator_crash(old.containers[0]):
        lines.append(f"the operator will crash: {crash}")
    if not new.uses_deployment:
        lines += _recreation(old, new)
    return tuple(map(one_line, lines))


def credentials_warnings(secret: str, changed_paths: Collection[str]) -> tuple[str, ...]:
    """The operator recreates the pod when its user or password is not the one it started with."""
    prefix = "jenkins-operator-credentials-"
    if not secret.startswith(prefix) or not {"data.user", "data.password"} & set(changed_paths):
        return ()
    name = secret.removeprefix(prefix)
    return (f"the operator will recreate the pod of Jenkins {name}: its credentials change",)


def _recreation(old: JenkinsResource, new: JenkinsResource) -> list[str]:
    pod = expected_pod(old, old.containers)
    wanted = expected_pod(new, old.containers)
    known = set(_differences(Pair(old, pod, pod)))
    differences = [found for found in _differences(Pair(new, wanted, pod)) if found not in known]
    reasons = [*map(_reason, differences), *_plugins(old, new), *_recovery(old, new)]
    if not reasons:
        return []
    lines = [f"the operator will recreate the Jenkins pod: {some_of(reasons, 8)}"]
    if ignored := [found.place for found in differences if found.kind is Kind.IGNORED]:
        lines.append(f"it will then restart in a loop: it never sees {some_of(ignored)} in a pod")
    if omitted := list(omitted_server_defaults(wanted)):
        lines.append(
            "it will then restart in a loop, since the API server fills in what the resource "
            f"omits: set {some_of(omitted, 8)}"
        )
    return [*lines, "running builds are interrupted", *home_after_restart(pod, new)]


def _differences(pair: Pair) -> Iterator[Difference]:
    for compare in COMPARISONS.values():
        yield from compare(pair)


def _reason(difference: Difference) -> str:
    match difference.kind:
        case Kind.MISSING | Kind.IGNORED:
            return f"{difference.place} is added"
        case Kind.EXTRA:
            return f"{difference.place} is removed"
        case Kind.ORDER:
            return f"the order of {difference.place} changes"
    return f"{difference.place} changes"


def _plugins(old: JenkinsResource, new: JenkinsResource) -> Iterator[str]:
    if new.skips_plugins:
        return
    before = {} if old.skips_plugins else dict(old.plugins)
    for name, version in dict(new.plugins).items():
        if name not in before:
            yield f"plugin {name} is added (unless it is installed already)"
        elif version != before[name] and new.older_than(0, 8, 0):
            yield f"plugin {name} changes to {version}"


def _recovery(old: JenkinsResource, new: JenkinsResource) -> Iterator[str]:
    before, wanted = (dig(side.spec, "restore", "recoveryOnce") for side in (old, new))
    if wanted and wanted != before and old.status.get("restoredBackup"):
        yield "restore.recoveryOnce asks for a restore"
