"""The differences between a resource and its pod for which the operator deletes the pod."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from core.jenkins.custom_resource import JenkinsResource
from core.jenkins.go_equality import normalised, unequal_fields
from core.model.keys import Json, dig, maps_at
from core.model.quantity import quantity

TOKEN_VOLUME = "kube-api-access-"
_TOKEN_MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_IGNORED_ENV = frozenset(
    {
        "KUBERNETES_PORT",
        "KUBERNETES_PORT_443_TCP",
        "KUBERNETES_PORT_443_TCP_ADDR",
        "KUBERNETES_SERVICE_HOST",
    }
)
_CONTAINER_FIELDS = (
    *("command", "args", "envFrom", "ports", "workingDir"),
    *("lifecycle", "livenessProbe", "readinessProbe"),
)
# Their text may hold a password.
_PRIVATE = ("env", "command", "args", "annotations", "lifecycle", "httpHeaders", "options")


class Kind(Enum):
    MISSING = auto()  # an entry of the resource is not in the pod
    EXTRA = auto()  # an entry of the pod is not in the resource
    CHANGED = auto()
    ORDER = auto()
    IGNORED = auto()  # in the resource, but taken out of the pod before the two are compared


class Difference(Struct, frozen=True):
    kind: Kind
    place: str
    name: str = ""  # of the entry that is missing, extra or ignored
    # Both sides as they may be shown; None when they may not.
    values: tuple[str, str] | None = None


class Pair(Struct, frozen=True):
    jenkins: JenkinsResource
    wanted: Json
    pod: Json

    def spec(self, field: str) -> tuple[Any, Any]:
        return self.wanted["spec"].get(field), self.pod["spec"].get(field)

    def containers(self) -> Iterator[tuple[str, Json, Json]]:
        wanted, found = self.spec("containers")
        by_name = {str(container.get("name")): container for container in wanted}
        for container in found:
            if (name := str(container.get("name"))) in by_name:
                yield f"containers[{name}]", by_name[name], container


def _shown(value: Any) -> str:
    return "unset" if value is None else value if isinstance(value, str) else json.dumps(value)


def _exact(place: str, wanted: Any, found: Any) -> Iterator[Difference]:
    sides = normalised(wanted) or None, normalised(found) or None
    if all(side is None or isinstance(side, dict) for side in sides):
        sides = sides[0] or {}, sides[1] or {}
    for path, left, right in unequal_fields(*sides, place):
        steps = {step.partition("[")[0] for step in path.split(".")}
        hidden = not steps.isdisjoint(_PRIVATE) or isinstance(left or right, dict | list)
        # Even so, "unset" tells nothing, and a default of the server's is recognised by it.
        if hidden and left is not None:
            yield Difference(Kind.CHANGED, path)
        else:
            values = _shown(left), "set" if hidden else _shown(right)
            yield Difference(Kind.CHANGED, path, values=values)


def _ordered(
    place: str, wanted: Any, found: Any, ignored: Callable[[Json], bool], key: str = "name"
) -> Iterator[Difference]:
    def by_key(entries: list[Json]) -> dict[tuple[str, int], Json]:
        keyed: dict[tuple[str, int], Json] = {}
        for entry in entries:  # a name may occur twice
            name = str(entry.get(key))
            keyed[name, sum(known == name for known, _ in keyed)] = entry
        return keyed

    left = by_key(maps_at(wanted))
    right = by_key([entry for entry in maps_at(found) if not ignored(entry)])
    for (name, nth), entry in left.items():
        if ignored(entry):
            yield Difference(Kind.IGNORED, f"{place}[{name}]", name)
        elif (name, nth) not in right:
            yield Difference(Kind.MISSING, f"{place}[{name}]", name)
        else:
            yield from _exact(f"{place}[{name}]", entry, right[name, nth])
    for name, nth in right:
        if (name, nth) not in left:
            yield Difference(Kind.EXTRA, f"{place}[{name}]", name)
    if [name for name in left if name in right] != [name for name in right if name in left]:
        yield Difference(Kind.ORDER, place)


def _subset(section: str, field: str) -> Callable[[Pair], Iterator[Difference]]:
    def compare(pair: Pair) -> Iterator[Difference]:
        found = dig(pair.pod, section, field) or {}
        for name, value in pair.wanted[section][field].items():
            if name not in found:
                yield Difference(Kind.MISSING, f"{field}[{name}]", name)
            elif found[name] != value:
                values = None if field in _PRIVATE else (_shown(value), _shown(found[name]))
                yield Difference(Kind.CHANGED, f"{field}[{name}]", values=values)

    return compare


def _pull_secrets(pair: Pair) -> Iterator[Difference]:
    wanted, found = ([str(e.get("name")) for e in s or ()] for s in pair.spec("imagePullSecrets"))
    for name in wanted:
        if name not in found:
            yield Difference(Kind.MISSING, f"imagePullSecrets[{name}]", name)


def _priority_class(pair: Pair) -> Iterator[Difference]:
    return _exact("priorityClassName", *pair.spec("priorityClassName"))


def _container_fields(pair: Pair, *fields: str) -> Iterator[Difference]:
    for place, wanted, found in pair.containers():
        for field in fields:
            yield from _exact(f"{place}.{field}", wanted.get(field), found.get(field))


def _security_context(pair: Pair) -> Iterator[Difference]:
    yield from _exact("securityContext", *pair.spec("securityContext"))
    yield from _container_fields(pair, "securityContext")


def _volumes(pair: Pair) -> Iterator[Difference]:
    prefixes = [pair.pod["spec"].get("serviceAccountName") or pair.jenkins.named()]
    prefixes += [] if pair.jenkins.older_than(0, 6, 0) else [TOKEN_VOLUME]
    wanted, found = pair.spec("volumes")
    return _ordered(
        "volumes", wanted, found, lambda volume: str(volume.get("name")).startswith((*prefixes,))
    )


def _containers(pair: Pair) -> Iterator[Difference]:
    wanted, found = ([str(c.get("name")) for c in side] for side in pair.spec("containers"))
    for kind, names, others in ((Kind.EXTRA, found, wanted), (Kind.MISSING, wanted, found)):
        yield from (Difference(kind, f"containers[{n}]", n) for n in names if n not in others)


def _env(pair: Pair) -> Iterator[Difference]:
    for place, wanted, found in pair.containers():
        sides = wanted.get("env"), found.get("env")
        yield from _ordered(f"{place}.env", *sides, lambda e: str(e.get("name")) in _IGNORED_ENV)


def _volume_mounts(pair: Pair) -> Iterator[Difference]:
    for place, wanted, found in pair.containers():
        yield from _ordered(
            f"{place}.volumeMounts",
            wanted.get("volumeMounts"),
            found.get("volumeMounts"),
            lambda mount: mount.get("mountPath") == _TOKEN_MOUNT,
        )


def _resources(pair: Pair) -> Iterator[Difference]:
    for place, wanted, found in pair.containers():
        for path in (
            ("resources", b, r) for b in ("requests", "limits") for r in ("cpu", "memory")
        ):
            left, right = dig(wanted, *path), dig(found, *path)
            if left is not None and quantity(left) != quantity(right):
                values = _shown(left), _shown(right)
                yield Difference(Kind.CHANGED, ".".join((place, *path)), values=values)


# By the id of the check that reports them.
COMPARISONS: dict[str, Callable[[Pair], Iterator[Difference]]] = {
    "pod-labels": _subset("metadata", "labels"),
    "pod-annotations": _subset("metadata", "annotations"),
    "node-selector": _subset("spec", "nodeSelector"),
    "pull-secrets": _pull_secrets,
    "priority-class": _priority_class,
    "security-context": _security_context,
    "volumes": _volumes,
    "containers": _containers,
    "image": lambda pair: _container_fields(pair, "image", "imagePullPolicy"),
    "env": _env,
    "volume-mounts": _volume_mounts,
    "resources": _resources,
    "container-spec": lambda pair: _container_fields(pair, *_CONTAINER_FIELDS),
}
