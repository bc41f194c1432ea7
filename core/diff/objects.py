"""A build's objects as they are compared when no cluster can say more of them."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct

from core.build.directives import BadDirective, Directives, read_directives
from core.build.generated import Generated
from core.build.helm_hooks import never_runs, read_chart_directives
from core.build.kustomize.schema import builtin
from core.build.values import Build, Manifest
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath, Json, ObjectKey, dig
from core.model.kinds import CRD, SECRET
from core.plan.values import Phase, Step
from core.secrets.fields import with_data_alone


class BuiltObject(Struct, frozen=True, eq=False):
    manifest: Manifest
    body: Json
    step: Step


def objects_of(
    build: Build, namespace: str, by_command: bool = False
) -> dict[ObjectKey, BuiltObject]:
    """A command may render charts, whose tests are never synced and often have random names."""
    unscoped = _cluster_kinds() | {
        (str(dig(m.body, "spec", "group")), str(dig(m.body, "spec", "names", "kind")))
        for m in build.manifests
        if m.body["kind"] == CRD[1] and dig(m.body, "spec", "scope") == "Cluster"
    }
    objects: dict[ObjectKey, BuiltObject] = {}
    for manifest in build.manifests:
        if (manifest.release or by_command) and never_runs(manifest.body):
            continue
        body = manifest.body
        # Only a release says whether its inputs changed. Without one, such a value always differs.
        for each in manifest.generated if manifest.release else ():
            body = _with_generated(body, each.path, each)
        key = ObjectKey.of(body)
        home = "" if key.group_kind in unscoped else key.namespace or namespace
        metadata = {name: value for name, value in body["metadata"].items() if name != "namespace"}
        body = body | {"metadata": metadata | ({"namespace": home} if home else {})}
        if key.group_kind == SECRET:
            body = with_data_alone(body)
        key, number = key._replace(namespace=home), 1
        name = key.name
        while key in objects:  # hooks may share a generateName, and a chart's objects a name
            number += 1
            key = key._replace(name=f"{name} ({number})")
        directives = _directives(build, manifest)
        step = Step((*directives.hook_phases, Phase.SYNC)[0], directives.wave)
        objects[key] = BuiltObject(manifest, body, step)
    return objects


@cache
def _cluster_kinds() -> frozenset[tuple[str, str]]:
    names = (name.split("/") for name, scoped in builtin()["namespaced"].items() if not scoped)
    return frozenset(("".join(parts[:-2]), parts[-1]) for parts in names)


def _directives(build: Build, manifest: Manifest) -> Directives:
    if manifest.release:
        return read_chart_directives(manifest.body, manifest.release)[0]
    try:
        return read_directives(manifest.body)
    except BadDirective as error:
        origin = build.locate(manifest, ("metadata", "annotations", error.annotation))
        message = f"{ObjectKey.of(manifest.body)}: {error}"
        raise InputError([Problem(message, origin.file, origin.line)]) from None


def _with_generated(value: Any, path: FieldPath, generated: Generated) -> Any:
    if not path:
        return generated.shown
    step, copy = path[0], value.copy()
    with suppress(LookupError):  # a post-renderer may have dropped it
        copy[step] = _with_generated(value[step], path[1:], generated)
    return copy
