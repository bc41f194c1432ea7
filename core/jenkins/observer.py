"""Reads from the cluster what the checks need."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Awaitable
from typing import TypeVar

from core.cluster.client import METADATA_ONLY, Client
from core.cluster.errors import ApiError
from core.cluster.streams import log_lines
from core.concurrency import together
from core.jenkins import chart
from core.jenkins.controller import (
    DEPLOYMENTS,
    ROLE_BINDINGS,
    ROLES,
    SERVICE_ACCOUNTS,
    SERVICES,
    Controller,
)
from core.jenkins.jenkins_opts import env_entry
from core.jenkins.observed import ObservedJenkins, Skip, Unread
from core.jenkins.pods import stopped_containers
from core.jenkins.recreation import operator_container
from core.model.errors import ClusterError
from core.model.keys import Json, dig
from core.model.kinds import is_terminating, uid_of
from core.model.resources import CONFIG_MAPS, EVENTS, PODS, SECRETS, Resource
from core.model.times import created_at

Value = TypeVar("Value")

_OPERATOR_SECONDS = 30.0


class Observer:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._operators: dict[str, tuple[float, list[Json]]] = {}

    async def observe(self, controller: Controller) -> ObservedJenkins:
        observed = ObservedJenkins(
            controller, self._client.transport.server_time(), self._client.transport.redactor
        )
        if controller.body is None:
            observed.found_pod = Skip("this controller is known by its URL alone")
            return observed
        await together(
            self._objects(observed),
            self._pod(observed),
            self._events_bindings_and_operators(observed),
        )
        return observed

    async def secret(self, namespace: str, name: str) -> Json | Skip | None:
        """For a controller at a URL, which can be checked while the cluster is out of reach."""
        try:
            return await self._get(SECRETS, namespace, name, whole=True)
        except ClusterError as error:
            return Unread(f"cannot read Secret {name}: {error}", "token_env needs no cluster.")

    def forget_operators(self) -> None:
        self._operators.clear()

    async def _objects(self, observed: ObservedJenkins) -> None:
        controller = observed.controller
        # True for an object whose content is needed, and not its metadata alone.
        wanted: dict[tuple[Resource, str], bool] = {}
        if jenkins := controller.jenkins:
            for key in jenkins.watched:
                wanted[SECRETS if key.kind == "Secret" else CONFIG_MAPS, key.name] = False
            wanted |= {(CONFIG_MAPS, name): False for name in jenkins.config_maps}
            wanted |= {(kind, jenkins.named()): False for kind in (SERVICE_ACCOUNTS, ROLES)}
            wanted[ROLE_BINDINGS, jenkins.named()] = False
            wanted[SECRETS, jenkins.named("credentials")] = True
            wanted[CONFIG_MAPS, jenkins.named("base-configuration")] = True
            wanted |= {(SERVICES, jenkins.named(part)): True for part in ("http", "slave")}
        elif controller.body:
            wanted |= {(SECRETS, key.secret): True for key in chart.admin_keys(controller.body)}
            wanted |= {(kind, controller.name): True for kind in (CONFIG_MAPS, SERVICES)}
        found = await together(
            *(
                self._get(r, controller.namespace, name, whole)
                for (r, name), whole in wanted.items()
            )
        )
        observed.objects = {(r.kind, name): it for (r, name), it in zip(wanted, found, strict=True)}

    async def _get(
        self, resource: Resource, namespace: str, name: str, whole: bool
    ) -> Json | Skip | None:
        # Not Client.get, which would teach the redactor every value of a Secret. One of those is
        # the user name "jenkins-operator", which is part of each object's name.
        async def read() -> Json | None:
            headers = None if whole else {"Accept": METADATA_ONLY.format("")}
            try:
                path = resource.path(namespace, name)
                return await self._client.transport.request("GET", path, headers=headers)
            except ApiError as error:
                if error.names_missing_object:
                    return None
                raise

        return await _or_unread(read(), f"read {resource.kind} {name}")

    async def _pod(self, observed: ObservedJenkins) -> None:
        controller, client = observed.controller, self._client
        if controller.jenkins and controller.jenkins.uses_deployment:
            labels = ",".join(map("=".join, controller.jenkins.labels.items()))
            listing = client.list(PODS, controller.namespace, labels=labels)
            pods = await _or_unread(listing, "list pods")
            observed.found_pod = pods if isinstance(pods, Skip) else _newest(pods)
        else:
            observed.found_pod = await self._get(
                PODS, controller.namespace, controller.pod_name, True
            )
        pod = observed.pod_or_none
        if observed.found_pod is None or dig(pod, "status", "phase") == "Pending":
            name = pod["metadata"]["name"] if pod else controller.pod_name
            observed.pod_events = await self._events(controller.namespace, "Pod", name, uid_of(pod))
        for container, _ in stopped_containers(pod) if pod else ():
            name = observed.pod["metadata"]["name"]
            lines = log_lines(client, controller.namespace, name, container, follow=False, tail=200)
            with contextlib.suppress(ClusterError):  # the exit code is reported without it
                observed.logs[container] = "\n".join([line async for line in lines])

    async def _events_bindings_and_operators(self, observed: ObservedJenkins) -> None:
        controller, namespace = observed.controller, observed.controller.namespace
        kind, uid = dig(controller.body, "kind"), uid_of(controller.body)
        events = self._events(namespace, kind, controller.name, uid)
        if controller.jenkins is None:
            observed.events = await events
            return
        bindings = self._client.list(ROLE_BINDINGS, namespace, metadata_only=True)
        observed.events, observed.bindings, observed.operators = await together(
            events, _or_unread(bindings, "list RoleBindings"), self._operators_of(namespace)
        )

    async def _events(
        self, namespace: str, kind: str, name: str, uid: str | None
    ) -> list[Json] | Skip:
        fields = f"involvedObject.kind={kind},involvedObject.name={name}"
        events = await _or_unread(
            self._client.list(EVENTS, namespace, fields=fields), "list events"
        )
        if isinstance(events, Skip):
            return events
        return [
            event | {"message": event.get("message") or ""}
            for event in events
            if uid is None or event["involvedObject"].get("uid", uid) == uid
        ]

    async def _operators_of(self, namespace: str) -> list[Json]:
        """It may run anywhere and under any name, so an empty list proves nothing."""
        asked, found = self._operators.get(namespace, (None, []))
        if asked is None or time.monotonic() - asked > _OPERATOR_SECONDS:
            found = []
            for place, selector in (
                ("", {"labels": "app.kubernetes.io/name=jenkins-operator"}),
                ("", {"fields": "metadata.name=jenkins-operator"}),
                (namespace, {}),
            ):
                with contextlib.suppress(ApiError):
                    listed = await self._client.list(DEPLOYMENTS, place, **selector)
                    if found := [each for each in listed if _watches(each, namespace)]:
                        break
            self._operators[namespace] = time.monotonic(), found
        return found


def _watches(deployment: Json, namespace: str) -> bool:
    if (container := operator_container(deployment)) is None:
        return False
    entry = env_entry(container, "WATCH_NAMESPACE")
    watched = entry.get("value", "") if entry else None
    if watched is None or "valueFrom" in entry:
        watched = deployment["metadata"]["namespace"]
    return not watched or namespace in watched.split(",")


def _newest(pods: list[Json]) -> Json | None:
    return max(pods, key=lambda pod: (not is_terminating(pod), created_at(pod)), default=None)


async def _or_unread(request: Awaitable[Value], what: str) -> Value | Skip:
    try:
        return await request
    except ApiError as error:
        return Unread(f"no rights to {what}" if error.status == 403 else f"cannot {what}: {error}")
