"""From a project as it is read today to its recipe, and from a recipe back to a project."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from core.approval.rules import RuleBook
from core.build.files import FileCache
from core.build.helm.render_hashes import sealed
from core.config import value_types
from core.config.fields import PROJECT
from core.config.urls import hide_credentials, is_url
from core.config.values import Config, HelmOptions, ProjectConfig, Ref, Selection
from core.fleet.spread import placed_in
from core.model.errors import ClusterError, NoSuchProject, Problem, Refused, SourceError
from core.model.fast_json import canonical
from core.model.keys import Json, dig
from core.model.structs import replace
from core.projects.cluster_objects import ReadCluster
from core.projects.identity import label_of
from core.projects.places import Place, source_place, url_of
from core.projects.source import ProjectSource
from core.projects.values import DeclaredSource
from core.records.recipe import VERSION, Recipe
from core.secrets.fields import CREDENTIAL_NAME, MASK
from core.session.configs import read_config, read_governed_config
from core.shared_reads import SharedReads
from core.source.local import LocalRepository
from core.source.paths import folders_of, has_path
from core.source.values import Revision, Snapshot
from core.validation import written

_DEFAULTS = written(ProjectConfig(), PROJECT)
# Any of these may be secret, so a recipe holds none of them.
_VALUES = (("helm", "values"), ("jsonnet", "ext_vars"), ("jsonnet", "tlas"), ("substitute",))
# These say where a project goes and how it is synced. They have no part in what it builds.
_OPERATIONAL = (
    *("name", "formerly", "context", "contexts", "depends_on", "poll_interval", "sync_windows"),
    *("reconcile_timeout", "dry_run_strategy", "prune", "prune_timeout", "health"),
    *("prune_propagation_policy", "inventory_policy", "inventory_namespace", "inventory_id"),
    *("ignore_differences", "hand_edit_managers"),
)


class Resolved(NamedTuple):
    selection: Selection
    config: Config
    project: ProjectConfig


class SourceState(Struct, frozen=True):
    """The repository that SOURCE is in, at the moment of a build. Its methods block."""

    place: Place
    repository_id: str = ""
    revision: Revision = field(default_factory=Revision)
    uncommitted: frozenset[str] = frozenset()  # of the config's files

    @classmethod
    def of(
        cls, own: Resolved, read: tuple[Place, Snapshot] | None, shared: SharedReads
    ) -> SourceState:
        """`read` is the project's own place and snapshot, which mostly answer for both."""
        selection, config, project = own
        place = source_place(selection, config.home).sharing(shared)
        if (repository := place.repository) is None:
            return cls(place, uncommitted=frozenset(config.rule_files))
        name = selection.ref or selection.source_ref
        follows = (project.ref and project.ref.name) == name
        if read and follows and place.repository_key == read[0].repository_key:
            revision, repository_id = read[1].revision, read[1].repository_id
        else:
            try:
                revision = repository.resolve(Ref(name) if name else None)
            except SourceError:  # the ref is one of the project's repository alone
                revision = Revision()
            repository_id = repository.origin(revision.commit)
        uncommitted = {file for file in config.rule_files if posixpath.isabs(file)}
        if isinstance(repository, LocalRepository) and config.rule_files:
            status = repository.status()
            others = {*status.changed, *status.ignored}
            from_disk = config.named_by_user or not name
            for file in config.rule_files if from_disk else ():
                if not others.isdisjoint((file, *map(str, Path(file).parents))):
                    uncommitted.add(file)
        return cls(place, repository_id or "", revision, frozenset(uncommitted))

    @property
    def address(self) -> str:
        if url := url_of(self.place):
            return url.address
        return str(self.place.repository.folder) if self.place.repository else ""

    def lacks(self, path: str) -> bool:
        repository, commit = self.place.repository, self.revision.commit
        with suppress(SourceError):
            if repository and commit and path not in folders_of(repository.folder, commit):
                return not has_path(repository.folder, commit, path)
        return False

    def rule_book(self, own: Resolved, *, dirty: bool) -> RuleBook:
        in_git = {file for file in self.uncommitted if not posixpath.isabs(file)}
        return RuleBook(
            own.config.contexts,
            own.project.sync_windows,
            self.repository_id,
            own.config.rule_files,
            committed=not (dirty or (in_git and self.repository_id)),
            is_deleted=self.lacks,
        )


def recipe_of(
    own: Resolved, source: ProjectSource, state: SourceState, snapshot: Snapshot, namespace: str
) -> Recipe:
    """It blocks."""
    selection, config, project = own.selection, own.config, source.project
    found, salt = project.found, f"{snapshot.repository_id}/{snapshot.path}/{namespace}"
    committed = bool(config.path and state.revision.commit and config.path not in state.uncommitted)
    in_git, outside = _values_files(project.helm, source, snapshot)
    given: dict[str, object] = {"--set": project.helm.set_values, "-f": outside}
    if not (committed or project.declared_source):
        given |= _inline_values(project)
    return Recipe(
        VERSION,
        source=state.address,
        source_id=state.repository_id,
        source_commit=state.revision.commit,
        branch=state.revision.ref,
        folder=state.place.path,
        config=config.path,
        config_committed=committed,
        project=(found.identity or found.label) if found else source.label if config.file else None,
        declared=project.declared_source is not None,
        expand=selection.expand,
        name=selection.name,
        ref=selection.ref,
        namespace=selection.namespace
        or (None if config.file or project.declared_source else namespace),
        release_name=selection.release_name,
        values_files=in_git,
        settings={} if project.declared_source else _settings(own),
        hashes={name: hash_of(value, salt) for name, value in given.items() if value},
        salt=salt if any(given.values()) else "",
    )


def hash_of(value: object, salt: str) -> str:
    return sealed(canonical(value), salt)


def _values_files(
    helm: HelmOptions, source: ProjectSource, snapshot: Snapshot
) -> tuple[tuple[str, ...], list[bytes]]:
    """Their paths if the commit has them all; else their contents, since their order counts."""
    repository, commit = source.place.repository, snapshot.revision.commit
    paths = [Path(os.path.realpath(name)) for name in helm.given_values_files]
    if not paths:
        return helm.recorded_values_files, []
    if repository and commit and all(path.is_relative_to(repository.folder) for path in paths):
        names = tuple(path.relative_to(repository.folder).as_posix() for path in paths)
        if all(has_path(repository.folder, commit, name) for name in names):
            return names, []
    return (), _contents(helm)


def _contents(helm: HelmOptions) -> list[bytes]:
    names = helm.given_values_files
    return [FileCache().read_bytes(Path(os.path.abspath(name)), name) for name in names]


def _inline_values(project: ProjectConfig) -> dict[str, object]:
    values = {".".join(path): reduce(getattr, path, project) for path in _VALUES}
    return values | {"command": project.command}


def _without_values(command: Sequence[str]) -> list[str]:
    """For the record. An argument such as `password=...` may be secret."""
    words = []
    for before, word in zip(("", *command), command, strict=False):
        name, sign, _ = word.partition("=")
        is_credential = before.startswith("-") and CREDENTIAL_NAME.search(before)
        words.append(MASK if is_credential else f"{name}={MASK}" if sign else word)
    return words


def _settings(own: Resolved) -> Json:
    project = own.project
    if own.selection.source_ref and project.ref == Ref(own.selection.source_ref):
        project = replace(project, ref=None)
    # What a cluster is called differs between kubeconfigs, and adopting is for one run.
    plain = replace(project, context=None, contexts=(), inventory_policy="must_match")
    settings: Json = written(plain, PROJECT)
    settings["command"] = _without_values(settings["command"])
    for *above, name in _VALUES:
        (dig(settings, *above) or {}).pop(name, None)
    return {name: value for name, value in settings.items() if value != _DEFAULTS.get(name)}


def settings_of(recipe: Recipe) -> ProjectConfig:
    """Read as a config is, since anybody who may write the record may have written them.

    For the same reason, a recorded `command` is never run: it must come from a config.
    """
    faults: value_types.Faults = []
    project: ProjectConfig = value_types.read(recipe.settings, PROJECT, ("recipe",), faults)
    if faults:
        raise ClusterError(f"the project's recorded recipe cannot be used: {faults[0][0]}")
    helm = replace(project.helm, recorded_values_files=recipe.values_files)
    return replace(project, helm=helm, command=())


def shaped_by(recipe: Recipe, today: ProjectConfig) -> ProjectConfig:
    """Today's project with the recipe's settings. The values that are written in it stay."""
    then = settings_of(recipe)
    return replace(
        operated_as(today, then),
        id=today.id,
        ref=today.ref,
        found=today.found,
        helm=replace(then.helm, values=today.helm.values),
        jsonnet=replace(today.jsonnet, libs=then.jsonnet.libs),
        substitute=today.substitute,
        command=today.command if recipe.command else (),
        default_namespace=recipe.namespace or then.default_namespace,
    )


def operated_as(today: ProjectConfig, project: ProjectConfig) -> ProjectConfig:
    return replace(project, **{name: getattr(today, name) for name in _OPERATIONAL})


def shapes_alike(one: Recipe, other: Recipe) -> bool:
    """Whether the same files give the same objects by both. A chart's version counts as files."""

    def shape(recipe: Recipe) -> object:
        settings = {
            k: v for k, v in recipe.settings.items() if k not in (*_OPERATIONAL, "id", "ref")
        }
        settings["helm"] = {k: v for k, v in settings.get("helm", {}).items() if k != "version"}
        flags = {name: recipe.hashes[name] for name in recipe.flags_to_repeat}
        return settings, recipe.values_files, flags

    return shape(one) == shape(other)


def with_values_given_again(
    recipe: Recipe, project: ProjectConfig, given: Selection
) -> ProjectConfig:
    """Raises unless all that the recipe holds as a hash is at hand. It blocks."""
    helm = replace(
        project.helm,
        recorded_values_files=recipe.values_files,
        user_values_files=given.values_files if "-f" in recipe.hashes else (),
        set_values=given.set_values if "--set" in recipe.hashes else (),
    )
    at_hand = {"--set": helm.set_values, "-f": _contents(helm), **_inline_values(project)}
    for name, hashed in recipe.hashes.items():
        if hash_of(at_hand.get(name), recipe.salt) != hashed:
            if name == "command":
                raise Refused("it had another `command`, which Git does not hold; put it back")
            how = "give the same again" if name.startswith("-") else "put them back in the config"
            raise Refused(f"it had other values by {name}, which Git does not hold; {how}")
    return replace(project, helm=helm)


def selection_for(recipe: Recipe, base: Selection, *, is_same_source: bool) -> Selection:
    """The command line of a recipe, with this user's cluster and trust.

    With `is_same_source`, `base.source` is the top of the recipe's repository.
    """
    if any(".." in path.split("/") for path in (recipe.folder, recipe.config or "")):
        raise ClusterError("the project's recorded recipe leads out of its repository")
    if not (is_same_source or recipe.source):
        raise SourceError("it was synced from a folder outside Git")
    return Selection(
        base.source if is_same_source else _as_url(recipe.source),
        name=recipe.name,
        namespace=recipe.namespace,
        kubeconfig=base.kubeconfig,
        inventory_policy=base.inventory_policy,
        read_only=base.read_only,
        trusted_hosts=base.trusted_hosts,
        allow_exec=base.allow_exec,
        named_commands=base.named_commands,
        release_name=recipe.release_name,
        expand=recipe.expand,
        signing_key=base.signing_key,
        folder=recipe.folder.lstrip("/"),
        config_in_source=recipe.config if recipe.config_committed else "",
        is_recorded=base.is_recorded or not is_same_source,
    )


def _as_url(address: str) -> str:
    """A repository on this machine is read by its commits, like any other."""
    return address if is_url(address) else Path("/", address).as_uri()


def resolve(
    recipe: Recipe, selection: Selection, context: str | None, cluster: ReadCluster
) -> Resolved:
    """The project that the recipe means, as `selection` has its config. It blocks.

    Raises NoSuchProject or NoSuchFolder if Git has it no more.
    """
    if recipe.config and not recipe.config_committed:
        if recipe.declared:
            raise SourceError(f"it is declared through {recipe.config}, which Git does not hold")
        if recipe.command:
            raise SourceError(f"its `command` is in {recipe.config}, which Git does not hold")
        config, project = read_governed_config(selection, cluster), settings_of(recipe)
        project = replace(project, ref=project.ref or config.projects[0].ref)
    else:
        label = recipe.project
        if recipe.config and not recipe.declared:
            listed = read_config(
                replace(selection, name=None, namespace=None, release_name=None), expands=False
            )
            if (entry := entry_for(recipe, listed)) is None:
                raise NoSuchProject([Problem(f"{recipe.config} no longer lists it")])
            label = label_of(selection, listed, entry)
        selection = replace(selection, project=label)
        config = read_governed_config(selection, cluster)
        project = config.projects[0]
        if recipe.declared and type(project.declared_source) is DeclaredSource:
            raise NoSuchProject([Problem("it is no longer declared")])
    found = project.found and replace(project.found, no_cluster=None, siblings=None)
    project = placed_in(replace(project, found=found), context)
    return Resolved(selection, replace(config, projects=(project,)), project)


def entry_for(recipe: Recipe, config: Config) -> ProjectConfig | None:
    """Among the projects as the config lists them, with no flag laid over them."""
    name, id_ = None if recipe.name else recipe.settings.get("name"), recipe.settings.get("id")
    for each in config.projects:
        if not {name, recipe.project}.isdisjoint({each.name, *each.formerly} - {None}):
            return each
    alike = [
        each
        for each in config.projects
        if name is None and (recipe.name or each.name is None)
        if (each.id and hide_credentials(each.id)) == id_
    ]
    namespace = recipe.settings.get("default_namespace", "default")
    placed = [each for each in alike if each.default_namespace == namespace]
    return next(iter(placed or (alike if len(alike) == 1 else ())), None)
