"""Helm's own records of a release: one Secret, or ConfigMap, for each revision."""

from __future__ import annotations

from collections.abc import Iterable

from core.build.helm_release import FORGOTTEN_OWNER, HelmRecords, ReleaseName
from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.concurrency import together
from core.config.values import ProjectConfig
from core.model.keys import Json, ObjectKey, labels_of
from core.model.resources import CONFIG_MAPS, SECRETS, Resource
from core.projects.values import HelmReleaseSource


async def read_helm_records(
    client: Client, project: ProjectConfig, release: ReleaseName
) -> HelmRecords:
    records, doubt = await _found(client, project, release, "helm")
    installed = _revision_of(records) is not None
    return HelmRecords(tuple(sorted(map(ObjectKey.of, records))) if installed else (), doubt)


async def read_helm_revision(
    client: Client, project: ProjectConfig, release: ReleaseName
) -> tuple[int | None, str | None]:
    """None if Helm has not installed it. Also why that may be wrong."""
    records, doubt = await _found(client, project, release, f"helm,{FORGOTTEN_OWNER}")
    return _revision_of(records), doubt


async def _found(
    client: Client, project: ProjectConfig, release: ReleaseName, owners: str
) -> tuple[list[Json], str | None]:
    """Helm keeps them beside the objects. Flux keeps them beside the HelmRelease, unless told."""
    records, doubt = await _listed(client, release, owners)
    declared_source, is_own = project.declared_source, release.name == project.helm.release_name
    storage = (
        declared_source.storage_namespace
        if is_own and isinstance(declared_source, HelmReleaseSource)
        else ""
    )
    if storage in ("", release.namespace):
        return records, doubt
    kept, unseen = await _listed(client, release._replace(namespace=storage), owners)
    return (kept, unseen) if kept else (records, doubt or (None if records else unseen))


async def _listed(
    client: Client, release: ReleaseName, owners: str
) -> tuple[list[Json], str | None]:
    labels = f"owner in ({owners}),name={release.name}"

    async def of_kind(resource: Resource) -> list[Json] | None:
        try:
            return await client.list(resource, release.namespace, labels=labels, metadata_only=True)
        except ApiError as error:
            if not error.lacks_rights:
                raise
            return None

    secrets, config_maps = await together(of_kind(SECRETS), of_kind(CONFIG_MAPS))
    doubt = "you may not list Secrets, where Helm keeps its releases" if secrets is None else None
    return [*(secrets or ()), *(config_maps or ())], doubt


def _revision_of(records: Iterable[Json]) -> int | None:
    """The latest one, unless the release is uninstalled."""
    labelled = (labels_of(record) for record in records)
    statuses = {
        int(labels["version"]): labels.get("status")
        for labels in labelled
        if labels.get("version", "").isdecimal()
    }
    latest = max(statuses, default=None)
    return None if latest is None or statuses[latest] == "uninstalled" else latest
