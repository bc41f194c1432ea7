"""The project as it will stand once a plan has run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from core.model.keys import Json, ObjectKey, annotations_of, dig, maps_at, texts_at
from core.model.kinds import CONFIG_MAP, RBAC, is_custom
from core.model.pod_specs import containers_in, pod_spec_of, template_of
from core.plan.highlights.findings import is_written
from core.plan.highlights.rights import grants
from core.plan.proposal import Proposal
from core.plan.values import Action, Task
from core.secrets.fields import scalars_in

# Common custom kinds whose controllers make neither pods nor anything that a pod needs.
_PASSIVE = re.compile(
    r".*(Monitor|Rule|Route|Policy|Autoscaler|Issuer|Store)|Probe|ScaledObject|VirtualService"
    r"|Middleware|BackendConfig"
)
_WORD = re.compile(r"[a-z0-9](?:[-.a-z0-9]*[a-z0-9])?")


class Outlook:
    """Its `bodies` hold secret values. They decide, and are never quoted."""

    def __init__(self, proposal: Proposal, dependencies: Sequence[Proposal]) -> None:
        self.discovery = proposal.observed.discovery
        self._proposals = (*dependencies, proposal)
        # Of a hook with several phases, the first.
        self.tasks = {task.key: task for task in reversed(proposal.plan.tasks)}
        self.changed = [t for t in reversed(self.tasks.values()) if is_written(t)]
        self.pruned = {t.key: t for t in proposal.plan.tasks if t.action is Action.PRUNE}
        self.starting = [task for task in self.changed if _starts_pods(task)]

    @cached_property
    def bodies(self) -> dict[ObjectKey, Json]:
        """Those of the projects that go first too."""
        bodies = {}
        for proposal in self._proposals:
            compared, live = proposal.observed.comparisons, proposal.observed.live
            for key in proposal.desired.objects:
                if body := compared[key].after if key in compared else live.found(key):
                    bodies[key] = body
        return bodies

    def decides(self, key: ObjectKey) -> bool:
        """Whether the plan itself says if the object will be there."""
        return key in self.bodies or key in self.pruned

    @cached_property
    def operated(self) -> dict[ObjectKey, Json]:
        """Custom resources from which an operator may make more objects."""
        custom = ((key, body) for key, body in self.bodies.items() if is_custom(key))
        return {key: body for key, body in custom if not _PASSIVE.fullmatch(key.kind)}

    def may(self, verb: str, resource: str) -> bool:
        """Whether any role of the project allows it."""
        roles = (body for key, body in self.bodies.items() if key.group == RBAC)
        return any(grants(role, verb, resource) for role in roles)

    def may_be_made(self, needed: ObjectKey) -> bool:
        """At run time: by an operator, as from a Certificate, or by a Job of the project."""
        name, resource = needed.name, f"{needed.kind.lower()}s"
        if name in self._named_for_controllers:
            return True
        homes = ("", needed.namespace)
        if any(key.namespace in homes and key.name in name for key in self.operated):
            return True
        writes = any(self.may(verb, resource) for verb in ("create", "update", "patch"))
        return writes and name in self._named_in_programs

    @cached_property
    def _named_for_controllers(self) -> set[str]:
        """An annotation that has a controller make a Secret has that word in its name."""
        specs = (b.get("spec") for b in self.operated.values() if not template_of(b))
        marks = (pair for body in self.bodies.values() for pair in annotations_of(body).items())
        tls = (maps_at(body, "spec", "tls") for body in self.bodies.values() if _is_issued(body))
        return {*scalars_in([*specs, *tls]), *(str(v) for name, v in marks if "secret" in name)}

    @cached_property
    def _named_in_programs(self) -> set[str]:
        return {word for text in self._program_texts() for word in _WORD.findall(text)}

    def _program_texts(self) -> Iterator[str]:
        for key, body in self.bodies.items():
            if key.group_kind == CONFIG_MAP:
                yield from (text for text in scalars_in(body.get("data")) if "kubectl" in text)
            for rule in maps_at(body, "rules") if key.group == RBAC else ():
                yield from texts_at(rule, "resourceNames")
            for container in containers_in(pod_spec_of(body)):
                values = [each.get("value") for each in maps_at(container, "env")]
                yield from scalars_in([container.get("command"), container.get("args"), values])


def _is_issued(ingress: Json) -> bool:
    return any(name.startswith("cert-manager.io/") for name in annotations_of(ingress))


def runs_pods(body: Json | None) -> bool:
    is_idle = dig(body, "spec", "replicas") == 0 or dig(body, "spec", "suspend") is True
    return bool(template_of(body)) and not is_idle


def _starts_pods(task: Task) -> bool:
    is_same = task.action is not Action.HOOK and dig(task.before, "spec") == dig(task.after, "spec")
    return runs_pods(task.after) and not is_same


def keys_in(body: Json) -> frozenset[str]:
    parts = (body.get("data"), body.get("binaryData"))
    return frozenset(name for part in parts if isinstance(part, dict) for name in part)
