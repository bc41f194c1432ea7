"""Asks the server what it makes of a manifest when nothing of the live object's past is left.

The trial is an overwrite under the object's own name. A creation under another name would meet
quotas, taken ports and name rules, and differ in all that is derived from the name.
"""

from __future__ import annotations

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.model.keys import FieldPath, Json, ObjectKey, dig
from core.model.kinds import SERVICE
from core.model.resources import Resource
from core.plan.compare.comparer import content
from core.plan.compare.diff import follow
from core.plan.compare.leftovers import with_value
from core.plan.compare.strays import path_of
from core.plan.compare.surplus import Holders

_SERVER_OWNED = ("managedFields", "resourceVersion", "generation")
_DEFAULT_CLASS = ("spec", "ingressClassName")


async def try_content(client: Client, resource: Resource, live: Json, wanted: Json) -> Json:
    """The object as the server would store it, were it overwritten with this content."""
    patch = _overwrite(live, wanted, "", ("metadata", "status"))
    patch += _overwrite(live["metadata"], wanted["metadata"], "/metadata", _SERVER_OWNED)
    return await client.patch(resource, live, patch, dry_run=True)


async def try_as_new(
    client: Client, resource: Resource, live: Json, meant: Json, after: Holders
) -> Json | None:
    """None when the server will not say. `after` is the object once `meant` is applied."""
    marks = {name: meant["metadata"].get(name) for name in ("labels", "annotations")}
    marks |= {n: after.unheld["metadata"].get(n) for n in ("finalizers", "ownerReferences")}
    wanted = meant | {"metadata": live["metadata"] | marks}
    fixed: list[FieldPath] = []
    while True:
        try:
            new = content(await try_content(client, resource, live, wanted), meant)
            break
        except ApiError as error:
            # A field that cannot change has no past, so the trial goes on with it as it is.
            named = {_up_to_a_list(path_of(cause)) for cause in error.causes}
            if error.status != 422 or not (more := sorted(named - {(), *fixed})):
                return None
            for path in more:
                wanted = with_value(wanted, path, follow(after.content, path)[1])
            fixed += more
    for path in fixed:
        new = with_value(new, path, follow(after.unheld, path)[1])
    return _as_at_creation(new, meant, after)


def _as_at_creation(new: Json, meant: Json, after: Holders) -> Json:
    """Where an overwrite is known to end otherwise than a creation."""
    kind = ObjectKey.of(meant).group_kind
    if kind == ("networking.k8s.io", "Ingress") and dig(new, *_DEFAULT_CLASS) is None:
        return with_value(new, _DEFAULT_CLASS, dig(after.unheld, *_DEFAULT_CLASS))
    if kind != SERVICE:
        return new
    asked, spec = meant.get("spec") or {}, dict(new["spec"])
    if spec.get("clusterIP") == "None" and not {"clusterIP", "clusterIPs"} & asked.keys():
        del spec["clusterIP"], spec["clusterIPs"]
    if "ipFamilyPolicy" in spec and not {"ipFamilyPolicy", "ipFamilies"} & asked.keys():
        for_any_family = spec.get("clusterIP") == "None" and not spec.get("selector")
        spec["ipFamilyPolicy"] = "RequireDualStack" if for_any_family else "SingleStack"
        spec["ipFamilies"] = spec["ipFamilies"][: 2 if for_any_family else 1]
    return new | {"spec": spec}


def _up_to_a_list(path: FieldPath) -> FieldPath:
    return path[: next((n for n, step in enumerate(path) if isinstance(step, int)), len(path))]


def _overwrite(old: Json, new: Json, prefix: str, skipped: tuple[str, ...]) -> list[Json]:
    return [
        {"op": "add", "path": f"{prefix}/{name}", "value": new[name]}
        if new.get(name) is not None
        else {"op": "remove", "path": f"{prefix}/{name}"}
        for name in {**old, **new}
        if name not in skipped and old.get(name) != new.get(name)
    ]
