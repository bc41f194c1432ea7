"""A new claim of a changed workload that no storage class will serve."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from core.model.keys import Json, ObjectKey, annotations_of, dig, map_at, maps_at, text_at
from core.model.kinds import CLAIM, VOLUME
from core.model.pod_specs import pod_spec_of
from core.observe.values import Storage, Surroundings
from core.plan.highlights.findings import Finding
from core.plan.values import Action
from core.plan.will_fail.missing import needs_of
from core.plan.will_fail.outlook import Outlook
from core.secrets.fields import MASK

# Who asks, and for which class. None is the default class.
Claim = tuple[ObjectKey, str | None]


def new_claims(outlook: Outlook) -> Iterator[Claim]:
    for task in outlook.starting:
        volumes = maps_at(pod_spec_of(task.after), "volumes")
        claims = [(task.key, map_at(v, "ephemeral", "volumeClaimTemplate")) for v in volumes]
        if task.action is not Action.UPDATE:
            claims += [(task.key, c) for c in maps_at(task.after, "spec", "volumeClaimTemplates")]
        for need in needs_of(task.key, task.after):
            maker = outlook.tasks.get(need.key) if need.key.group_kind == CLAIM else None
            if maker and maker.after and not maker.before:
                claims.append((maker.key, maker.after))
        for key, claim in claims:
            name = dig(claim, "spec", "storageClassName")
            is_bound = not claim or name == "" or dig(claim, "spec", "volumeName")
            if not is_bound and isinstance(name, str | None) and MASK not in str(name):
                yield key, name


def storage_in(objects: Iterable[Json]) -> Storage:
    classes, has_default = set(), False
    for body in objects:
        if body["kind"] == "StorageClass":
            classes.add(text_at(body, "metadata", "name"))
            marks = annotations_of(body).items()
            has_default |= any(n.endswith("/is-default-class") and v == "true" for n, v in marks)
        elif body["kind"] == VOLUME[1] and dig(body, "status", "phase") != "Bound":
            classes.add(name := text_at(body, "spec", "storageClassName"))
            has_default |= not name
    return Storage(frozenset(classes), has_default)


def findings(claims: Iterable[Claim], outlook: Outlook, seen: Surroundings) -> Iterator[Finding]:
    if (live := seen.storage) is None:
        return
    coming = storage_in(outlook.bodies.values())
    for key, name in claims:
        if name is None and not (live.has_default or coming.has_default):
            yield Finding(key, "names no storage class, and the cluster has no default")
        elif name is not None and name not in live.classes | coming.classes:
            yield Finding(key, f"needs StorageClass {name}, which does not exist")
