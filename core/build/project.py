"""Builds one project: a kustomization, a chart, plain manifests, or a mix of them."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.build.builders import Builder, BuildRequest, command, helm, kustomize, plain
from core.build.builders.registry import BUILDERS, LANGUAGES
from core.build.checks import MAX_PROBLEMS, NO_VERSION, is_local_config, placed_key, problems_of
from core.build.declared.fields import Unusable
from core.build.layout import Layout, ask_which, environments_among, lay_out
from core.build.masking import without_secrets
from core.build.other_tools import is_kluctl_project, refuse_other_tools
from core.build.values import Build, Manifest, Origin
from core.build.walk import (
    SUBMODULE_MESSAGE,
    find_matches,
    is_kustomization,
    kustomization_in,
    missing_submodules,
    shown,
)
from core.config.globs import Glob
from core.config.values import DEFAULT_GLOB, ProjectConfig
from core.model.errors import InputError, Problem
from core.model.keys import FieldPath, Json, ObjectKey, dig
from core.model.structs import replace
from core.model.text import counted, some_of
from core.projects.values import DeclaredSource, Variables, is_declaration
from core.secrets.fields import secret_values
from core.source.values import Snapshot


class Target(NamedTuple):
    """What one call of a builder works on: a folder, or files."""

    builder: Builder
    paths: tuple[Path, ...]


def build_project(request: BuildRequest, *, to_print: bool = False) -> Build:
    """Raises InputError with every fault, and never returns a part of the objects."""
    problems: list[Problem] = []
    notices: list[str] = []
    project, plain_files = request.project, set()
    if project.declared_source:
        parts = _build_declared(request, project.declared_source, problems)
    elif project.command:
        parts = [_build_target(request, Target(command.BUILDER, ()), problems)]
        notices += _unused_settings(request, [command.BUILDER])
    else:
        parts = _build_layout(request, problems, notices)
        plain_files = {manifest.origin.file for manifest in parts[0].manifests}
    build = with_notices_of(project, _joined(parts, notices))
    if project.substitute and not project.declared_source:
        from core.build.flux.variables import with_variables

        build = with_variables(build, Variables(given=project.substitute), request)
    build = _without_local_config(build)
    if project.expand:
        build = _declarations_apart(build)
    build = replace(build, secret_values=build.secret_values | request.files.secret_values)
    build = replace(build, reshaped_values=frozenset(request.files.reshaped_values))
    if to_print:  # what is printed may be applied, and half an object must not be
        problems += [Problem(each.unreadable) for each in build.manifests if each.unreadable]
    faults = list(islice(problems_of(build, request.project.default_namespace), MAX_PROBLEMS + 1))
    # kustomize prints such objects, and `build` is to give what it gives.
    if to_print and all(f.message == NO_VERSION and f.file not in plain_files for f in faults):
        build = replace(build, notices=(*build.notices, *map(str, faults)))
    else:
        problems += faults
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [Problem("and more faults, which are not listed")]
    if problems:
        raise without_secrets(problems, request.files, request.project.helm)
    return build


def with_notices_of(project: ProjectConfig, build: Build) -> Build:
    """Those that came up when the project was found go first."""
    own = project.found.notices if project.found else ()
    return replace(build, notices=tuple(dict.fromkeys((*own, *build.notices))))


def _build_layout(
    request: BuildRequest, problems: list[Problem], notices: list[str]
) -> list[Build]:
    """The loose manifests come first."""
    layout = _layout(request, problems, notices)
    loose = _build_target(request, Target(plain.BUILDER, tuple(layout.loose)), problems)
    _refuse_swept_up_charts(request.snapshot, layout, loose)
    if not request.has_config:
        folders = {(request.snapshot.root / m.origin.file).parent for m in loose.manifests}
        if rivals := environments_among(folders, request.snapshot.folder):
            raise ask_which(request.snapshot, "environment", rivals)
    targets = [
        *(Target(kustomize.BUILDER, (folder,)) for folder in layout.kustomizations),
        *(Target(helm.BUILDER, (folder,)) for folder in layout.charts),
        *([Target(helm.BUILDER, ())] if request.project.helm.chart else []),
        *(Target(b, tuple(layout.programs[b.name])) for b in BUILDERS if b.name in layout.programs),
    ]
    parts = _build_in_turn(request, loose, targets, problems)
    if not problems:
        _refuse_rival_overlays(request, layout, parts[1:])
    notices += _remarks(request, layout, targets)
    return parts


def _build_declared(
    request: BuildRequest, declared_source: DeclaredSource, problems: list[Problem]
) -> list[Build]:
    from core.build.declared.building import build_declared

    try:
        return build_declared(request, declared_source, problems)
    except InputError as error:
        problems += error.problems
    except Unusable as error:
        problems.append(Problem(str(error), declared_source.file, declared_source.line))
    return []


def _declarations_apart(build: Build) -> Build:
    """One that has no valid name stays, for the checks to report."""

    def declares(body: Json) -> bool:
        identity = (body.get("apiVersion"), body.get("kind"), dig(body, "metadata", "name"))
        namespace = dig(body, "metadata", "namespace") or ""
        named = all(identity) and all(isinstance(part, str) for part in (*identity, namespace))
        return named and is_declaration(ObjectKey.of(body))

    apart = dict.fromkeys(each for each in build.manifests if declares(each.body))
    rest = tuple(each for each in build.manifests if each not in apart)
    return replace(build, manifests=rest, declarations=tuple(apart))


def _layout(request: BuildRequest, problems: list[Problem], notices: list[str]) -> Layout:
    snapshot, globs, files = request.snapshot, request.project.paths, request.files
    folder = snapshot.folder
    files.touch_folder(folder)
    if globs == (DEFAULT_GLOB,):
        if request.project.helm.chart:
            return Layout()
        if kustomization_in(folder) and not is_kluctl_project(folder):
            return Layout(kustomizations=[folder])
        if (folder / "Chart.yaml").exists():
            return Layout(charts=[folder])
    matches = find_matches(snapshot, [Glob(glob) for glob in globs], files)
    if globs == (DEFAULT_GLOB,):
        refuse_other_tools(snapshot, matches, files)
    layout = lay_out(snapshot, matches, files)
    for builder, language in LANGUAGES.items():
        if language.programs_in(matches):
            programs, layout.loose = language.choose(request, matches, layout)
            layout.programs |= {builder.name: programs} if programs else {}
    problems += matches.problems
    used = set().union(*matches.files.values())
    for index, glob in enumerate(globs):
        if index not in used and not (layout.programs and glob == DEFAULT_GLOB):
            notices.append(f'no file matches the glob "{glob}"{_why_no_match(folder, glob)}')
    if layout.kustomizations:
        names = some_of([shown(snapshot, top) for top in layout.kustomizations], 10)
        notices.append(f"built with kustomize: {names}")
    return layout


def _build_in_turn(
    request: BuildRequest, loose: Build, targets: list[Target], problems: list[Problem]
) -> list[Build]:
    """A chart sees the CRDs of the other targets, so it is built again if a later one has any."""
    parts = [loose]

    def built(target: Target, others: list[Build]) -> Build:
        beside = tuple(manifest for part in others for manifest in part.manifests)
        return _build_target(replace(request, built_beside=beside), target, problems)

    for target in targets:
        parts.append(built(target, parts))
    for index, target in enumerate(targets, 1):
        later = parts[index + 1 :]
        if target.builder is helm.BUILDER and any(_brings_a_kind(request, part) for part in later):
            parts[index] = built(target, parts[:index] + later)
    return parts


def _brings_a_kind(request: BuildRequest, part: Build) -> bool:
    from core.build.helm.gateway import defined_apis, served_apis

    defined = set(defined_apis(manifest.body for manifest in part.manifests))
    return bool(request.cluster and defined - served_apis(request.cluster.discovery()))


def _build_target(request: BuildRequest, target: Target, problems: list[Problem]) -> Build:
    """A target that fails gives no objects, so that the faults of the others are found too."""
    try:
        return target.builder.build(request, target.paths, problems)
    except InputError as error:
        problems += [*error.problems, *_submodule_hints(request.snapshot, error)]
        return Build()


def _refuse_swept_up_charts(snapshot: Snapshot, layout: Layout, loose: Build) -> None:
    alone = len(layout.charts) == 1 and not layout.kustomizations and not loose.manifests
    if not layout.charts_named and not alone:
        others = {path.parent for path in layout.loose} if loose.manifests else set()
        folders = [*layout.charts, *layout.kustomizations, *others]
        raise ask_which(snapshot, "chart or folder", folders)


def _refuse_rival_overlays(request: BuildRequest, layout: Layout, parts: list[Build]) -> None:
    """Overlays that define one object are alternatives, though they may share no base."""
    makers: dict[ObjectKey, set[Path]] = {}
    for top, part in zip(layout.kustomizations, parts, strict=False):
        for manifest in part.manifests if top in layout.swept_up else ():
            if key := placed_key(manifest.body, request.project.default_namespace):
                makers.setdefault(key, set()).add(top)
    if shared := {key: tops for key, tops in makers.items() if len(tops) > 1}:
        rivals = set().union(*shared.values())
        why = f", of which several define {next(iter(shared))}"
        raise ask_which(request.snapshot, "overlay", list(rivals), why)


def _submodule_hints(snapshot: Snapshot, error: InputError) -> list[Problem]:
    named = [folder for folder in sorted(missing_submodules(snapshot)) if folder.name in str(error)]
    return [Problem(SUBMODULE_MESSAGE, shown(snapshot, folder)) for folder in named]


def _remarks(request: BuildRequest, layout: Layout, targets: list[Target]) -> list[str]:
    remarks = []
    unused = [
        shown(request.snapshot, path)
        for path in layout.owned
        if path not in request.files.touched and not is_kustomization(path.name)
    ]
    if unused:
        amount = counted(len(unused), "file")
        remarks.append(f"skipped {amount} that no kustomization lists: {some_of(unused, 10)}")
    return remarks + _unused_settings(request, [target.builder for target in targets])


def _unused_settings(request: BuildRequest, used: list[Builder]) -> list[str]:
    return [
        f"the `{builder.name}` settings have no effect: it builds nothing here"
        for builder in BUILDERS
        if builder.is_configured(request.project) and builder not in used
    ]


def _why_no_match(folder: Path, glob: str) -> str:
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    if any(part.startswith(".") for part in parts[:-1]):
        return "; folders whose name begins with a dot are never read"
    if len(glob) < 200 and folder.joinpath(*parts).is_dir():
        return f'; for the files in that folder, write "{"/".join(parts)}/{DEFAULT_GLOB}"'
    return ""


def _joined(parts: list[Build], notices: list[str]) -> Build:
    makers = {manifest: part for part in parts for manifest in part.manifests}

    def locate(manifest: Manifest, path: FieldPath) -> Origin:
        return makers[manifest].locate(manifest, path) if manifest in makers else manifest.origin

    inventories = [part.legacy_inventory for part in parts if part.legacy_inventory]
    if len(inventories) > 1:
        second = inventories[1].origin
        message = f"a project has one inventory, and {inventories[0].origin} asks for one already"
        raise InputError([Problem(message, second.file, second.line)])
    manifests = (*(manifest for manifest in makers if manifest not in inventories), *inventories)
    notices = [*notices, *(notice for part in parts for notice in part.notices)]
    checks = [part.still_holds for part in parts if part.still_holds]
    return Build(
        manifests,
        locate,
        tuple(dict.fromkeys(notices)),
        next(iter(inventories), None),
        frozenset().union(*(part.secret_values for part in parts)),
        releases=tuple(release for part in parts for release in part.releases),
        still_holds=(lambda cluster: all(holds(cluster) for holds in checks)) if checks else None,
    )


def _without_local_config(build: Build) -> Build:
    local = dict.fromkeys(m for m in build.manifests if is_local_config(m.body))
    if not local:
        return build
    places = some_of([str(manifest.origin) for manifest in local])
    notice = f"left out {counted(len(local), 'object')} marked as local-config: {places}"
    kept = tuple(manifest for manifest in build.manifests if manifest not in local)
    secrets = build.secret_values.union(*(secret_values(manifest.body) for manifest in local))
    return replace(build, manifests=kept, notices=(*build.notices, notice), secret_values=secrets)
