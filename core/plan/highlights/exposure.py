"""What can be reached from outside that could not be before, and what no longer guards it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from core.model.fast_json import canonical
from core.model.keys import Json, annotations_of, dig, map_at, maps_at, text_at, texts_at
from core.model.kinds import SERVICE
from core.model.text import some_of
from core.plan.highlights.findings import Finding, Write, gained, lost, merged
from core.plan.values import Highlight, Topic

_INGRESS, _POLICY = ("networking.k8s.io", "Ingress"), ("networking.k8s.io", "NetworkPolicy")
_GATEWAYS = "gateway.networking.k8s.io"
_ANY_HOST = "any host"
_OUTWARD = {"LoadBalancer": "a load balancer", "NodePort": "every node"}


def highlights(writes: Iterable[Write]) -> Iterator[Highlight]:
    found = (Finding(w.key, phrase, not w.before) for w in writes for phrase in _phrases(w))
    return merged(Topic.EXPOSURE, found)


def _phrases(write: Write) -> Iterator[str]:
    kind = write.key.group_kind
    if kind in _ADDRESSES and (new := gained(write, _ADDRESSES[kind])):
        yield f"exposes {some_of(new)}"
    if not write.before:
        return
    if kind == SERVICE and all(_is_balanced(side) for side in (write.before, write.after)):
        yield from _balancer_changes(write)
    elif kind == _INGRESS:
        if plain := [host for host in lost(write, _tls_hosts) if host in _hosts(write.after)]:
            yield f"no longer has TLS for {some_of(plain)}"
        if guards := lost(write, _ingress_guards):
            yield f"drops {some_of(guards)}"
        old, now = (text_at(s, "spec", "ingressClassName") for s in (write.before, write.after))
        if now and old != now:
            yield f"moves to the ingress class {now}"
    elif kind == _POLICY:
        yield from _policy_changes(write)


def _is_balanced(service: Json) -> bool:
    return text_at(service, "spec", "type") == "LoadBalancer"


def _service(body: Json) -> Iterator[str]:
    places = texts_at(body, "spec", "externalIPs")
    if place := _OUTWARD.get(text_at(body, "spec", "type")):
        places.append(place)
    for port in maps_at(body, "spec", "ports"):
        protocol = f"/{port['protocol']}" if port.get("protocol") not in (None, "TCP") else ""
        yield from (f"port {port.get('port')}{protocol} on {place}" for place in places)


def _balancer_changes(write: Write) -> Iterator[str]:
    def ranges(body: Json) -> list[str]:
        return texts_at(body, "spec", "loadBalancerSourceRanges")

    def is_internal(body: Json) -> bool:
        """Each cloud has an annotation of its own, and all of them use the word."""
        marks = (f"{name}={value}".lower() for name, value in annotations_of(body).items())
        return any("internal" in mark and not mark.endswith("=false") for mark in marks)

    if is_internal(write.before) and not is_internal(write.after):
        yield "its load balancer is no longer internal"
    if ranges(write.before) and not ranges(write.after):
        yield "its load balancer admits every address"
    elif ranges(write.before) and (new := gained(write, ranges)):
        yield f"its load balancer also admits {some_of(new)}"


def _hosts(ingress: Json) -> list[str]:
    return [text_at(rule, "host") or _ANY_HOST for rule in maps_at(ingress, "spec", "rules")]


def _address(host: str, path: str) -> str:
    return f"{host or _ANY_HOST}{'' if path == '/' else path}"


def _ingress(body: Json) -> Iterator[str]:
    for rule in maps_at(body, "spec", "rules"):
        for path in maps_at(rule, "http", "paths") or [{}]:
            yield _address(text_at(rule, "host"), text_at(path, "path"))
    if dig(body, "spec", "defaultBackend"):
        yield _ANY_HOST


def _tls_hosts(ingress: Json) -> list[str]:
    entries = maps_at(ingress, "spec", "tls")
    return [host for entry in entries for host in texts_at(entry, "hosts") or _hosts(ingress)]


def _ingress_guards(ingress: Json) -> list[str]:
    names = (name.rpartition("/")[2] for name in annotations_of(ingress))
    return [name for name in names if name.startswith("auth-") or name.endswith("source-range")]


def _gateway(body: Json) -> Iterator[str]:
    for listener in maps_at(body, "spec", "listeners"):
        yield f"port {listener.get('port')} for {text_at(listener, 'hostname') or _ANY_HOST}"


def _gateway_route(body: Json) -> Iterator[str]:
    matches = [m for r in maps_at(body, "spec", "rules") for m in maps_at(r, "matches") or [{}]]
    for parent in maps_at(body, "spec", "parentRefs"):
        if parent.get("kind") != "Service":  # that is a route inside a mesh
            for host in texts_at(body, "spec", "hostnames") or [""]:
                for match in matches or [{}]:
                    address = _address(host, text_at(match, "path", "value"))
                    yield f"{address} through {text_at(parent, 'name')}"


def _openshift_route(body: Json) -> list[str]:
    host = text_at(body, "spec", "host") or "a host that the router chooses"
    return [_address(host, text_at(body, "spec", "path"))]


def _istio_gateway(body: Json) -> Iterator[str]:
    for server in maps_at(body, "spec", "servers"):
        port = dig(server, "port", "number")
        yield from (f"port {port} for {host}" for host in texts_at(server, "hosts"))


def _traefik_route(body: Json) -> list[str]:
    return [text_at(route, "match") for route in maps_at(body, "spec", "routes")]


def _policy_changes(write: Write) -> Iterator[str]:
    def directions(body: Json) -> list[str]:
        implied = ["Ingress", *["Egress"] * bool(dig(body, "spec", "egress"))]
        return texts_at(body, "spec", "policyTypes") or implied

    if not write.after:
        yield "is deleted, so it no longer limits traffic"
        return
    for direction in lost(write, directions):
        yield f"no longer limits {direction.lower()}"
    for direction, peers in (("Ingress", "from"), ("Egress", "to")):
        old, new = (_allowed(s, direction.lower(), peers) for s in (write.before, write.after))
        covered = (not old.isdisjoint({(p, n), (None, n), (p, None), (None, None)}) for p, n in new)
        if direction in directions(write.before) and not all(covered):
            yield f"allows more {direction.lower()}"
    old_pods, pods = (map_at(side, "spec", "podSelector") for side in (write.before, write.after))
    if pods and pods != old_pods:
        yield "applies to other pods"


def _allowed(policy: Json, rules: str, peers: str) -> set[tuple[bytes | None, bytes | None]]:
    """Pairs of a peer and a port. None is any."""
    return {
        (canonical(peer) if peer else None, canonical({"protocol": "TCP"} | port) if port else None)
        for rule in maps_at(policy, "spec", rules)
        for peer in maps_at(rule, peers) or [{}]
        for port in maps_at(rule, "ports") or [{}]
    }


_ADDRESSES: dict[tuple[str, str], Callable[[Json], Iterable[str]]] = {
    SERVICE: _service,
    _INGRESS: _ingress,
    (_GATEWAYS, "Gateway"): _gateway,
    **{(_GATEWAYS, f"{each}Route"): _gateway_route for each in ("HTTP", "GRPC", "TLS", "TCP")},
    ("route.openshift.io", "Route"): _openshift_route,
    ("networking.istio.io", "Gateway"): _istio_gateway,
    ("traefik.io", "IngressRoute"): _traefik_route,
}
