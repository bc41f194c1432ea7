"""What Git says of the projects beside one: those of its config, and those of its repository.

They are built only when a plan would delete an object, or take one from another project.
"""

from __future__ import annotations

import asyncio
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from core.cluster.client import for_each
from core.cluster.values import Discovery
from core.config.contexts import is_among
from core.config.values import Config, ProjectConfig, Selection
from core.fleet.spread import placed_in
from core.model.errors import GitopsError, InputError, NoSuchFolder, NoSuchProject
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.desired.inputs import Inputs
from core.projects.identity import is_derived, label_of
from core.projects.places import source_place
from core.records.inventory import Inventory, Lineage
from core.records.inventory_ref import InventoryRef
from core.records.recipe import Recipe
from core.records.registry import RecordedProject, Registry
from core.session.configs import read_config
from core.session.recipes import (
    Resolved,
    entry_for,
    resolve,
    selection_for,
    shaped_by,
    shapes_alike,
)
from core.shared_reads import SharedReads
from core.source.paths import has_changed

if TYPE_CHECKING:
    from core.session.reader import Reader

_GONE = (NoSuchProject, NoSuchFolder)


class _Built(NamedTuple):
    name: str
    inventory_ref: InventoryRef | None = None  # None: it cannot be built
    keys: frozenset[ObjectKey] = frozenset()


class GitsOtherProjects:
    def __init__(
        self,
        reader: Reader,
        inputs: Inputs,
        discovery: Discovery,
        shared: SharedReads,
        base: Reader | None = None,
    ) -> None:
        """The others are those beside `base`. For a rollback that is today's project."""
        self._reader, self._inputs, self._discovery = reader, inputs, discovery
        self._shared = shared
        self._base = base or reader.today or reader
        self._source_id = self._inputs.rule_book.repository_id
        self._built: dict[Resolved, _Built | None] = {}

    async def claims(
        self, registry: Registry, inventory: Inventory
    ) -> tuple[Mapping[ObjectKey, str], tuple[str, ...]]:
        claims: dict[ObjectKey, str] = {}
        unbuilt: list[str] = []
        own, met = inventory.inventory_ref, {inventory.inventory_ref}

        async def ask(project: Resolved) -> None:
            if (built := await self._build(project)) is None:
                return
            if built.inventory_ref is None:
                if await asyncio.to_thread(self._may_have_gained, project, inventory.lineage):
                    unbuilt.append(built.name)
            elif built.inventory_ref != own:
                met.add(built.inventory_ref)
                keys, chosen = built.keys, self._base.selection
                named = (chosen.project, *chosen.other_projects)
                if not (
                    self._runs_all or built.name in named or registry.find(built.inventory_ref)
                ):
                    keys = await self._newly_built(project, built, inventory.lineage)
                claims.update(dict.fromkeys(keys, built.name))

        try:
            await for_each(await self._listed(), ask)
        except GitopsError:
            unbuilt.append("the config")
        for recorded in registry.projects:
            if recorded.inventory_ref not in met and self._has_same_source(recorded):
                try:
                    await ask(await self._resolved(recorded))
                except GitopsError as error:
                    if await asyncio.to_thread(self._is_in_doubt, recorded, error, inventory):
                        unbuilt.append(recorded.name)
        if (reader := self._reader) is not self._base:
            # What was another project's at the commit of a rollback is still wanted after it.
            then = GitsOtherProjects(reader, self._inputs, self._discovery, self._shared, reader)
            claims |= (await then.claims(registry, inventory))[0]
        return claims, tuple(sorted(set(unbuilt)))

    async def gives_up(self, owner: RecordedProject, keys: set[ObjectKey]) -> set[ObjectKey]:
        """Those of the keys that their owner no longer builds.

        It keeps them all if Git does not know it, or if this clone lacks its last commit.
        """
        inputs, lineage = self._inputs, owner.lineage
        is_of_repository = lineage.repository_id == inputs.identity.repository_id
        if not (owner.is_from(self._source_id) or is_of_repository) or not lineage.repository_id:
            return set()
        if await asyncio.to_thread(self._is_behind, owner):
            return set()
        try:
            if self._has_same_source(owner):
                built = await self._build(await self._resolved(owner))
            else:
                listed = await for_each(await self._listed(), self._build)
                built = next(
                    (b for b in listed if b and b.inventory_ref == owner.inventory_ref), None
                )
                if built is None and not await asyncio.to_thread(self._lacks_folder_of, owner):
                    return set()
        except _GONE as error:
            return set() if getattr(error, "in_doubt", False) else keys
        except GitopsError:
            return set()
        if built and built.inventory_ref is None:
            return set()
        # With another inventory, the project of that recipe has moved on and left this one behind.
        return keys - built.keys if built and built.inventory_ref == owner.inventory_ref else keys

    async def made_by(self, recipe: Recipe, keys: set[ObjectKey]) -> set[ObjectKey]:
        reader, now = self._reader, self._inputs.recipe
        if now is None or reader.today or recipe.declared or shapes_alike(recipe, now):
            return set()
        if any(now.hashes.get(flag) != recipe.hashes[flag] for flag in recipe.flags_to_repeat):
            return keys  # what those values would build cannot be told
        if recipe.command and recipe.command != now.command:
            return keys  # a recorded command is never run
        project = shaped_by(recipe, reader.project)
        given = {"--set": "set_values", "-f": "user_values_files"}
        flags = {given[f]: getattr(reader.project.helm, given[f]) for f in recipe.flags_to_repeat}
        project = replace(project, helm=replace(project.helm, **flags))
        earlier = reader.beside(Resolved(reader.selection, reader.config, project))
        try:
            inputs = await earlier.inputs(self._commit_for(earlier))
        except InputError:  # it names a file that has left Git
            return set()
        return keys & self._keys_of(inputs)

    async def departed(self, registry: Registry, own: InventoryRef) -> list[RecordedProject]:
        candidates = [
            each
            for each in registry.projects
            if each.inventory_ref != own and not each.is_empty and not each.lineage.declared_in
            if each.is_from(self._source_id)
        ]
        if not candidates or self._inputs.inventory_ref or not (now := self._inputs.recipe):
            return []

        def among_all() -> set[InventoryRef]:
            config = read_config(self._whole_selection(), expands=False)
            mine = (each for each in registry.projects if each.is_from(self._source_id))
            names = {name for each in config.projects for name in (each.name, *each.formerly)}
            return {each.inventory_ref for each in mine if self._has_left(each, now, config, names)}

        key = ("departed", self._reader.client, registry, self._whole_selection())
        try:
            gone = await asyncio.to_thread(self._shared.read, key, among_all)
        except GitopsError:  # the config has just been broken, which is reported by itself
            return []
        return [each for each in candidates if each.inventory_ref in gone or _is_left(each, now)]

    def _has_left(
        self, recorded: RecordedProject, now: Recipe, config: Config, names: set[str | None]
    ) -> bool:
        recipe = recorded.recipe
        if self._lacks_folder_of(recorded):
            return recorded.name not in names
        if recipe and recipe.config and not recipe.declared:
            if recipe.config == now.config:
                is_named = recipe.project is not None and recipe.project in names
                gone = not is_named and entry_for(recipe, config) is None
            else:
                gone = recipe.config_committed and self._inputs.rule_book.is_deleted(recipe.config)
            return gone and not self._is_behind(recorded)
        # An earlier release recorded no config. A named project of its folder was likely in it.
        is_named = recipe is None and not is_derived(recorded.inventory_ref.id)
        return (
            bool(is_named and config.file and recorded.folder == now.folder)
            and recorded.name not in names
        )

    def _is_behind(self, recorded: RecordedProject) -> bool:
        """Whether this clone may just not have heard of that project yet."""
        inputs, lineage = self._inputs, recorded.lineage
        is_of_repository = lineage.repository_id == inputs.identity.repository_id
        return bool(
            is_of_repository and lineage.commit and not inputs.descends_from(lineage.commit)
        )

    def _lacks_folder_of(self, recorded: RecordedProject) -> bool:
        inputs, lineage = self._inputs, recorded.lineage
        is_here = lineage.repository_id == self._source_id and bool(recorded.folder)
        return (
            is_here
            and inputs.rule_book.is_deleted(recorded.folder)
            and not self._is_behind(recorded)
        )

    def _whole_selection(self) -> Selection:
        return replace(
            self._base.selection,
            project=None,
            other_projects=(),
            name=None,
            values_files=(),
            set_values=(),
            release_name=None,
        )

    async def _listed(self) -> list[Resolved]:
        """The config's other projects in this cluster; without a config, the repository's own."""
        base, selection = self._base, self._whole_selection()
        if base.config.file is None and not base.project.declared_source:
            if not base.config.rule_files:
                return []
            folder = posixpath.dirname(base.config.rule_files[-1])
            selection = replace(self._from_the_top(), folder=folder)
        if not self._runs_all:  # these flags were meant for the chosen projects alone
            selection = replace(selection, namespace=None, context=None)

        def read() -> list[Resolved]:
            config = read_config(selection, fresh=True, cluster=base.connections.read)
            return [Resolved(selection, config, project) for project in config.projects]

        listed = await base.connections.in_thread(
            partial(self._shared.read, ("projects", selection), read)
        )
        own = [each for each in listed if label_of(*each) == base.source.label]
        # --context may have given another name for the cluster that the config names.
        ours = {None, *(each.project.context for each in own)} if not self._runs_all else set()
        target = base.client.transport.target

        def is_here(project: ProjectConfig) -> bool:
            if project.unusable_because:
                return False
            if project.contexts:
                return is_among(target.context, project.contexts)
            there = base.connections.get_or_unconnected(project.context).transport.target
            return project.context in ours or there.server == target.server

        return [
            each._replace(project=placed_in(each.project, target.context))
            for each in listed
            if each not in own and is_here(each.project)
        ]

    @property
    def _runs_all(self) -> bool:
        """Whether all of the config's projects are in this run."""
        base = self._base
        has_several = base.config.file is not None or base.selection.expand
        return has_several and base.selection.project is None

    async def _newly_built(
        self, other: Resolved, built: _Built, lineage: Lineage
    ) -> frozenset[ObjectKey]:
        """A project that was never synced here may be another environment, with the same names.

        Only what it has gained since this project's last sync can have moved to it.
        """
        reader = self._reader.beside(other)
        with suppress(GitopsError):
            if since := lineage.left_after or lineage.commit:
                return built.keys - self._keys_of(await reader.inputs(since))
        return built.keys

    def _from_the_top(self) -> Selection:
        selection = self._whole_selection()
        place = source_place(selection, self._base.config.home)
        top = (
            str(place.repository.folder) if place.folder and place.repository else selection.source
        )
        return replace(selection, source=top, config=None, config_in_source=None)

    def _has_same_source(self, recorded: RecordedProject) -> bool:
        recipe = recorded.recipe
        return bool(recipe and self._source_id and recipe.source_id == self._source_id)

    async def _resolved(self, recorded: RecordedProject) -> Resolved:
        recipe = recorded.recipe
        assert recipe
        base = self._from_the_top()
        selection = selection_for(recipe, base, is_same_source=True)
        # One that follows another branch is not at this commit.
        selection = replace(selection, ref=recipe.ref or base.ref, source_ref=base.source_ref)
        context = self._base.client.transport.target.context
        connections = self._base.connections
        read = partial(resolve, recipe, selection, context, connections.read)
        key = ("recipe", selection, context, recorded.inventory_ref)
        own, config, project = await connections.in_thread(partial(self._shared.read, key, read))
        helm = replace(project.helm, recorded_values_files=recipe.values_files)
        return Resolved(own, config, replace(project, helm=helm))

    async def _build(self, project: Resolved) -> _Built | None:
        """None when its folder has left Git."""
        reader = self._reader.beside(project)

        async def build() -> _Built | None:
            name = reader.source.label
            try:
                inputs = await self._inputs_of(reader)
                inventory_ref = await reader.find_inventory(inputs)
            except _GONE:
                return None
            except GitopsError:
                return _Built(name)
            return _Built(inputs.identity.name, inventory_ref, self._keys_of(inputs))

        if project not in self._built:
            key = ("keys", project, self._inputs.snapshot.revision)
            self._built[project] = await self._shared.request(key, build)
        return self._built[project]

    async def _inputs_of(self, other: Reader) -> Inputs:
        """One that is followed here, and whose files are as they were, is not built again."""
        commit, git = self._commit_for(other), other.connections.git
        followed = await self._shared.request("unchanged builds", git.unchanged_builds)
        revision, inputs = followed.get(other.build_key, (None, None))
        if inputs and commit in (None, revision and revision.commit):
            return inputs
        return await other.inputs(commit, shared=self._shared)

    def _commit_for(self, other: Reader) -> str | None:
        """A project that follows the same ref is read at this plan's commit."""
        own, snapshot = self._reader, self._inputs.snapshot
        if own.today or not snapshot.confined or other.project.ref != own.project.ref:
            return None
        is_same = other.source.place.repository_key == own.source.place.repository_key
        return snapshot.revision.commit if is_same else None

    def _keys_of(self, inputs: Inputs) -> frozenset[ObjectKey]:
        def placed(key: ObjectKey) -> ObjectKey:
            resource = self._discovery.find(*key.group_kind)
            is_namespaced = resource is None or resource.namespaced
            return key._replace(
                namespace=key.namespace or inputs.namespace if is_namespaced else ""
            )

        return frozenset(placed(ObjectKey.of(each.body)) for each in inputs.build.manifests)

    def _may_have_gained(self, project: Resolved, lineage: Lineage) -> bool:
        """False for one whose folder is as it was when this project was last synced."""
        with suppress(GitopsError):
            place, own = self._reader.beside(project).source.place, self._reader.source.place
            if place.repository_key == own.repository_key:
                return self._changed_since(lineage, place.path)
        return True

    def _is_in_doubt(self, other: RecordedProject, error: GitopsError, own: Inventory) -> bool:
        """As `_may_have_gained`, for a project of which only the records can be read."""
        if isinstance(error, _GONE) and not getattr(error, "in_doubt", False):
            return False
        if other.lineage.repository_id != self._inputs.identity.repository_id:
            return isinstance(error, InputError)  # its config is broken, and can be mended
        return self._changed_since(own.lineage, other.folder)

    def _changed_since(self, lineage: Lineage, path: str) -> bool:
        """Of a path in this project's repository. True too when Git cannot tell."""
        with suppress(GitopsError):
            repository = self._reader.source.place.repository
            revision = self._inputs.snapshot.revision
            since = lineage.left_after or lineage.commit
            if repository and since and revision.commit and not revision.dirty:
                return has_changed(repository.folder, since, revision.commit, path)
        return True


def _is_left(recorded: RecordedProject, now: Recipe) -> bool:
    """Whether it is this very project, from before the config moved its records."""
    then = recorded.recipe
    fields = ("config", "folder", "project", "name", "namespace", "release_name")
    if not (then and now.config and not now.declared):
        return False
    return all(getattr(then, name) == getattr(now, name) for name in fields)
