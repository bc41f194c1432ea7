"""Places each built object: its identity, its API path, its phase and its wave."""

from __future__ import annotations

from core.build.directives import (
    BadDirective,
    Directives,
    read_directives,
)
from core.build.flux.marks import FLUX_PREFIX
from core.build.helm_hooks import never_runs, read_chart_directives
from core.build.values import Build, Manifest
from core.cluster.values import Discovery
from core.model import fast_json
from core.model.errors import InputError, Problem
from core.model.keys import Json, ObjectKey, dig
from core.model.kinds import CRD
from core.model.resources import NAMESPACES
from core.model.structs import replace
from core.plan.desired.charts import merge_namesakes, move_crds_before_hooks
from core.plan.desired.content_hash import content_hash, secrets_outside_secrets
from core.plan.desired.declared import as_declared, instructions_in
from core.plan.desired.dependencies import dependency_problems, move_containers_forward
from core.plan.desired.from_dependencies import NO_DEPENDENCIES, FromDependencies
from core.plan.desired.inputs import Inputs
from core.plan.desired.normalise import BadField, to_send
from core.plan.desired.objects import Desired, DesiredObject, namespace_key, problem_in
from core.plan.desired.repeated_keys import fold_repeated_keys
from core.plan.desired.unhonoured import unhonoured_notices
from core.plan.values import Phase, Step
from core.projects.argo.exclusions import is_excluded
from core.projects.values import KustomizationSource
from core.records.inventory import is_inventory_template
from core.records.inventory_ref import InventoryRef
from core.secrets.redactor import Redactor

_AUTOSCALERS = (("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject"))


def place_objects(
    inputs: Inputs,
    inventory_ref: InventoryRef,
    cluster: str,
    discovery: Discovery,
    from_dependencies: FromDependencies = NO_DEPENDENCIES,
    by_controller: bool = False,
) -> Desired:
    """A controller applies Argo CD's and Flux's objects like any other, and excludes some kinds."""
    build = inputs.build
    if by_controller:
        build = replace(build, manifests=(*build.manifests, *build.declarations), declarations=())
    defined = _defined_kinds(build, from_dependencies)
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
            desired = _place(manifest, inputs, inventory_ref, discovery, defined, notices)
        except BadDirective as error:
            path = ("metadata", "annotations", error.annotation)
            problems.append(problem_in(build, manifest, path, str(error)))
            continue
        except BadField as error:
            problems.append(problem_in(build, manifest, error.path, str(error)))
            continue
        if by_controller and is_excluded(inputs.config.declared_source, desired.key):
            skipped.add(desired.key)
            notices.append(f"{desired.key} is skipped: Argo CD's settings exclude its kind")
            continue
        if inputs.config.declared_source:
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
            problems.append(problem_in(build, manifest, (), f"it is already defined at {first}"))
    _add_implied_namespaces(objects)
    if build.releases:
        move_crds_before_hooks(objects)
    _mark_autoscaled(objects)
    honoured = (
        (FLUX_PREFIX,) if isinstance(inputs.config.declared_source, KustomizationSource) else ()
    )
    notices += unhonoured_notices(((key, each.body) for key, each in objects.items()), honoured)
    move_containers_forward(objects)
    problems += dependency_problems(build, objects)
    if problems:
        raise InputError(problems)
    bodies = [each.body for _, each in sorted(objects.items()) if not each.manifest.release]
    charts = [{"release": str(each.name), "inputs": each.inputs} for each in build.releases]
    secrets = secrets_outside_secrets(build) if bodies else ()
    content = content_hash(bodies + charts, secrets, f"{cluster}/{inventory_ref.id}")
    redactor = Redactor.of(build)
    redactor.learn_names((inputs.namespace, inventory_ref.id, inventory_ref.slug))
    return Desired(
        inputs,
        inventory_ref,
        objects,
        frozenset(skipped),
        tuple(notices),
        content,
        redactor,
        from_dependencies,
    )


def _defined_kinds(
    build: Build, from_dependencies: FromDependencies
) -> dict[tuple[str, str], Json]:
    return {
        (str(dig(body, "spec", "group")), str(dig(body, "spec", "names", "kind"))): body
        for body in (
            *from_dependencies.crds.values(),
            *(manifest.body for manifest in build.manifests),
        )
        if body["kind"] == CRD[1] and ObjectKey.of(body).group_kind == CRD
    }


def defined_version(crd: Json, version: str) -> Json | None:
    versions = dig(crd, "spec", "versions")
    listed = versions if isinstance(versions, list) else []
    return next((v for v in listed if dig(v, "name") == version and dig(v, "served")), None)


def _place(
    manifest: Manifest,
    inputs: Inputs,
    inventory_ref: InventoryRef,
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
    key = written._replace(namespace=(written.namespace or inputs.namespace) if namespaced else "")
    definition = defined_version(crd, version) if crd else None
    # Without a status subresource, a custom resource's status is content like any other.
    if definition:
        keep_status = dig(definition, "subresources", "status") is None
    else:
        keep_status = served is not None and not served.has_status and "." in key.group
    instructions = instructions_in(manifest.body, inputs.config.declared_source)
    if manifest.release:
        directives, slips = read_chart_directives(instructions, manifest.release)
        notices += [f"{manifest.origin.file}: {key}: passed over {slip}" for slip in slips]
    else:
        directives = read_directives(instructions)
    hook = bool(directives.hook_phases)
    if not manifest.body["metadata"].get("name") and not (hook or directives.skipped_as):
        raise BadField(("metadata",), "generateName without a name is for hooks alone")
    body = to_send(manifest.body, key.namespace, inventory_ref, keep_status=keep_status, hook=hook)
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
