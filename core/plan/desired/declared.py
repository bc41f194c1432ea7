"""What an Application, a Kustomization or a HelmRelease asks of each of its objects."""

from __future__ import annotations

from core.build.directives import Directives
from core.build.values import Manifest
from core.config.values import ProjectConfig
from core.model.keys import annotations_of, dig, labels_of
from core.model.structs import replace
from core.projects.values import HelmReleaseSource, KustomizationSource

FLUX_PREFIX = "kustomize.toolkit.fluxcd.io/"


def as_declared(
    directives: Directives, manifest: Manifest, namespace: str, config: ProjectConfig
) -> Directives:
    assert config.declared_source
    own = {option.partition("=")[0] for option in directives.options}
    added = {
        option
        for option in config.declared_source.sync_options
        if option.partition("=")[0] not in own
    }
    if namespace != config.default_namespace:
        added.discard("CreateNamespace=true")
    if isinstance(config.declared_source, HelmReleaseSource) and manifest.in_crds_folder:
        updates = dig(config.declared_source.spec, "upgrade", "crds") == "CreateReplace"
        directives = replace(directives, create_only=not updates)
    if isinstance(config.declared_source, KustomizationSource):
        marks = labels_of(manifest.body) | annotations_of(manifest.body)
        ssa, force, reconcile = (
            str(marks.get(FLUX_PREFIX + name)).lower() for name in ("ssa", "force", "reconcile")
        )
        if force == "enabled":
            added.add("Force=true")
        if ssa == "ignore" or reconcile == "disabled":
            directives = replace(directives, skipped_as="Skip")
        elif ssa == "ifnotpresent":
            directives = replace(directives, create_only=True)
    return replace(directives, options=directives.options | added)
