"""Privileges and access to the host that a pod gains, and the restraints that it loses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from core.model.keys import Json, dig, labels_of, map_at, maps_at, text_at, texts_at
from core.model.kinds import NAMESPACE
from core.model.pod_specs import containers_in, pod_spec_of
from core.model.text import some_of
from core.plan.highlights.findings import Finding, Write, gained, lost, merged
from core.plan.values import Highlight, Topic

_OF_THE_HOST = {"hostNetwork": "network", "hostPID": "processes", "hostIPC": "IPC"}
_LEVELS = ("privileged", "baseline", "restricted")
_WEBHOOKS = {"MutatingWebhookConfiguration": "rewrite", "ValidatingWebhookConfiguration": "refuse"}


def highlights(writes: Iterable[Write]) -> Iterator[Highlight]:
    found = (Finding(w.key, each, not w.before) for w in writes if w.after for each in _phrases(w))
    return merged(Topic.PRIVILEGE, found)


def _phrases(write: Write) -> Iterator[str]:
    if write.key.group_kind == NAMESPACE:
        old, new = (
            labels_of(side).get("pod-security.kubernetes.io/enforce")
            for side in (write.before, write.after)
        )
        if old in _LEVELS[1:] and new not in _LEVELS[_LEVELS.index(old) :]:
            yield f"lowers pod security from {old} to {new or 'the default'}"
        elif new == _LEVELS[0] and old != new:
            yield "admits privileged pods"
    elif write.key.kind in _WEBHOOKS:
        if resources := gained(write, _intercepted):
            yield f"may {_WEBHOOKS[write.key.kind]} {some_of(resources)}"
    elif pod_spec_of(write.after):
        # By container, so that one that is privileged already does not hide a second.
        if powers := _without_containers(gained(write, _powers)):
            yield ", ".join(powers)
        staying = {text_at(each, "name") for each in containers_in(pod_spec_of(write.after))}
        gone = (each for each in lost(write, _restraints) if each.partition("\n")[0] in staying)
        if restraints := _without_containers(gone):
            yield f"no longer has {', '.join(restraints)}"


def _without_containers(facts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(fact.partition("\n")[2] for fact in facts))


def _intercepted(body: Json) -> Iterator[str]:
    for webhook in maps_at(body, "webhooks"):
        for rule in maps_at(webhook, "rules"):
            everything = f"everything in {', '.join(texts_at(rule, 'apiGroups'))}"
            yield from (everything if "*" in r else r for r in texts_at(rule, "resources"))


def _contexts(spec: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each container's name, itself, and its security context with what it inherits."""
    for container in containers_in(spec):
        context = map_at(spec, "securityContext") | map_at(container, "securityContext")
        yield text_at(container, "name"), container, context


def _powers(body: Json) -> Iterator[str]:
    """Each is a container's name, a newline, and a phrase."""
    spec = pod_spec_of(body)
    for name, container, context in _contexts(spec):
        held = {
            "runs privileged": context.get("privileged") is True
            or dig(context, "windowsOptions", "hostProcess") is True,
            "runs as root": context.get("runAsUser") == 0,
            "may escalate privileges": context.get("allowPrivilegeEscalation") is True,
            "has /proc unmasked": context.get("procMount") == "Unmasked",
            "runs without seccomp": dig(context, "seccompProfile", "type") == "Unconfined",
            "runs without AppArmor": dig(context, "appArmorProfile", "type") == "Unconfined",
        }
        phrases = [phrase for phrase, holds in held.items() if holds]
        phrases += [f"adds {each}" for each in texts_at(context, "capabilities", "add")]
        if not spec.get("hostNetwork"):  # which makes a host port of every port
            ports = filter(None, (port.get("hostPort") for port in maps_at(container, "ports")))
            phrases += [f"takes the host's port {port}" for port in ports]
        yield from (f"{name}\n{phrase}" for phrase in phrases)
    yield from (f"\nshares the host's {what}" for f, what in _OF_THE_HOST.items() if spec.get(f))
    mounts = [mount for each in containers_in(spec) for mount in maps_at(each, "volumeMounts")]
    for volume in maps_at(spec, "volumes"):
        if path := text_at(volume, "hostPath", "path"):
            yield f"\nmounts the host's {path}"
            if any(m.get("name") == volume.get("name") and not m.get("readOnly") for m in mounts):
                yield f"\nmay write to {path}"


def _restraints(body: Json) -> Iterator[str]:
    for name, _, context in _contexts(pod_spec_of(body)):
        held = {
            "runAsNonRoot": context.get("runAsNonRoot") is True,
            "a read-only root": context.get("readOnlyRootFilesystem") is True,
            "allowPrivilegeEscalation: false": context.get("allowPrivilegeEscalation") is False,
            "all capabilities dropped": "ALL" in texts_at(context, "capabilities", "drop"),
        }
        yield from (f"{name}\n{phrase}" for phrase, holds in held.items() if holds)
