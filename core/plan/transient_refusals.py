"""Refusals that the same sync mends: the dry-run met the cluster as it is before the sync."""

from __future__ import annotations

import re
from collections.abc import Iterator

from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import NAMESPACE, SERVICE, node_ports
from core.model.structs import replace
from core.observe.values import Comparison, Observed
from core.plan.desired.objects import Desired, DesiredObject

_MISSING = ("not found", "was found", "failed calling webhook")
_LIMITS = re.compile(r"usage per \w+ is|limit to request ratio per|must specify")
_POLICY_KIND = re.compile(r"Policy(Binding)?$")


def without_transient_refusal(
    wanted: DesiredObject, comparison: Comparison, desired: Desired, observed: Observed
) -> tuple[Comparison, tuple[ObjectKey, ...]]:
    """The comparison without its refusal, if the sync mends that; and what must go first."""
    for key, other in observed.comparisons.items():
        if key != wanted.key and other.live is None and _is_missed(key, wanted.key, comparison):
            return _unchecked(comparison, key), ()
    for key in sorted(desired.from_dependencies.created):
        if _is_missed(key, wanted.key, comparison):
            return _unchecked(comparison, key), ()
    if wanted.crd is not None and wanted.crd in desired.from_dependencies.crds:
        return _unchecked(comparison, wanted.crd), ()
    prerequisites = [
        key
        for key, other in observed.comparisons.items()
        if (other.changes or other.live is None) and not other.refusal
        if desired.objects[key].steps[0].rank <= wanted.steps[0].rank
        if not desired.objects[key].directives.depends_on
        if key == wanted.crd or _stands_in_way(key, other.live, other.after, wanted, comparison)
    ]
    if not prerequisites:
        return comparison, ()
    return _unchecked(comparison, prerequisites[0]), tuple(prerequisites)


def leaving_obstacles(
    wanted: DesiredObject, comparison: Comparison, observed: Observed
) -> Iterator[ObjectKey]:
    """Prunes come after every apply, so one of these mends it for the next sync alone."""
    for key in sorted(observed.leaving):
        if (live := observed.live.found(key)) and _stands_in_way(
            key, live, None, wanted, comparison
        ):
            yield key


def _unchecked(comparison: Comparison, prerequisite: ObjectKey) -> Comparison:
    return replace(comparison, refusal=None, unchecked_because=f"{prerequisite} is not applied yet")


def _is_missed(key: ObjectKey, user: ObjectKey, refused: Comparison) -> bool:
    text = refused.complaint.lower()
    if not any(sign in text for sign in _MISSING):
        return False
    if key.group_kind == SERVICE and f"//{key.name}.{key.namespace}.svc" in text:
        return True
    named = f'"{key.name}"' in text or f" {key.name} " in text
    return key.namespace in ("", user.namespace) and key.kind.lower() in text and named


def _stands_in_way(
    key: ObjectKey,
    live: Json | None,
    after: Json | None,
    wanted: DesiredObject,
    refused: Comparison,
) -> bool:
    """Whether the refusal comes from this object, which the sync changes or removes."""
    text, beside = refused.complaint, key.namespace == wanted.key.namespace
    if key.group_kind == ("", "LimitRange"):
        return beside and bool(_LIMITS.search(text))
    if live is None:
        return False
    if key.group_kind == SERVICE:
        freed = node_ports(live) - (node_ports(after) if after else set())
        return "already allocated" in text and not freed.isdisjoint(node_ports(wanted.body))
    if key.group_kind == NAMESPACE:
        return key.name == wanted.key.namespace and "violates PodSecurity" in text
    if key.group_kind == ("", "ResourceQuota"):
        return beside and bool(re.search(rf"quota: {re.escape(key.name)}[,:]", text))
    if key.kind == "ValidatingWebhookConfiguration":
        return any(f'"{dig(each, "name")}"' in text for each in live.get("webhooks") or ())
    is_policy = _POLICY_KIND.search(key.kind) or key.group == "constraints.gatekeeper.sh"
    named = re.search(rf"(?<![\w.-]){re.escape(key.name)}(?![\w.-])", text)
    return bool(is_policy and named and "denied" in text and key.kind != "NetworkPolicy")
