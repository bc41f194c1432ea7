"""Reads the controllers' objects: one, one as it changes, or all of a cluster."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from functools import partial

from msgspec import Struct

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.shared_watch import Inbox, SharedWatches
from core.cluster.streams import Expired, watch
from core.cluster.values import Discovery
from core.controllers import helm
from core.controllers.argo import read_application
from core.controllers.flux import SOURCES, read_flux_object, source_of
from core.controllers.values import RELEASE, Controlled
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import version_of
from core.model.resources import SECRETS, Resource
from core.model.structs import replace
from core.model.text import one_line
from core.projects.values import APPLICATION, HELM_RELEASE, KUSTOMIZATION
from core.secrets.outside_text import shown

APPLICATIONS = Resource(APPLICATION[0], "v1alpha1", APPLICATION[1], "applications")
GIT_REPOSITORIES = Resource(SOURCES, "v1", "GitRepository", "gitrepositories")
_DEPLOYING = (
    APPLICATIONS,
    Resource(KUSTOMIZATION[0], "v1", KUSTOMIZATION[1], "kustomizations"),
    Resource(HELM_RELEASE[0], "v2", HELM_RELEASE[1], "helmreleases"),
)
_SOURCES = (
    GIT_REPOSITORIES,
    Resource(SOURCES, "v1", "HelmRepository", "helmrepositories"),
    Resource(SOURCES, "v1", "OCIRepository", "ocirepositories"),
    Resource(SOURCES, "v1", "HelmChart", "helmcharts"),
)
RESOURCES = {(each.group, each.kind): each for each in (*_DEPLOYING, *_SOURCES)}
_USUAL_NAMESPACES = ("argocd", "flux-system")
_POLL_SECONDS = 2.0
_RELEASE_POLL_SECONDS = 10.0


class Everything(Struct, frozen=True):
    found: tuple[Controlled, ...]
    sources: dict[ObjectKey, Controlled]
    unread: tuple[str, ...]  # what the user may not list in the whole cluster


def cleaned(client: Client, text: object) -> str:
    return one_line(shown(str(text), client.transport.redactor), 1000)


def as_controlled(client: Client, body: Json) -> Controlled:
    body["metadata"].pop("managedFields", None)
    read = read_application if body["kind"] == APPLICATION[1] else read_flux_object
    return read(body, partial(cleaned, client))


async def read_controlled(client: Client, key: ObjectKey) -> Controlled | None:
    """None when it does not exist, or its tool is not installed."""
    if key.group_kind == RELEASE:
        return await _read_release(client, key)
    if (resource := RESOURCES.get(key.group_kind)) is None:
        return None
    try:
        body = await client.get(resource, key.namespace, key.name)
    except ApiError as error:
        # Rights are checked before a kind is looked up.
        if error.status == 404 or (error.lacks_rights and not await _is_served(client, resource)):
            return None
        raise
    if body is None:
        return None
    found = as_controlled(client, body)
    # Before Flux 2.8, only Helm's record lists the objects of a HelmRelease.
    stored = None if dig(body, "status", "inventory") else _release_of(found)
    if stored and (release := await _read_release(client, stored)):
        return replace(found, tracked=release.tracked)
    return found


async def follow_controlled(
    client: Client, key: ObjectKey, watches: SharedWatches | None = None
) -> AsyncGenerator[Controlled | None, None]:
    """As it is now, and after each change."""
    resource = RESOURCES.get(key.group_kind)
    while watches and resource and watches.may_serve(resource):
        inbox, places = Inbox(lambda *_: None), [(key.namespace, key.name)]
        try:
            pages = client.pages(resource, key.namespace, fields=f"metadata.name={key.name}")
            listed = min([int(page["metadata"]["resourceVersion"]) async for page in pages])
            with watches.subscribed(resource, "", listed, places, inbox):
                while True:
                    yield await read_controlled(client, key)
                    await inbox.take()
        except Expired:
            await asyncio.sleep(0.2)
        except ApiError:  # its tool is not installed, or the user may not list
            break
    while True:
        yield (found := await read_controlled(client, key))
        if found is None or key.group_kind == RELEASE:
            await asyncio.sleep(_RELEASE_POLL_SECONDS)
            continue
        since, name = version_of(found.body) or "", f"metadata.name={key.name}"
        changes = watch(client, RESOURCES[key.group_kind], key.namespace, since, fields=name)
        try:
            async with aclosing(changes):
                async for change, body in changes:
                    if change == "DELETED":
                        yield None
                    elif key.group_kind == HELM_RELEASE:
                        yield await read_controlled(client, key)
                    else:
                        yield as_controlled(client, body)
        except Expired:
            continue
        except ApiError:  # the right to get but not to watch: polling still gives the truth
            await asyncio.sleep(_POLL_SECONDS)


async def read_everything(
    client: Client, discovery: Discovery, namespaces: Callable[[], Awaitable[Sequence[str]]]
) -> Everything:
    """One list for each kind. Who may not list a whole cluster gets those of `namespaces`."""
    unread: list[str] = []

    async def listed(resource: Resource) -> list[Json]:
        is_helm = resource is SECRETS
        read = partial(client.list, resource, labels=helm.RECORDS * is_helm, metadata_only=is_helm)

        async def in_namespace(name: str) -> list[Json] | None:
            try:
                return await read(name)
            except ApiError as error:
                if error.lacks_rights:
                    return None
                raise

        if (whole := await in_namespace("")) is not None:
            return whole
        if resource not in _SOURCES:
            unread.append("Helm's releases" if is_helm else f"{resource.kind}s")
        likely = dict.fromkeys((*await namespaces(), *(() if is_helm else _USUAL_NAMESPACES)))
        return [item for part in await for_each(likely, in_namespace) for item in part or ()]

    served = [
        each for each in RESOURCES.values() if discovery.find(each.group, each.kind, each.version)
    ]
    records, *lists = await for_each([SECRETS, *served], listed)
    every = [as_controlled(client, body) for bodies in lists for body in bodies]
    sources = {each.key: each for each in every if each.key.group == SOURCES}
    found = [_with_source(each, sources) for each in every if each.key not in sources]
    of_flux = set(map(_release_of, found))
    releases = helm.releases_in(records, partial(cleaned, client))
    found += (each for each in releases if each.key not in of_flux)
    return Everything(tuple(found), sources, tuple(sorted(unread)))


def _with_source(controlled: Controlled, sources: dict[ObjectKey, Controlled]) -> Controlled:
    key = source_of(controlled) if controlled.tool == "flux" else None
    source = sources.get(key) if key else None
    return replace(controlled, repository=source.repository) if source else controlled


def _release_of(controlled: Controlled) -> ObjectKey | None:
    """Where Helm's records of a HelmRelease are."""
    status = controlled.body.get("status") or {}
    if controlled.key.group_kind != HELM_RELEASE or not status.get("history"):
        return None
    namespace = status.get("storageNamespace") or controlled.key.namespace
    return ObjectKey(*RELEASE, namespace, dig(status["history"][0], "name"))


async def _read_release(client: Client, key: ObjectKey) -> Controlled | None:
    labels = f"{helm.RECORDS},name={key.name}"
    records = await client.list(SECRETS, key.namespace, labels=labels, metadata_only=True)
    for release in helm.releases_in(records, partial(cleaned, client)):
        latest = await client.get(SECRETS, key.namespace, release.body["metadata"]["name"])
        return await asyncio.to_thread(helm.with_content, release, latest)
    return None


async def _is_served(client: Client, resource: Resource) -> bool:
    with suppress(ApiError):
        return bool(await client.transport.request("GET", f"/apis/{resource.api_version}"))
    return False
