"""kustomize 5.8.1 in process, with the origin of every field. See docs/kustomize.md."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from core.build import sops
from core.build.files import FileCache
from core.build.generated import GENERATED, Generated
from core.build.kustomize import build_metadata, name_references, variables
from core.build.kustomize.edits import Edits
from core.build.kustomize.folder import Context, Folder
from core.build.kustomize.inventory_field import inventory_of
from core.build.kustomize.layers import Accumulated, Layer
from core.build.kustomize.ordering import in_order
from core.build.kustomize.place import Place, Report, TooManyProblems
from core.build.kustomize.resource import ANNOTATIONS, Resource
from core.build.kustomize.resource_files import why_no_object
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.setting import Setting
from core.build.kustomize.transformers.name_hashes import add_hash
from core.build.values import Build, Manifest, Origin
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath
from core.source.trust import Trust
from core.source.values import Snapshot

__all__ = ["build_kustomization"]

_LOCAL_CONFIG = (*ANNOTATIONS, "config.kubernetes.io/local-config")


def build_kustomization(
    snapshot: Snapshot,
    folder: Path,
    files: FileCache,
    fetch_remote: Callable[[str, str | None], Path],
    trust: Trust | None = None,
    edits: Edits | None = None,
) -> Build:
    """Raises one InputError with every problem found."""
    context, edits = Context(files, fetch_remote, trust or Trust()), edits or Edits()
    context.unrestricted, context.links = edits.unrestricted, edits.links
    context.is_ignored, context.chart_flags = edits.is_ignored, edits.chart_flags
    top = Folder(context, folder.resolve(), snapshot.root.resolve(), snapshot.confined)
    report, start = context.report, Place(top.shown(top.path))
    resources: list[Resource] = []
    inventory = None
    try:
        with report.catching(start):
            resources, inventory = _build(top, edits.load(top))
    except TooManyProblems:
        report.problems.append(Problem("the build stopped here; there may be more problems"))
    except RecursionError:
        report.problems.append(Problem("values are nested too deeply to be built", start.file))
    if report.problems:
        # A fault may well come of what could not be decrypted.
        raise InputError([*map(Problem, context.unreadable.values()), *report.problems])

    _spread_unreadable(resources, context)
    sources = {
        _manifest_of(each, context.generated): each
        for each in (*resources, *filter(None, [inventory]))
    }
    for resource in sources.values():
        resource.on_rename = None  # a cycle, which would keep a replaced build in memory

    def locate(manifest: Manifest, path: FieldPath) -> Origin:
        resource = sources.get(manifest)
        return manifest.origin if resource is None else resource.place_of(path).origin()

    manifests = tuple(sources)
    return Build(manifests, locate, tuple(report.notices), manifests[-1] if inventory else None)


def _manifest_of(resource: Resource, made_up: set[str]) -> Manifest:
    origin = resource.place.origin()
    if resource.unreadable:
        return sops.unreadable_manifest(resource.body, origin, resource.unreadable)
    generated = tuple(
        Generated((field, key), value, GENERATED)
        for field in ("data", "stringData")
        if made_up and isinstance(resource.body.get(field), dict)
        for key, value in resource.body[field].items()
        if isinstance(value, str) and value in made_up
    )
    return Manifest(
        resource.body, origin, generated=generated, secret_values=resource.secret_values
    )


def _spread_unreadable(resources: list[Resource], context: Context) -> None:
    """A hash of unknown content is unknown, and so is whatever refers to it by name."""
    for resource in [each for each in resources if each.unreadable and each.needs_hash]:
        for referrer in resource.referrers:
            referrer.unreadable = referrer.unreadable or resource.unreadable
    # Of an object with no known name, nobody can tell what refers to it, or what it patches.
    renamed = any(
        sops.is_stand_in(each.body) and (each.prefixes or each.suffixes) for each in resources
    )
    if context.unreadable and (renamed or context.report.sought_in_vain):
        for resource in resources:
            resource.unreadable = resource.unreadable or next(iter(context.unreadable.values()))


def _build(top: Folder, kustomization: Setting | None) -> tuple[list[Resource], Resource | None]:
    context, report = top.context, top.context.report
    if kustomization is None:
        return [], None
    options = build_metadata.options_of(kustomization["buildMetadata"], report)
    context.keeps_notes = bool(options)
    built = Layer(kustomization, top).build(Accumulated())

    # These transformers need final names, so they run once, on the top kustomization.
    resources = built.resources
    for resource in resources:
        if resource.needs_hash:
            with report.catching(resource.place):
                add_hash(resource)
    name_references.update(resources, built.fields.references, report)
    variables.substitute(resources, built.variables, built.fields["varReference"], report)
    _finish(resources, options, report)
    ordered = in_order(resources, kustomization["sortOptions"])
    return ordered, inventory_of(ordered, kustomization, context)


def _finish(resources: ResourceSet, options: dict[str, Place], report: Report) -> None:
    for resource in resources:
        with report.catching(resource.place):
            if why := why_no_object(resource.body):
                report.add(f"after patching, {why}", resource.place)
            elif _is_local(resource):
                resources.remove(resource)
            else:
                build_metadata.finish(resource, options)
    for resource, first in resources.collisions():
        message = f"{resource} ends up with the same name as the one at {first.place.origin()}"
        report.add(message, resource.place)


def _is_local(resource: Resource) -> bool:
    return (
        resource.get(_LOCAL_CONFIG, ...) is not ... and resource.text_at(_LOCAL_CONFIG) != "false"
    )
