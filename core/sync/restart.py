"""A rolling restart that causes no drift."""

from __future__ import annotations

import time

from core.cluster.access import Access
from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.health.reader import HealthReader
from core.model.deadline import Deadline
from core.model.errors import GitopsError, Refused
from core.model.keys import ObjectKey, dig
from core.model.kinds import PROJECT_LABEL, WORKLOADS, owner_of, uid_of
from core.model.resources import Resource
from core.model.text import counted
from core.model.times import format_time
from core.plan.compare.managers import our_fields
from core.plan.impact import pod_count
from core.plan.values import RestartPlan
from core.sync.waits import Say, Waits

_KUBECTL_STAMP = "kubectl.kubernetes.io/restartedAt"
_OWN_STAMP = "gitops-tui/restarted-at"
_SPELLINGS = {"Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds"}


def workload_key(text: str, default_namespace: str) -> ObjectKey:
    """From KIND/NAME or KIND/NAMESPACE/NAME."""
    spelt, *place = text.split("/")
    for kind, short in _SPELLINGS.items():
        known = spelt.lower().removesuffix(".apps") in (kind.lower(), f"{kind.lower()}s", short)
        if known and len(place) in (1, 2) and all(place):
            return ObjectKey("apps", kind, place[0] if place[1:] else default_namespace, place[-1])
    raise GitopsError(
        f'cannot restart "{text}": give deployment/NAME, statefulset/NAME, daemonset/NAME '
        "or jenkins/NAME"
    )


def _resource(key: ObjectKey) -> Resource:
    if key.group_kind not in WORKLOADS:
        raise GitopsError(
            f"{key} cannot be restarted: it is no Deployment, StatefulSet or DaemonSet"
        )
    return Resource("apps", "v1", key.kind, f"{key.kind.lower()}s")


async def plan_restart(client: Client, key: ObjectKey) -> RestartPlan:
    resource = _resource(key)
    live = await client.get(resource, key.namespace, key.name)
    if live is None:
        raise GitopsError(f"{key} does not exist")
    if dig(live, "spec", "paused"):
        raise Refused(f"{key} is paused, so a restart would not roll it")
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        raise Refused(f"{key} has the update strategy OnDelete, so a restart would not roll it")
    if await Access(client.transport).denies("patch", resource, key.namespace, key.name):
        raise Refused(f"forbidden: you may not patch {key}")
    impact = [f"rolls {counted(pod_count(live), 'pod')}"]
    if dig(live, "spec", "strategy", "type") == "Recreate":
        impact.append("all are stopped first")
    return RestartPlan(
        key, client.transport.target.context, live["metadata"]["uid"], tuple(impact), owner_of(live)
    )


async def restart(
    client: Client, plan: RestartPlan, health: HealthReader, deadline: Deadline | None, say: Say
) -> str:
    """Without a deadline it does not wait."""
    key, resource = plan.key, _resource(plan.key)
    live = await client.get(resource, key.namespace, key.name)
    if live is None or uid_of(live) != plan.uid:
        raise Refused(f"{key} was deleted after the restart was approved")
    # Where Git sets kubectl's stamp, changing it would be drift.
    in_git = dig(our_fields(live), "f:spec", "f:template", "f:metadata", "f:annotations") or ()
    stamp = _OWN_STAMP if f"f:{_KUBECTL_STAMP}" in in_git else _KUBECTL_STAMP
    template = {"metadata": {"annotations": {stamp: format_time(time.time(), micro=True)}}}
    patch = {"metadata": {"uid": plan.uid}, "spec": {"template": template}}
    try:
        live = await client.patch(resource, live, patch, manager="gitops-tui-restart")
    except ApiError as error:
        raise Refused(f"{key}: {error}") from None
    if deadline is None:
        return f"{key} is restarting"
    watched = LiveSet(client, (PROJECT_LABEL, dig(live, "metadata", "labels", PROJECT_LABEL) or ""))
    try:
        await watched.read({key: resource})
        watched.store(key, live)
        return f"{key} restarted, {await Waits(watched, health).healthy(key, deadline, say)}"
    finally:
        await watched.close()
