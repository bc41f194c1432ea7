"""What is asked of a controller. Each request is the one that its own command line would make."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.controllers.argo import ENDED, SUSPENDED
from core.controllers.reading import APPLICATIONS, RESOURCES
from core.controllers.values import Controlled
from core.model.errors import ClusterError, Refused
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.kinds import uid_of
from core.model.times import format_time

_TERMINATION_SECONDS = 30.0
_TRIES = 10  # its controller writes its status all the time


async def start_operation(
    client: Client, planned: Controlled, operation: Json, *, suspends: bool
) -> None:
    """Refuses if the Application has changed since the plan, or has an operation under way."""

    def started(live: Json) -> Json | None:
        running = live.get("operation") or dig(live, "status", "operationState", "operation")
        if dig(running, "info") == operation["info"]:  # the reply to this request was lost
            return None
        if "operation" in live:
            raise Refused(f"{planned} has an operation under way; `gitops-tui abort` ends it")
        if (uid_of(live), live["spec"]) != (uid_of(planned.body), planned.body["spec"]):
            raise Refused(f"{planned} has changed since the plan was made")
        status = {k: v for k, v in (live.get("status") or {}).items() if k != "operationState"}
        return (_suspended(live) if suspends else live) | {"operation": operation, "status": status}

    await _change(client, planned.key, started)


async def end_operation(client: Client, key: ObjectKey, is_it: Callable[[Json], bool]) -> bool:
    """That operation, and no later one. Returns whether Argo CD has ended it in time."""
    is_over = False

    def terminating(live: Json) -> Json | None:
        nonlocal is_over
        state = dig(live, "status", "operationState") or {}
        if is_over := not ("operation" in live and is_it(live["operation"])):
            return None
        if state.get("phase") in (None, *ENDED):  # its controller has not begun it
            return {name: value for name, value in live.items() if name != "operation"}
        return live | {
            "status": live["status"] | {"operationState": state | {"phase": "Terminating"}}
        }

    with suppress(TimeoutError):
        async with asyncio.timeout(_TERMINATION_SECONDS):
            while not is_over:
                await _change(client, key, terminating)
                await asyncio.sleep(0 if is_over else 0.3)
    return is_over


async def confirm_deletions(client: Client, controlled: Controlled, started: str) -> None:
    """For the objects with Prune=confirm, in the operation that began at that time."""
    marks = {"argocd.argoproj.io/deletion-approved": started}
    await client.patch(APPLICATIONS, controlled.body, {"metadata": {"annotations": marks}})


async def ask_to_reconcile(client: Client, controlled: Controlled) -> str:
    """Returns the token that Flux repeats in the status once it has."""
    token = format_time(client.transport.server_time(), micro=True)
    patch = {"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}
    await client.patch(RESOURCES[controlled.key.group_kind], controlled.body, patch)
    return token


async def set_suspended(client: Client, controlled: Controlled, *, suspended: bool) -> None:
    if controlled.tool == "flux":
        patch = {"spec": {"suspend": suspended or None}}
        await client.patch(RESOURCES[controlled.key.group_kind], controlled.body, patch)
    else:
        await _change(client, controlled.key, _suspended if suspended else _resumed)


def _suspended(live: Json) -> Json:
    automated = dig(live, "spec", "syncPolicy", "automated")
    if automated is None or automated.get("enabled") is False:
        return live
    note = json.dumps({"version": 1, "enabled": automated.get("enabled")})
    return _with(live, automated | {"enabled": False}, annotations_of(live) | {SUSPENDED: note})


def _resumed(live: Json) -> Json:
    marks, automated = dict(annotations_of(live)), dig(live, "spec", "syncPolicy", "automated")
    try:
        before = dig(json.loads(marks.pop(SUSPENDED, "{}")), "enabled")
    except ValueError:
        raise ClusterError(f"{ObjectKey.of(live)}: the annotation {SUSPENDED} is damaged") from None
    if automated is None:  # somebody has taken automatic sync away since
        return live | {"metadata": live["metadata"] | {"annotations": marks}}
    rest = {name: value for name, value in automated.items() if name != "enabled"}
    return _with(live, rest | ({"enabled": True} if before else {}), marks)


def _with(live: Json, automated: Json, annotations: dict[str, str]) -> Json:
    policy = live["spec"]["syncPolicy"] | {"automated": automated}
    metadata = live["metadata"] | {"annotations": annotations}
    return live | {"metadata": metadata, "spec": live["spec"] | {"syncPolicy": policy}}


async def _change(client: Client, key: ObjectKey, change: Callable[[Json], Json | None]) -> None:
    """An update of an Application as it was just read."""
    for _ in range(_TRIES):
        if (live := await client.get(APPLICATIONS, key.namespace, key.name)) is None:
            raise Refused(f"{key} is gone")
        if (wanted := change(live)) is None or wanted == live:
            return
        try:
            # Strictly, so that an Argo CD too old for a field refuses it, and does not drop it.
            await client.update(APPLICATIONS, wanted, strict=True)
            return
        except ApiError as error:
            if error.status != 409:
                raise
    raise ClusterError(f"{key} keeps changing; try again")
