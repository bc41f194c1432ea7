"""The pods in a workload. No server may have checked it yet, so a field can have any shape."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal

from core.model.keys import Json, dig, map_at, maps_at
from core.model.quantity import quantity

Amounts = dict[str, Decimal]  # by the resource's name


def template_of(body: Json | None) -> Json:
    """Empty if it has none. It is found in custom kinds too, such as a Rollout."""
    spec = dig(body, "spec")
    for place in (dig(spec, "template"), dig(spec, "jobTemplate", "spec", "template")):
        if dig(place, "spec", "containers"):
            return map_at(place)
    return body if body and body.get("kind") == "Pod" else {}


def pod_spec_of(body: Json | None) -> Json:
    return map_at(template_of(body), "spec")


def containers_in(spec: Json) -> list[Json]:
    return [*maps_at(spec, "initContainers"), *maps_at(spec, "containers")]


def amounts_in(given: Json) -> Amounts:
    return {name: n for name, text in given.items() if (n := quantity(text)) is not None}


def pod_amounts(spec: Json, field: str) -> Amounts:
    """A pod's "requests" or "limits", added up as the scheduler does."""

    def own(holder: Json) -> Counter[str]:
        # A request that is left out equals the limit.
        given = map_at(holder, "resources", "limits") | map_at(holder, "resources", field)
        return Counter(amounts_in(given))

    sidecars, peak = Counter[str](), Counter[str]()
    for container in maps_at(spec, "initContainers"):
        if container.get("restartPolicy") == "Always":
            sidecars += own(container)
        else:
            peak |= sidecars + own(container)
    running = sum(map(own, maps_at(spec, "containers")), sidecars)
    return {name: Decimal(n) for name, n in {**(peak | running), **own(spec)}.items()}
