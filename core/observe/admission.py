"""Reads the rules of the mutating webhooks and policies."""

from __future__ import annotations

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.values import Discovery
from core.model.keys import dig
from core.observe.values import Admission

_KINDS = ("MutatingWebhookConfiguration", "MutatingAdmissionPolicy")


async def read_admission(client: Client, discovery: Discovery) -> Admission:
    """Selectors and conditions are not weighed, and what cannot be listed matches everything."""
    served = filter(None, (discovery.find("admissionregistration.k8s.io", k) for k in _KINDS))
    try:
        mutators = [each for found in await for_each(served, client.list) for each in found]
    except ApiError:
        return Admission()
    rules = [
        rule
        for each in mutators
        for listed in (
            dig(each, "spec", "matchConstraints", "resourceRules"),
            *(webhook.get("rules") for webhook in each.get("webhooks") or ()),
        )
        for rule in listed or ()
    ]
    return Admission(
        frozenset((g, p) for rule in rules for g in rule["apiGroups"] for p in rule["resources"]),
        frozenset(each["metadata"]["resourceVersion"] for each in mutators),
    )
