"""Finds the operator's resources, the Helm chart's StatefulSets and the config's URLs."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct, field

from core.cluster.client import Client
from core.cluster.errors import ApiError, NoKubeconfig
from core.concurrency import together
from core.config.values import JenkinsConfig
from core.jenkins import chart
from core.jenkins.controller import JENKINSES, STATEFUL_SETS, Controller
from core.model.errors import ClusterError
from core.model.keys import Json
from core.model.resources import Resource
from core.model.structs import replace
from core.model.text import some_of


class Found(Struct, frozen=True):
    controllers: list[Controller]
    messages: list[str]
    complete: bool


class _Listing(Struct):
    items: list[Json] = field(default_factory=list)
    served: bool = True
    narrowed: bool = False  # the whole cluster was forbidden
    forbidden: list[str] = field(default_factory=list)


async def find_controllers(
    client: Client, entries: Sequence[JenkinsConfig], only: str | None, fallback: Sequence[str]
) -> Found:
    try:
        resources, charts = await together(
            _search(client, JENKINSES, [""], only, fallback),
            _search(client, STATEFUL_SETS, chart.SELECTORS, only, fallback),
        )
    except ClusterError as error:
        if not entries:
            raise
        absent = isinstance(error, NoKubeconfig)  # so there is no cluster that was missed
        why = "there is no kubeconfig." if absent else error
        return Found(_with_entries([], entries), [f"The cluster was not searched: {why}"], absent)
    bodies = *resources.items, *filter(chart.is_controller, charts.items)
    found = [Controller.of(body) for body in bodies]
    controllers = _with_entries(sorted(found, key=lambda c: (c.namespace, c.name)), entries)
    messages = [
        f"No rights to list {what} in {some_of(listing.forbidden)}."
        for what, listing in (("Jenkins resources", resources), ("StatefulSets", charts))
        if listing.forbidden
    ]
    complete = not messages
    if complete and (resources.narrowed or charts.narrowed):
        messages.append(
            f"No rights to search the whole cluster, so only {some_of(list(fallback))} was "
            "searched; -n names another namespace."
        )
    if complete and not controllers:
        place = f" in namespace {only}" if only else ""
        messages.insert(
            0,
            f"No Jenkins controller was found{place}."
            if resources.served
            else f"The Jenkins CRD is not installed, and no Helm release was found{place}.",
        )
    return Found(controllers, messages, complete)


async def _search(
    client: Client,
    resource: Resource,
    selectors: Sequence[str],
    only: str | None,
    fallback: Sequence[str],
) -> _Listing:
    listing = _Listing()

    async def allowed(namespace: str) -> bool:
        try:
            for labels in selectors:
                listing.items += await client.list(resource, namespace, labels=labels)
        except ApiError as error:
            if error.status == 404 and resource is JENKINSES:
                listing.served = False
            elif error.status == 403:
                return False
            else:
                raise
        return True

    if await allowed(only or ""):
        return listing
    # Rights are checked first, so a kind that does not exist is forbidden too.
    if resource is JENKINSES and not await _crd_exists(client):
        return _Listing(served=False)
    if only or not fallback:
        listing.forbidden = [f"namespace {only}" if only else "the cluster"]
    else:
        listing.narrowed = True
        listing.forbidden = [f"namespace {n}" for n in fallback if not await allowed(n)]
    return listing


async def _crd_exists(client: Client) -> bool:
    try:
        await client.transport.request("GET", f"/apis/{JENKINSES.api_version}")
    except ApiError as error:
        return error.status != 404
    return True


def _with_entries(found: list[Controller], entries: Sequence[JenkinsConfig]) -> list[Controller]:
    """An entry that two controllers answer to stands alone: its URL gets neither's credentials."""
    controllers, plain = list(found), []
    for entry in entries:
        matches = [index for index, each in enumerate(found) if each.answers_to(entry.name)]
        if len(matches) == 1:
            controllers[matches[0]] = replace(found[matches[0]], entry=entry)
        else:
            plain.append(Controller(entry.name, entry=entry))
    return controllers + plain
