"""A ConfigMap, Secret, key, account or claim that a pod cannot start without."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from core.model.keys import Json, ObjectKey, map_at, maps_at, text_at
from core.model.kinds import CLAIM, CONFIG_MAP, SECRET
from core.model.pod_specs import containers_in, pod_spec_of
from core.observe.values import Surroundings
from core.plan.highlights.findings import Finding
from core.plan.highlights.rights import account_of
from core.plan.values import Action, Task
from core.plan.will_fail.outlook import Outlook, keys_in, runs_pods
from core.secrets.fields import MASK

_ACCOUNT = ("", "ServiceAccount")
_PRIORITY_CLASS = ("scheduling.k8s.io", "PriorityClass")
_SOURCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), CONFIG_MAP),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), SECRET),
}
# Kubernetes and OpenShift put these in every namespace.
_PROVIDED = {
    (_ACCOUNT, "default"),
    (CONFIG_MAP, "kube-root-ca.crt"),
    (CONFIG_MAP, "openshift-service-ca.crt"),
}


class Need(NamedTuple):
    key: ObjectKey
    data_key: str = ""


def needs_of(workload: ObjectKey, body: Json | None) -> list[Need]:
    return [
        Need(ObjectKey(*kind, "" if kind == _PRIORITY_CLASS else workload.namespace, name), key)
        for kind, name, key in dict.fromkeys(_references(pod_spec_of(body), body))
        if name and (kind, name) not in _PROVIDED and MASK not in name + key
    ]


def _references(spec: Json, body: Json | None) -> Iterator[tuple[tuple[str, str], str, str]]:
    yield _ACCOUNT, account_of(spec), ""
    yield _PRIORITY_CLASS, text_at(spec, "priorityClassName"), ""
    containers = containers_in(spec)
    # The kubelet leaves out a volume that no container uses, and a claim template replaces one.
    uses = (u for c in containers for f in ("volumeMounts", "volumeDevices") for u in maps_at(c, f))
    used = {text_at(use, "name") for use in uses}
    claimed = {
        text_at(c, "metadata", "name") for c in maps_at(body, "spec", "volumeClaimTemplates")
    }
    holders = []
    for volume in maps_at(spec, "volumes"):
        if text_at(volume, "name") not in claimed:
            yield CLAIM, text_at(volume, "persistentVolumeClaim", "claimName"), ""
        if text_at(volume, "name") in used - claimed:
            holders += [volume, *maps_at(volume, "projected", "sources")]
    for container in containers:
        holders += maps_at(container, "envFrom")
        holders += [map_at(each, "valueFrom") for each in maps_at(container, "env")]
    for holder in holders:
        for field, kind in _SOURCES.items():
            if (source := map_at(holder, field)) and not source.get("optional"):
                name = text_at(source, "name") or text_at(source, "secretName")
                for item in maps_at(source, "items") or [source]:
                    yield kind, name, text_at(item, "key")


def needs_at_risk(outlook: Outlook) -> Iterator[tuple[Task, Need]]:
    """All of a changed workload's. Of the others', those that the plan takes away."""
    for task in outlook.starting:
        yield from ((task, need) for need in needs_of(task.key, task.after))
    dropped = {
        Need(task.key, name)
        for task in outlook.changed
        if task.before and task.after and task.key.group_kind in (CONFIG_MAP, SECRET)
        for name in keys_in(task.before) - keys_in(task.after)
    }
    starting = {task.key for task in outlook.starting}
    for key, task in outlook.tasks.items() if dropped or outlook.pruned else ():
        if key not in starting and runs_pods(body := outlook.bodies.get(key)):
            for need in needs_of(key, body):
                if need in dropped:
                    yield task, need
                elif need.key in outlook.pruned:
                    yield task, Need(need.key)


def findings(
    needs: Iterable[tuple[Task, Need]], outlook: Outlook, seen: Surroundings
) -> Iterator[Finding]:
    for task, need in needs:
        if (fault := _fault(task, need, outlook, seen)) and not outlook.may_be_made(need.key):
            yield Finding(task.key, fault)


def _fault(user: Task, need: Need, outlook: Outlook, seen: Surroundings) -> str | None:
    key, maker = need.key, outlook.tasks.get(need.key)
    if key in outlook.pruned:
        return f"needs {key}, which is pruned"
    if key in outlook.bodies:
        is_new = maker and maker.action in (Action.CREATE, Action.HOOK) and maker.uid is None
        # A sync waits for each wave, though not for a CronJob's pods.
        if maker and is_new and maker.step.rank > user.step.rank and user.key.kind != "CronJob":
            return f"needs {key} in {user.step}, but it is created in {maker.step}"
        keys = keys_in(outlook.bodies[key])
        if not keys and not (maker and maker.before and keys_in(maker.before)):
            return None  # an empty one is there for a controller to fill
    elif key not in seen.objects:
        return None
    elif (found := seen.objects[key]) is None:
        return f"needs {key}, which does not exist"
    else:
        keys = found
    if need.data_key and need.data_key not in keys:
        return f'needs the key "{need.data_key}", which {key} lacks'
    return None
