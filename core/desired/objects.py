"""Places each built object: its identity, its API path, its phase and its wave."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from core.desired.charts import merge_namesakes, move_crds_before_hooks
from core.desired.content_hash import ContentHash, content_hash, secrets_outside_secrets
from core.desired.declared import FLUX_PREFIX, as_declared
from core.desired.inputs import Inputs
from core.desired.normalise import BadField, to_send
from core.desired.repeated_keys import fold_repeated_keys
from core.desired.secret_fields import secret_fields
from core.desired.unhonoured import unhonoured_notices
from core.model import fast_json
from core.model.brought import NOTHING_BROUGHT, Brought
from core.model.build import Build, Manifest
from core.model.declared import KustomizationRecipe
from core.model.directives import (
    BEFORE_CREATION,
    DEPENDS_ON,
    SKIP_DRY_RUN,
    BadDirective,
    Directives,
    read_directives,
)
from core.model.discovery import Discovery
from core.model.errors import InputError, Problem
from core.model.helm_hooks import never_runs, read_chart_directives
from core.model.home import Home
from core.model.inventory import is_inventory_template
from core.model.keys import FieldPath, Json, ObjectKey, dig
from core.model.kinds import CRD, DANGEROUS, JOB, NAMESPACE, POD
from core.model.plan import Phase, Step
from core.model.redactor import Redactor
from core.model.resources import NAMESPACES, Resource

_AUTOSCALERS = (("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject"))


@dataclass(frozen=True, eq=False)
class DesiredObject:
    key: ObjectKey
    manifest: Manifest
    body: Json = field(repr=False)
    directives: Directives
    steps: tuple[Step, ...]  # one, unless it is a hook of several phases
    served: Resource | None  # its kind in its version, if the server has that today
    readable: Resource | None  # its kind in any version
    crd: ObjectKey | None  # the definition of its kind, if this build or an earlier one has it
    # Made if missing, and never owned: a Namespace that CreateNamespace=true asks for, or an
    # object in a chart's crds/ that somebody else has made.
    implied: bool = False
    post_sync_twin: DesiredObject | None = None  # a chart's later hook of the same name

    def in_phase(self, phase: Phase) -> DesiredObject:
        return (self.post_sync_twin or self) if phase is Phase.POST_SYNC else self

    autoscaled: bool = False  # an autoscaler in this build aims at it

    @property
    def is_hook(self) -> bool:
        return bool(self.directives.hook_phases)

    @property
    def is_recreated_each_run(self) -> bool:
        """A finished Job cannot run again in place; a Namespace or a claim must not be deleted."""
        if not self.is_hook or self.key.group_kind in DANGEROUS:
            return False
        runs_once = self.key.group_kind in (JOB, POD, ("argoproj.io", "Workflow"))
        return runs_once or BEFORE_CREATION in self.directives.delete_policies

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


@dataclass(frozen=True, eq=False)
class Desired:
    """One build, placed in one cluster."""

    inputs: Inputs
    home: Home
    objects: dict[ObjectKey, DesiredObject]  # hooks too
    skipped: frozenset[ObjectKey]  # in Git, so never pruned, but never applied either
    notices: tuple[str, ...]
    hashed: ContentHash
    redactor: Redactor = field(repr=False)  # knows the secret values of the build
    brought: Brought = NOTHING_BROUGHT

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


def place_objects(
    inputs: Inputs,
    home: Home,
    cluster: str,
    discovery: Discovery,
    brought: Brought = NOTHING_BROUGHT,
) -> Desired:
    build = inputs.build
    defined = _defined_kinds(build, brought)
    objects: dict[ObjectKey, DesiredObject] = {}
    # Deleting an Application that an earlier sync applied could delete all that it deploys.
    declared = (ObjectKey.of(each.body) for each in build.declarations)
    skipped = {key._replace(namespace=key.namespace or inputs.namespace) for key in declared}
    notices: list[str] = []
    problems: list[Problem] = []
    for manifest in build.manifests:
        if is_inventory_template(manifest.body):
            continue
        try:
            desired = _place(manifest, inputs.namespace, home, discovery, defined, notices)
        except BadDirective as error:
            path = ("metadata", "annotations", error.annotation)
            problems.append(_problem(build, manifest, path, str(error)))
            continue
        except BadField as error:
            problems.append(_problem(build, manifest, error.path, str(error)))
            continue
        if inputs.config.recipe:
            directives = as_declared(
                desired.directives, manifest, desired.key.namespace, inputs.config
            )
            desired = replace(desired, directives=directives)
        body, repeated = fold_repeated_keys(desired.body)
        if repeated:
            desired = replace(desired, body=body)
            listed = ", ".join(repeated)
            notices.append(
                f"{desired.key} repeats {listed}; it is sent once, as Kubernetes reads it"
            )
        if hook_type := desired.directives.skipped_as:
            skipped.add(desired.key)
            release = manifest.release
            if not (release and release.helm_hooks) or never_runs(manifest.body):
                notices.append(
                    f"{desired.key} is skipped: hook type {hook_type} is no part of a sync"
                )
        elif desired.key not in objects:
            objects[desired.key] = desired
        elif desired.is_generated:
            desired = _numbered(desired, objects)
            objects[desired.key] = desired
        elif manifest.release and manifest.release is objects[desired.key].manifest.release:
            objects[desired.key], slip = merge_namesakes(objects[desired.key], desired)
            notices += filter(None, [slip])
        else:
            first = objects[desired.key].manifest.origin
            problems.append(_problem(build, manifest, (), f"it is already defined at {first}"))
    _add_implied_namespaces(objects)
    if build.releases:
        move_crds_before_hooks(objects)
    _mark_autoscaled(objects)
    honoured = (FLUX_PREFIX,) if isinstance(inputs.config.recipe, KustomizationRecipe) else ()
    notices += unhonoured_notices(((key, each.body) for key, each in objects.items()), honoured)
    _move_containers_forward(objects)
    problems += _dependency_problems(build, objects)
    if problems:
        raise InputError(problems)
    bodies = [each.body for _, each in sorted(objects.items()) if not each.manifest.release]
    charts = [{"release": str(each.name), "inputs": each.inputs} for each in build.releases]
    secrets = secrets_outside_secrets(build) if bodies else ()
    content = content_hash(bodies + charts, secrets, f"{cluster}/{home.id}")
    redactor = Redactor.of(build)
    redactor.learn_names((inputs.namespace, home.id, home.slug))
    return Desired(
        inputs, home, objects, frozenset(skipped), tuple(notices), content, redactor, brought
    )


def _problem(build: Build, manifest: Manifest, path: FieldPath, message: str) -> Problem:
    origin = build.locate(manifest, path) if path else manifest.origin
    return Problem(f"{ObjectKey.of(manifest.body)}: {message}", origin.file, origin.line)


def _defined_kinds(build: Build, brought: Brought) -> dict[tuple[str, str], Json]:
    return {
        (str(dig(body, "spec", "group")), str(dig(body, "spec", "names", "kind"))): body
        for body in (*brought.crds.values(), *(manifest.body for manifest in build.manifests))
        if body["kind"] == CRD[1] and ObjectKey.of(body).group_kind == CRD
    }


def defined_version(crd: Json, version: str) -> Json | None:
    versions = dig(crd, "spec", "versions")
    listed = versions if isinstance(versions, list) else []
    return next((v for v in listed if dig(v, "name") == version and dig(v, "served")), None)


def _place(
    manifest: Manifest,
    default_namespace: str,
    home: Home,
    discovery: Discovery,
    defined: dict[tuple[str, str], Json],
    notices: list[str],
) -> DesiredObject:
    written = ObjectKey.of(manifest.body)
    version = manifest.body["apiVersion"].rpartition("/")[2]
    served = discovery.find(*written.group_kind, version)
    readable = served or discovery.find(*written.group_kind)
    crd = defined.get(written.group_kind)
    namespaced = readable.namespaced if readable else dig(crd, "spec", "scope") != "Cluster"
    key = written._replace(namespace=(written.namespace or default_namespace) if namespaced else "")
    definition = defined_version(crd, version) if crd else None
    # Without a status subresource, a custom resource's status is content like any other.
    if definition:
        keep_status = dig(definition, "subresources", "status") is None
    else:
        keep_status = served is not None and not served.has_status and "." in key.group
    if manifest.release:
        directives, slips = read_chart_directives(manifest.body, manifest.release)
        notices += [f"{manifest.origin.file}: {key}: passed over {slip}" for slip in slips]
    else:
        directives = read_directives(manifest.body)
    hook = bool(directives.hook_phases)
    if not manifest.body["metadata"].get("name") and not (hook or directives.skipped_as):
        raise BadField(("metadata",), "generateName without a name is for hooks alone")
    body = to_send(manifest.body, key.namespace, home, keep_status=keep_status, hook=hook)
    try:
        fast_json.dumps(body)
    except (ValueError, TypeError, OverflowError):
        raise BadField((), "it holds a value that JSON cannot carry") from None
    steps = tuple(Step(phase, directives.wave) for phase in directives.hook_phases or [Phase.SYNC])
    crd_key = ObjectKey.of(crd)._replace(namespace="") if crd and definition else None
    return DesiredObject(key, manifest, body, directives, steps, served, readable, crd_key)


def _numbered(hook: DesiredObject, taken: dict[ObjectKey, DesiredObject]) -> DesiredObject:
    """Several hooks may share one generateName."""
    keys = (hook.key._replace(name=f"{hook.key.name}{n}-") for n in range(2, len(taken) + 3))
    return replace(hook, key=next(key for key in keys if key not in taken))


def namespace_key(name: str) -> ObjectKey:
    return ObjectKey(*NAMESPACE, "", name)


def _add_implied_namespaces(objects: dict[ObjectKey, DesiredObject]) -> None:
    for user in list(objects.values()):
        key = namespace_key(user.key.namespace)
        if "CreateNamespace=true" in user.directives.options and key.name and key not in objects:
            body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": key.name}}
            manifest, once = Manifest(body, user.manifest.origin), Directives(create_only=True)
            steps = (Step(Phase.SYNC, 0),)
            objects[key] = DesiredObject(
                key, manifest, body, once, steps, NAMESPACES, NAMESPACES, None, True
            )


def _mark_autoscaled(objects: dict[ObjectKey, DesiredObject]) -> None:
    for scaler in [each for key, each in objects.items() if key.group_kind in _AUTOSCALERS]:
        if isinstance(target := dig(scaler.body, "spec", "scaleTargetRef"), dict):
            group = str(target.get("apiVersion") or "apps/v1").rpartition("/")[0]
            kind, name = str(target.get("kind") or "Deployment"), str(target.get("name"))
            scaled = objects.get(ObjectKey(group, kind, scaler.key.namespace, name))
            if scaled is not None and isinstance(scaled.body.get("spec"), dict):
                objects[scaled.key] = replace(scaled, autoscaled=True)


def _move_containers_forward(objects: dict[ObjectKey, DesiredObject]) -> None:
    """A Namespace or CRD takes the phase and wave of its first user, when that is earlier."""
    for user in list(objects.values()):
        for key in (user.crd, namespace_key(user.key.namespace)):
            container = objects.get(key) if key else None
            if container is None or container.is_hook:
                continue
            if user.steps[0].rank < container.steps[0].rank:
                objects[container.key] = replace(container, steps=user.steps[:1])


def _dependency_problems(build: Build, objects: dict[ObjectKey, DesiredObject]) -> list[Problem]:
    path = ("metadata", "annotations", DEPENDS_ON)
    dependants = {key: each for key, each in objects.items() if each.directives.depends_on}
    problems = []
    for each in dependants.values():
        for target in each.directives.depends_on:
            if target not in objects:
                fault = "is not in this build"
            elif objects[target].steps[0].rank > each.steps[0].rank:
                fault = f"comes later, in {objects[target].steps[0]}: a dependency cycle"
            else:
                continue
            message = f"it depends on {target}, which {fault}"
            problems.append(_problem(build, each.manifest, path, message))
    graph = (
        {key: prerequisites(each, objects) for key, each in objects.items()} if dependants else {}
    )
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        culprit = next(objects[key] for key in cycle if key in dependants)
        message = f"dependency cycle: {' -> '.join(map(str, cycle))}"
        problems.append(_problem(build, culprit.manifest, path, message))
    return problems


def prerequisites(
    desired: DesiredObject, objects: dict[ObjectKey, DesiredObject]
) -> tuple[ObjectKey, ...]:
    """What must be ready first: what it names, its Namespace and its CRD."""
    keys = (*desired.directives.depends_on, desired.crd, namespace_key(desired.key.namespace))
    return tuple(key for key in keys if key is not None and key in objects)
