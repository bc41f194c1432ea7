"""The node ports and addresses that the server hands to one Service at a time."""

from __future__ import annotations

from typing import Any

from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import SERVICE, node_ports

BY_THE_SERVER = "(chosen by the server)"
_ALLOCATED = ("nodePort", "healthCheckNodePort", "clusterIP", "clusterIPs")
_ADDRESS_FIELDS = ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")


def names_allocations(body: Json) -> bool:
    return _is_service(body) and bool(node_ports(body) or _addresses(body))


def without_allocations_of(live: Json, body: Json) -> Json:
    """A successor that can be tried beside `live`. The server allocates before it validates or
    admits, so a clash with the old Service would hide every other fault."""
    if not _is_service(body):
        return body
    spec, held = dict(body["spec"]), list(node_ports(live))
    if spec.get("healthCheckNodePort") in held:
        del spec["healthCheckNodePort"]
    if any(port in held for port in node_ports(body)):
        ports = [
            port | {"nodePort": None} if dig(port, "nodePort") in held else port
            for port in spec.get("ports") or ()
        ]
        # Named ports go first, or the server might choose one of them for another.
        spec["ports"] = sorted(ports, key=lambda port: not dig(port, "nodePort"))
    free = [address for address in _addresses(body) if address not in _addresses(live)]
    if free != _addresses(body):
        spec = {name: value for name, value in spec.items() if name not in _ADDRESS_FIELDS}
        spec |= {"clusterIP": free[0]} if free else {}
    return body | {"spec": spec}


def with_open_allocations(after: Json, manifest: Json, live: Json | None) -> Json:
    """A dry-run makes up the numbers that Git leaves open, and the real write picks others."""
    if after.get("kind") != "Service" or not _is_service(after):
        return after
    fixed = {"None"} | {
        each
        for side in filter(None, (manifest, live))
        for each in (*node_ports(side), *_addresses(side))
    }

    def visit(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: visit(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(item, field) for item in value]
        return BY_THE_SERVER if field in _ALLOCATED and value and value not in fixed else value

    return after | {"spec": visit(after["spec"])}


def _is_service(body: Json) -> bool:
    return ObjectKey.of(body).group_kind == SERVICE and isinstance(body.get("spec"), dict)


def _addresses(service: Json) -> list[str]:
    named = dig(service, "spec", "clusterIPs") or [dig(service, "spec", "clusterIP")]
    return [address for address in named if address and address != "None"]
