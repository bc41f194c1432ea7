"""A build as it would stand in one cluster."""

from __future__ import annotations

from functools import cached_property

from msgspec import Struct

from core.build.directives import (
    BEFORE_CREATION,
    SKIP_DRY_RUN,
    Directives,
)
from core.build.generated import without_generated
from core.build.values import Build, Manifest
from core.cluster.values import Discovery
from core.model.errors import Problem
from core.model.fast_json import canonical
from core.model.keys import FieldPath, Json, ObjectKey
from core.model.kinds import DANGEROUS, JOB, NAMESPACE, POD
from core.model.resources import Resource
from core.model.structs import Hidden, RedactedRepr
from core.plan.desired.content_hash import ContentHash, content_hash
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.values import Phase, Step
from core.records.inventory_ref import InventoryRef
from core.secrets.redactor import Redactor
from core.secrets.tagged_fields import secret_fields


class DesiredObject(RedactedRepr, Struct, frozen=True, eq=False):
    key: ObjectKey
    manifest: Manifest
    body: Hidden[Json]
    directives: Directives
    steps: tuple[Step, ...]  # one, unless it is a hook of several phases
    served: Resource | None  # its kind in its version, if the server has that today
    readable: Resource | None  # its kind in any version
    crd: ObjectKey | None  # the definition of its kind, if this build or an earlier one has it
    # Made if missing, and never owned: a Namespace that CreateNamespace=true asks for, or an
    # object in a chart's crds/ that somebody else has made.
    implied: bool = False
    post_sync_twin: DesiredObject | None = None  # a chart's later hook of the same name
    autoscaled: bool = False  # an autoscaler in this build aims at it

    def in_phase(self, phase: Phase) -> DesiredObject:
        return (self.post_sync_twin or self) if phase is Phase.POST_SYNC else self

    @property
    def is_hook(self) -> bool:
        return bool(self.directives.hook_phases)

    @property
    def is_recreated_each_run(self) -> bool:
        """A finished Job cannot run again in place; a Namespace or a claim must not be deleted."""
        if not self.is_hook or self.key.group_kind in DANGEROUS:
            return False
        return self.runs_once or BEFORE_CREATION in self.directives.delete_policies

    @property
    def runs_once(self) -> bool:
        return self.key.group_kind in (JOB, POD, ("argoproj.io", "Workflow"))

    @property
    def is_always_replaced(self) -> bool:
        both = {"Force=true", "Replace=true"} <= self.directives.options
        return both and self.key.group_kind not in DANGEROUS

    @property
    def is_unidentified(self) -> bool:
        """Neither the server nor this build knows its kind, and nothing says that is expected."""
        expected = self.crd is not None or SKIP_DRY_RUN in self.directives.options
        return self.readable is None and not expected

    @property
    def is_generated(self) -> bool:
        """The key then holds the prefix of a name that each run completes."""
        return not self.body["metadata"].get("name")


class Desired(RedactedRepr, Struct, frozen=True, eq=False, dict=True):
    """One build, placed in one cluster."""

    inputs: Inputs
    inventory_ref: InventoryRef
    objects: dict[ObjectKey, DesiredObject]  # hooks too
    skipped: frozenset[ObjectKey]  # in Git, so never pruned, but never applied either
    notices: tuple[str, ...]
    hashed: ContentHash
    redactor: Hidden[Redactor]  # knows the secret values of the build
    from_dependencies: FromDependencies = NO_DEPENDENCIES

    @property
    def content(self) -> str:
        """A hash of all the objects; for a chart, of its files and values."""
        return self.hashed.text

    @property
    def reviewed(self) -> str:
        """What an approval binds. A chart's objects depend on the cluster too."""
        releases = self.inputs.build.releases
        return self.content + "".join(f" {tuple(each.state)} {each.reviewed}" for each in releases)

    @cached_property
    def bodies(self) -> dict[ObjectKey, Json]:
        return {key: each.body for key, each in self.objects.items()}

    @cached_property
    def secret_fields(self) -> dict[ObjectKey, frozenset[str]]:
        return {key: secret_fields(body, self.redactor) for key, body in self.bodies.items()}

    @cached_property
    def hook_hashes(self) -> dict[ObjectKey, str]:
        """They are stored, so a hook that holds a secret value gets the slow hash."""
        hashes = {}
        for key, hook in self.objects.items():
            if hook.is_hook:
                manifests = (each.manifest for each in (hook, hook.post_sync_twin) if each)
                bodies = [without_generated(each.body, each.generated) for each in manifests]
                is_secret = any(secret_fields(body, self.redactor) for body in bodies)
                secrets = [canonical(bodies).decode()] if is_secret else []
                salt = f"{self.inventory_ref.id}/{key.namespace}"
                hashes[key] = content_hash(
                    [{"in": key.namespace, **b} for b in bodies], secrets, salt
                ).text[:16]
        return hashes

    def resource_of(self, key: ObjectKey, discovery: Discovery) -> Resource | None:
        return (
            self.objects[key].readable if key in self.objects else discovery.find(*key.group_kind)
        )

    def identity_of(self, key: ObjectKey, discovery: Discovery) -> ObjectKey:
        """An inventory entry may have been recorded before the scope of its kind was known."""
        resource = discovery.find(*key.group_kind)
        if resource is None or resource.namespaced == bool(key.namespace):
            return key
        return key._replace(namespace=self.inputs.namespace if resource.namespaced else "")


def namespace_key(name: str) -> ObjectKey:
    return ObjectKey(*NAMESPACE, "", name)


def prerequisites(
    desired: DesiredObject, objects: dict[ObjectKey, DesiredObject]
) -> tuple[ObjectKey, ...]:
    """What must be ready first: what it names, its Namespace and its CRD."""
    keys = (*desired.directives.depends_on, desired.crd, namespace_key(desired.key.namespace))
    return tuple(key for key in keys if key is not None and key in objects)


def problem_in(build: Build, manifest: Manifest, path: FieldPath, message: str) -> Problem:
    origin = build.locate(manifest, path) if path else manifest.origin
    return Problem(f"{ObjectKey.of(manifest.body)}: {message}", origin.file, origin.line)
