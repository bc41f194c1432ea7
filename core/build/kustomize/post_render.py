"""A kustomization's fields, applied to objects that are built already."""

from __future__ import annotations

from core.build.builders import BuildRequest
from core.build.kustomize.folder import Context, Folder
from core.build.kustomize.layers import Accumulated, Layer
from core.build.kustomize.place import Place
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_files import why_no_object
from core.build.kustomize.setting import Setting
from core.build.values import Manifest
from core.model.errors import InputError
from core.model.keys import Json
from core.model.structs import replace


def post_rendered(
    manifests: list[Manifest], fields: Json, place: Place, request: BuildRequest
) -> list[Manifest]:
    """What is no object passes through, for the build's own checks to report."""
    context, root = Context(request.files, request.fetch_remote), request.snapshot.root.resolve()
    built = Accumulated()
    made_from = {
        Resource(each.body, Place(each.origin.file), context.schemas): each
        for each in manifests
        if not why_no_object(each.body)
    }
    for resource in made_from:
        built.resources.add(resource)
    with context.report.catching(place):
        Layer(Setting(fields, place), Folder(context, root, root, True)).build(built)
    if context.report.problems:
        raise InputError(context.report.problems)
    edited = [replace(made_from[each], body=each.body) for each in built.resources]
    return edited + [each for each in manifests if why_no_object(each.body)]
