"""What an Application, a Kustomization or a HelmRelease asks of each of its objects."""

from __future__ import annotations

from core.build.directives import Directives
from core.build.flux.marks import has_mark, is_left_alone, is_only_created
from core.build.values import Manifest
from core.config.values import ProjectConfig
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.kinds import JOB
from core.model.structs import replace
from core.projects.values import (
    ApplicationSource,
    DeclaredSource,
    HelmReleaseSource,
    KustomizationSource,
)

# Each controller passes over the instructions of other tools.
_READS: dict[type, tuple[str, ...]] = {
    ApplicationSource: ("argocd.argoproj.io/", "helm.sh/"),
    KustomizationSource: (),
    HelmReleaseSource: ("helm.sh/",),
}


def instructions_in(body: Json, declared_source: DeclaredSource | None) -> Json:
    """The object, as far as directives are read from it."""
    if (prefixes := _READS.get(type(declared_source))) is None:
        return body
    kept = {k: v for k, v in annotations_of(body).items() if str(k).startswith(prefixes)}
    return body | {"metadata": body["metadata"] | {"annotations": kept}}


def as_declared(
    directives: Directives, manifest: Manifest, namespace: str, config: ProjectConfig
) -> Directives:
    source, body = config.declared_source, manifest.body
    assert source
    added = set(source.sync_options)
    if namespace != config.default_namespace:
        added.discard("CreateNamespace=true")
    if isinstance(source, HelmReleaseSource) and manifest.release:
        event = "install" if manifest.release.state.event == "install" else "upgrade"
        directives = _in_release(directives, manifest, source.spec.get(event, {}), event)
    if isinstance(source, KustomizationSource):
        if has_mark(body, "force", "enabled"):
            added.add("Force=true")
        if is_left_alone(body):
            directives = replace(directives, skipped_as="Skip")
        directives = replace(directives, create_only=is_only_created(body))
    return replace(directives, options=directives.options | added) if added else directives


def _in_release(directives: Directives, manifest: Manifest, action: Json, event: str) -> Directives:
    if manifest.in_crds_folder:
        policy = action.get("crds") or ("Create" if event == "install" else "Skip")
        skipped_as = "Skip" if policy == "Skip" else None
        return replace(directives, create_only=policy != "CreateReplace", skipped_as=skipped_as)
    is_job = ObjectKey.of(manifest.body).group_kind == JOB
    unawaited = action.get("disableWait") or (is_job and action.get("disableWaitForJobs"))
    return replace(directives, awaited=not unawaited)


def is_held_back(live: Json, config: ProjectConfig) -> bool:
    """Somebody has told Flux to leave the live object alone, as for a hot fix."""
    return isinstance(config.declared_source, KustomizationSource) and is_left_alone(live)
