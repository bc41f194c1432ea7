"""Finds the config that SOURCE and -c lead to, and lays the command line over it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from core.build.files import FileCache
from core.build.walk import is_content_of
from core.config import fields, value_types
from core.config.reading import parse_config, same_identity
from core.config.urls import hide_credentials, is_url
from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import InputError, NoSuchFolder, NoSuchProject, Problem, SourceError
from core.model.keys import dig
from core.model.structs import replace
from core.projects.approvers_file import with_approvers
from core.projects.cluster_objects import ReadCluster
from core.projects.following import at_compared_revision
from core.projects.identity import label_of, short_label
from core.projects.last_expansion import expanded
from core.projects.places import Place, names_a_path, source_place
from core.source.local import is_bare, work_tree_of

CONFIG_NAMES = ("gitops-tui.yaml", "gitops-tui.yml")
_NO_CONFIG = Config((ProjectConfig(default_namespace=None),))

_parse = lru_cache(maxsize=8)(parse_config)
# The config of a remote, and when it is to be asked again.
_fetched: dict[tuple[str | None, ...], tuple[Config, float]] = {}


def load_config(
    selection: Selection,
    *,
    fresh: bool = False,
    expands: bool = True,
    kube_contexts: Callable[[], Mapping[str, tuple[str, str]]] = dict,
    cluster: ReadCluster | None = None,
) -> Config:
    """With `fresh`, a remote is asked even if its poll interval has not passed."""
    if selection.other_projects:
        load = partial(
            load_config, fresh=fresh, expands=expands, kube_contexts=kube_contexts, cluster=cluster
        )
        return _of_several(selection, load)
    if fresh:
        _fetched.pop(_remote_key(selection), None)
    _check_flags(selection)
    home, file = _home_and_file(selection)
    if file is None:
        config = _supplied(selection, home)
    else:
        config = replace(
            read_config_file(file, str(file), home), named_by_user=True, path=_path_of(file, home)
        )
    config = replace(config, home=home)
    if selection.source_ref:
        config = _at_ref(config, Ref(selection.source_ref))
    if selection.keeps_refs:
        config = at_compared_revision(selection, config)
    if not (expands and _needs_expansion(selection, config)):
        return _overridden(selection, replace(config, projects=_chosen(selection, config)))
    if selection.project is None:
        return expanded(
            selection, _overridden(selection, config), kube_contexts, cluster, fresh=fresh
        )
    shared = replace(selection, name=None, values_files=(), set_values=(), release_name=None)
    config = expanded(shared, _overridden(shared, config), kube_contexts, cluster, fresh=fresh)
    return config if shared == selection else _with_own_flags(selection, config)


def trusting_only(named: Config, selection: Selection) -> Selection:
    """For another commit's version of a config. The user vouched for this one's commands alone."""
    if selection.allow_exec or not named.named_by_user:
        return selection
    return replace(selection, named_commands=frozenset(each.command for each in named.projects))


def _of_several(selection: Selection, load: Callable[[Selection], Config]) -> Config:
    if selection.name or selection.values_files or selection.set_values or selection.release_name:
        fault = "--name, --values, --set and --release-name are for one project"
        raise InputError([Problem(fault)])
    names = dict.fromkeys((selection.project, *selection.other_projects))
    configs = [load(replace(selection, project=name, other_projects=())) for name in names]
    projects = dict.fromkeys(project for config in configs for project in config.projects)
    return replace(configs[0], projects=tuple(projects))


def _remote_key(selection: Selection) -> tuple[str | None, ...]:
    ref = selection.ref or selection.source_ref
    return selection.source, ref, selection.folder, selection.config_in_source


def _path_of(file: Path, home: Path | None) -> str:
    real, top = Path(os.path.realpath(file)), home and work_tree_of(home)
    return (real.relative_to(top) if top and real.is_relative_to(top) else real).as_posix()


def _at_ref(config: Config, ref: Ref) -> Config:
    """A project that is pinned, or lies in another repository, stays where it is."""

    def follows(project: ProjectConfig) -> bool:
        id_ = project.id or "."
        return project.ref is None and (id_ in config.folder_ids or id_.startswith("."))

    moved = (replace(each, ref=ref) if follows(each) else each for each in config.projects)
    return replace(config, projects=tuple(moved))


def _needs_expansion(selection: Selection, config: Config) -> bool:
    try:
        return selection.expand or any(project.expand for project in _chosen(selection, config))
    except InputError:  # it may be a name that only discovery knows
        return True


def _with_own_flags(selection: Selection, config: Config) -> Config:
    own = replace(selection, ref=None, namespace=None, context=None)
    (project,) = _overridden(own, config).projects
    if project.declared_source and (own.values_files or own.set_values or own.release_name):
        message = f"{selection.project} takes its values and release name from its declaration"
        raise InputError([Problem(message)])
    if own.name and project.found:
        project = replace(project, found=replace(project.found, identity=None))
    return replace(config, projects=(project,))


def _check_flags(selection: Selection) -> None:
    named = (selection.name, selection.ref, selection.namespace, selection.release_name)
    if {*named, selection.inventory_policy} == {None}:
        return
    faults: value_types.Faults = []
    for flag, value, kind in (
        ("--name", selection.name, fields.NAME),
        ("--ref", selection.ref, fields.REF_NAME),
        ("--namespace", selection.namespace, fields.NAMESPACE),
        ("--inventory-policy", selection.inventory_policy, fields.INVENTORY_POLICY),
        ("--release-name", selection.release_name, fields.RELEASE_NAME),
    ):
        if value is not None:
            value_types.read(value, kind, (flag,), faults)
    if faults:
        raise InputError(Problem(message) for message, _ in faults)


def _home_and_file(selection: Selection) -> tuple[Path | None, Path | None]:
    file = None if selection.config is None else Path(os.path.expanduser(selection.config))
    source = os.path.expanduser(selection.source)
    if not os.path.exists(source):
        if is_url(source):
            return None, file
        if selection.ref and work_tree_of(folder := Path(os.path.realpath(source))):
            return folder, file  # that commit may have it
        raise SourceError(
            f'"{hide_credentials(source)}" does not exist; give a folder, a Git URL or a config'
        )
    if not os.path.isdir(source):
        if file:
            raise SourceError(f"SOURCE is the file {source}, and -c names a config too; give one")
        return _home_of(Path(source)), Path(source)
    folder = Path(os.path.realpath(source))
    if selection.folder and not is_bare(folder):
        return folder / selection.folder, file
    if file and source == ".":
        # Without SOURCE, a config that a repository would supply speaks of that repository.
        home = _home_of(file)
        usual = file.name in CONFIG_NAMES or _is_agent_config(file.absolute())
        if work_tree_of(home) and (usual or not work_tree_of(folder)):
            return home, file
    return folder, file


def _is_agent_config(file: Path) -> bool:
    return file.parts[-4:-2] == (".gitlab", "agents")


def _home_of(file: Path) -> Path:
    folder = Path(os.path.realpath(file.parent))
    if _is_agent_config(folder / file.name):
        return folder.parents[2]
    return folder if file.name in CONFIG_NAMES else work_tree_of(folder) or folder


def _supplied(selection: Selection, home: Path | None) -> Config:
    place, named = source_place(selection, home), selection.config_in_source
    ref = Ref(name) if (name := selection.ref or selection.source_ref) else None
    if named == "":
        return _NO_CONFIG
    if place.folder is None:
        key = _remote_key(selection)
        if (known := _fetched.get(key)) is None or time.monotonic() > known[1]:
            config = _in_commit(place, ref, named) or _NO_CONFIG
            lifetime = min(project.poll_interval for project in config.projects)
            known = _fetched[key] = config, time.monotonic() + lifetime
        return known[0]

    def on_disk() -> Config | None:
        assert place.folder
        if named and place.repository:
            return _named_in(place.repository.folder, named, place.folder)
        top = place.repository.folder if place.repository and selection.confined else None
        return _found_in(place.folder, selection.source, place.path, top)

    if ref is None:
        return on_disk() or _NO_CONFIG
    try:
        if place.repository:  # resolving a ref is much cheaper than checking an unpacked commit
            ref = Ref(place.repository.resolve(ref).commit or ref.name)
        committed = _committed(place, ref, named)
    except SourceError:
        if not named and (found := on_disk()) and any(project.id for project in found.projects):
            return found  # the ref is one of another repository
        raise
    # `diff` compares each commit's own config, or lack of one.
    return committed or (None if selection.keeps_refs else on_disk()) or _NO_CONFIG


def _in_commit(place: Place, ref: Ref | None, named: str | None) -> Config | None:
    snapshot = place.at(ref, with_origin=False)
    if named:
        return _named_in(snapshot.root, named, snapshot.folder)
    return _found_in(snapshot.folder, None, place.path)


_committed = lru_cache(maxsize=8)(_in_commit)


def _named_in(top: Path, name: str, home: Path) -> Config:
    file = Path(os.path.realpath(top / name))
    if not (file.is_relative_to(top) and file.is_file()):
        raise NoSuchFolder(f"the repository has no config {name}")
    return replace(read_config_file(file, name, home), path=name)


def _found_in(
    folder: Path, shown_as: str | None, path: str, top: Path | None = None
) -> Config | None:
    """`shown_as` is None for an unpacked commit. `path` is the folder's, in its repository.

    With `top`, no link may lead out of that folder.
    """
    top = folder if shown_as is None else top

    def name_of(file: Path) -> str:
        name = str(Path(shown_as or "", file.relative_to(folder)))
        if top and not is_content_of(top, Path(os.path.realpath(file))):
            raise InputError([Problem("a symbolic link that leads out of the folder", name)])
        return name

    try:
        found = sorted(folder / n for n in os.listdir(folder) if n.lower() in CONFIG_NAMES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SourceError(f"{folder} cannot be read: {error.strerror}") from None
    found = [file for file in found if not _is_standard_output(file)]
    if not found:
        # Many agents serve CI access alone, and say nothing about manifests.
        for file in sorted(folder.glob(".gitlab/agents/*/config.yaml")):
            documents = FileCache().documents(file, name_of(file))
            if any(dig(document.value, "gitops") is not None for document in documents):
                found.append(file)
    if len(found) > 1:
        names = ", ".join(map(name_of, found))
        raise InputError([Problem(f"several configs were found ({names}); choose one with -c")])
    if not found:
        return None
    config = read_config_file(found[0], name_of(found[0]), folder)
    return replace(config, path=Path(path, found[0].relative_to(folder)).as_posix())


def _is_standard_output(file: Path) -> bool:
    """In `discover -o config > gitops-tui.yaml`, the shell makes the file before we start."""
    with suppress(OSError):
        return os.path.samestat(os.stat(file), os.fstat(1)) and not os.path.getsize(file)
    return False


def read_config_file(file: Path, shown_as: str, home: Path | None) -> Config:
    config = _parse(FileCache().read_text(file, shown_as), shown_as)
    ids = {p.id for p in config.projects if p.id and not is_url(p.id) and not names_a_path(p.id)}
    folder_ids = frozenset(id_ for id_ in ids if home and os.path.isdir(home / id_))
    contexts = tuple(with_approvers(c, file.parent, Path(shown_as).parent) for c in config.contexts)
    return replace(config, file=Path(shown_as), folder_ids=folder_ids, contexts=contexts)


def _chosen(selection: Selection, config: Config) -> tuple[ProjectConfig, ...]:
    if selection.project is None:
        return config.projects
    labels = [label_of(selection, config, project) for project in config.projects]
    pairs = list(zip(config.projects, labels, strict=True))
    chosen = [project for project, label in pairs if label == selection.project] or [
        project
        for project in config.projects
        if selection.project in (project.id, short_label(selection, config, project))
    ]
    if not chosen and selection.project != selection.name:
        wanted = hide_credentials(selection.project)
        raise NoSuchProject([Problem(f'no project "{wanted}"; there is {", ".join(labels)}')])
    return tuple(chosen) or config.projects


def _overridden(selection: Selection, config: Config) -> Config:
    for flag, given in (
        ("--name", selection.name),
        ("--values", selection.values_files),
        ("--set", selection.set_values),
        ("--release-name", selection.release_name),
    ):
        if given and len(config.projects) > 1:
            raise InputError([Problem(f"{flag} is for one project; choose it with --project")])
    narrows = config.is_fleet and not selection.sandbox
    projects = tuple(
        replace(
            project,
            name=selection.name or project.name,
            ref=Ref(selection.ref) if selection.ref and not selection.keeps_refs else project.ref,
            default_namespace=selection.namespace or project.default_namespace,
            context=project.context if narrows else selection.context or project.context,
            contexts=project.contexts if narrows else (),
            inventory_policy=selection.inventory_policy or project.inventory_policy,
            helm=replace(
                project.helm,
                release_name=selection.release_name or project.helm.release_name,
                user_values_files=selection.values_files,
                set_values=selection.set_values,
            ),
        )
        for project in config.projects
    )
    if clashes := [text for _, text in same_identity(projects)]:
        raise InputError(Problem(f"with --namespace, {text}") for text in clashes)
    return replace(config, projects=projects, stages=config.stages if narrows else ())
