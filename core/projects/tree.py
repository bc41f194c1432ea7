"""One project, and all that its build declares, at any depth."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from core.build.declared.fields import Unusable
from core.build.directives import WAVE, read_live_directives
from core.build.flux.marks import is_left_alone
from core.build.values import Build, Manifest
from core.config.values import ProjectConfig, Ref
from core.model.errors import GitopsError, Problem
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.structs import replace
from core.projects.argo.application import read_application
from core.projects.argo.application_sets import generate_applications
from core.projects.argo.destinations import Destination, Destinations
from core.projects.argo.installation import USUAL_NAMESPACE
from core.projects.argo.settings import add_settings
from core.projects.declaration import Declaration
from core.projects.flux import FluxReader, NotInGit, Reference
from core.projects.repositories import Repositories
from core.projects.survey import Survey, Surveyed
from core.projects.values import (
    APPLICATION,
    APPLICATION_SET,
    AT_HAND,
    HELM_RELEASE,
    KUSTOMIZATION,
    DeclaredSource,
    Found,
    FoundAs,
    KustomizationSource,
    Location,
)
from core.secrets.redactor import Redactor
from core.source.values import Snapshot

MAX_PROJECTS = 20_000
MAX_DEPTH = 50
MAX_RECURSION = 3  # generations of projects that are built from the same files
_KINDS: dict[tuple[str, str], FoundAs] = {
    APPLICATION: "application",
    APPLICATION_SET: "applicationset",
    KUSTOMIZATION: "kustomization",
    HELM_RELEASE: "helmrelease",
}


class Node(Struct, eq=False, dict=True):
    project: ProjectConfig
    found: Found
    parent: Node | None = None
    declaration: Declaration | None = None
    built: Surveyed = field(default_factory=Surveyed)
    children: list[Node] = field(default_factory=list)
    is_complete: bool = False  # all that it declares is known
    declares_itself: bool = False
    is_open: bool = True  # False: its declarations are ordinary objects

    @property
    def problem(self) -> str | None:
        return self.found.problem or self.built.problem

    @cached_property
    def wave(self) -> int:
        body = self.declaration.manifest.body if self.declaration else None
        text = str(annotations_of(body).get(WAVE, "")).strip()
        return int(text) if text.removeprefix("-").isdecimal() and len(text) < 19 else 0

    @cached_property
    def children_by_wave(self) -> dict[int, list[Node]]:
        """Ask once the tree is whole."""
        waves: dict[int, list[Node]] = {}
        for child in self.children:
            waves.setdefault(child.wave, []).append(child)
        return waves

    def lineage(self) -> list[Node]:
        """From the top down to this one."""
        return [*(self.parent.lineage() if self.parent else ()), self]

    def family(self) -> list[Node]:
        return [self, *self.below()]

    def below(self) -> Iterator[Node]:
        for child in self.children:
            yield child
            yield from child.below()


class _Reading(NamedTuple):
    item: Declaration  # filled in
    problem: str | None = None
    had_better_wait: bool = False  # another project may yet build what it refers to


class Tree:
    def __init__(
        self,
        root: Node,
        survey: Survey,
        repositories: Repositories,
        destinations: Destinations,
        is_wanted: Callable[[Node], bool],
    ) -> None:
        """A project that is not wanted is built only if that is quick and needs no other host."""
        self.root, self._survey, self._is_wanted = root, survey, is_wanted
        self._repositories, self._destinations = repositories, destinations
        self.objects: dict[tuple[str | None, Reference], Manifest] = {}
        self.declared: dict[tuple[str | None, ObjectKey], Node] = {}  # by the declarer's context
        self._pending: list[tuple[Node, Declaration]] = []
        self._grow([root] if root.is_open else [])
        self._grow_bootstrapped()
        while self._pending:
            self._grow(self._read_pending())

    def mark_of(self, node: Node) -> str:
        top = (self._repositories.origin, self.root.project.name, self.root.found.path)
        return hashlib.sha256(ascii(node.found.identity or top).encode()).hexdigest()[:12]

    def add(self, build: Build) -> Node:
        """The one declaration of this build, read and left unbuilt. The cluster has it already."""
        self.root.built, (manifest,) = Surveyed(build), build.manifests
        key, home = ObjectKey.of(manifest.body), Destination(self.root.project.context)
        blank = Declaration(_KINDS[key.group_kind], key, manifest.body, manifest, home)
        return self._added(self.root, self._read(self.root, blank))[0]

    def files_read(self) -> set[Path]:
        """By the declared projects."""
        return set().union(*(node.built.read for node in self.root.below()))

    def _grow_bootstrapped(self) -> None:
        """If the top declares its own folder, that project's word on the others is the last."""

        def is_of_top(item: Declaration) -> bool:
            path = dig(item.body, "spec", "path") or dig(item.body, "spec", "source", "path")
            same = posixpath.normpath(str(path)).lstrip("/") == self.root.found.path
            return same and self._read(self.root, item).item.declared_source.home == AT_HAND

        pending, self._pending = self._pending, []
        own = next((item for _, item in pending if is_of_top(item)), None)
        if own:
            self._grow(self._added(self.root, self._read(self.root, own)))
        restated = {item.key for _, item in self._pending}
        self._pending += [(n, i) for n, i in pending if i is not own and i.key not in restated]

    def _grow(self, nodes: list[Node]) -> None:
        usable = [node for node in nodes if not node.found.problem]
        asked = [(node.project, self._is_wanted(node)) for node in usable]
        for node, built in zip(usable, self._survey.build_all(asked), strict=True):
            node.built = built
            if built.build is not None:
                node.is_complete = True
                self._take_in(node, built.build)

    def _take_in(self, node: Node, build: Build) -> None:
        home = Destination(node.project.context, node.found.no_cluster)
        for manifest in (*build.manifests, *build.declarations):
            key = ObjectKey.of(manifest.body)
            in_argo = USUAL_NAMESPACE if key.group == APPLICATION[0] else None
            namespace = key.namespace or in_argo or node.project.default_namespace or "default"
            key = key._replace(namespace=namespace)
            if key.kind == "ArtifactGenerator":
                listed = dig(manifest.body, "spec", "artifacts")
                for artifact in listed if isinstance(listed, list) else ():
                    made = ("ExternalArtifact", namespace, str(dig(artifact, "name")))
                    self.objects[home.context, made] = manifest
            elif kind := _KINDS.get(key.group_kind):
                if _is_never_applied(manifest.body, node.project.declared_source):
                    continue
                self._pending.append((node, Declaration(kind, key, manifest.body, manifest, home)))
            elif key.kind != "ExternalArtifact":
                self.objects[home.context, key[1:]] = manifest

    def _read_pending(self) -> list[Node]:
        """One that refers to an object that is not known yet waits for the others' builds."""
        pending, self._pending = self._pending, []
        nodes, waiting = list[Node](), list[tuple[Node, Declaration, _Reading]]()
        for parent, item in pending:
            if item.kind == "applicationset":
                nodes += self._generated(parent, item)
            elif (reading := self._read(parent, item)).had_better_wait:
                waiting.append((parent, item, reading))
            else:
                nodes += self._added(parent, reading)
        if not nodes:  # nothing else can bring it, unless one of these does
            keys = {item.key for _, item, _ in waiting}
            sourced = [reading for _, _, reading in waiting if reading.problem is None]
            makers = [each for each in sourced if each.item.kind == "kustomization"]
            free = [each for each in makers if keys.isdisjoint(each.item.needs)]
            now = set(free or makers or sourced or (reading for _, _, reading in waiting))
            for parent, _, reading in waiting:
                nodes += self._added(parent, reading) if reading in now else ()
            waiting = [(parent, item, each) for parent, item, each in waiting if each not in now]
        self._pending += [(parent, item) for parent, item, _ in waiting]
        return nodes

    def _read(self, parent: Node, blank: Declaration) -> _Reading:
        item = replace(
            blank,
            settings={},
            obstacles=[*blank.obstacles],
            notices=[],
            other_branches=[],
            needs=[],
            awaits=[],
        )
        context, declared_source = item.destination.context, parent.project.declared_source
        try:
            if item.key.group_kind == APPLICATION:
                if item.manifest.unreadable:
                    raise Unusable(item.manifest.unreadable)
                read_application(item, self._repositories, self._destinations)
                add_settings(item, self._survey.cluster, context)
                return _Reading(item)
            reader = FluxReader(
                item,
                lambda reference: self.objects.get((context, reference)),
                partial(self._survey.cluster.get, context),
                self._survey.cluster.is_connected,
                self._repositories,
                self.root.project.substitute or {},
                declared_source.variables
                if isinstance(declared_source, KustomizationSource)
                else None,
            )
            reader.read()
        except GitopsError as error:
            return _Reading(item, str(error), isinstance(error, NotInGit))
        return _Reading(item, had_better_wait=reader.lacks_data)

    def _generated(self, parent: Node, item: Declaration) -> list[Node]:
        try:
            if item.manifest.unreadable:
                raise Unusable(item.manifest.unreadable)
            bodies = generate_applications(
                item.body,
                self._destinations,
                lambda url, revision: self._open_git(parent, url, revision),
                self._survey.files,
            )
        except GitopsError as error:
            parent.is_complete = False
            return self._added(parent, _Reading(item, str(error)))
        is_rolling = dig(item.body, "spec", "strategy", "type") == "RollingSync"
        obstacles = ["RollingSync is not supported; use the config's `rollout`"] * is_rolling
        nodes = []
        for body in bodies:
            key = ObjectKey(*APPLICATION, item.key.namespace, body["metadata"]["name"])
            blank = replace(item, key=key, body=body, obstacles=obstacles)
            nodes += self._added(parent, self._read(parent, blank))
        return nodes

    def _open_git(self, parent: Node, url: str, revision: str) -> Snapshot:
        location = self._repositories.locate(url, revision)
        if not location.own and not self._is_wanted(parent):
            raise Unusable("its generator's repository was not fetched")
        return self._survey.snapshot(
            self._project_at(location, declared_source=DeclaredSource(location))
        )

    def _project_at(self, location: Location, **settings: object) -> ProjectConfig:
        root = self.root.project
        pinned = Ref(location.ref) if location.ref else None
        inherited = ProjectConfig(
            id=root.id,
            ref=root.ref if location == AT_HAND else pinned,
            inventory_namespace=root.inventory_namespace or root.default_namespace or "default",
            expand=True,
            **{name: getattr(root, name) for name in _INHERITED},
        )
        return replace(inherited, **settings)  # type: ignore[arg-type]

    def _added(self, parent: Node, reading: _Reading) -> list[Node]:
        item, problem = reading.item, reading.problem
        place = (parent.project.context, item.key)
        if first := self.declared.get(place):
            if first in parent.lineage():
                first.declares_itself = True
                return []
            assert first.declaration
            if first.declaration.body.get("spec") == item.body.get("spec"):
                return []
            problem = (
                f"{item.key} is also declared, differently, at {first.declaration.manifest.origin}"
            )
            first.found = replace(first.found, obstacles=(*first.found.obstacles, problem))
        if len(self.declared) >= MAX_PROJECTS or len(parent.lineage()) > MAX_DEPTH:
            problem = f"more than {MAX_PROJECTS:,} projects, or nested more than {MAX_DEPTH} deep"
        files = _path_of(item), item.declared_source.home
        kin = (node.declaration for node in parent.lineage() if node.declaration)
        if (
            sum((_path_of(each), each.declared_source.home) == files for each in kin)
            >= MAX_RECURSION
        ):
            problem = f"{files[0]} declares itself again and again, under new names"
        origin, build = item.manifest.origin, parent.built.build
        assert build
        if problem:
            problem = str(Redactor.of(build).problem(Problem(problem, origin.file, origin.line)))
        secrets = item.manifest.secret_values | build.secret_values
        secrets |= build.reshaped_in(item.manifest)
        declared_source = replace(
            item.declared_source,
            sync_options=item.sync_options,
            file=origin.file,
            line=origin.line,
            secret_values=secrets,
        )
        root, own = self.root.project, item.settings
        project = self._project_at(
            declared_source.home,
            **own
            | {
                "context": item.destination.context,
                "contexts": () if item.destination.context else parent.project.contexts,
                "declared_source": declared_source,
                "prune": root.prune and own.get("prune", True),
                "ignore_differences": root.ignore_differences + own.get("ignore_differences", ()),
            },
        )
        found = Found(
            item.kind,
            item.key.name,
            _path_of(item),
            item.identity,
            " ".join(map(self.mark_of, parent.lineage())),
            problem,
            item.destination.unknown,
            tuple(dict.fromkeys(item.obstacles)),
            tuple(dict.fromkeys(item.notices)),
            other_branches=tuple(dict.fromkeys(item.other_branches)),
            is_manual=item.is_manual,
            declared_to=parent.project.context,
        )
        parent.children.append(node := Node(project, found, parent, item))
        self.declared.setdefault(place, node)
        return [node]


_INHERITED = (
    *("reconcile_timeout", "dry_run_strategy", "prune_timeout", "prune_propagation_policy"),
    *("inventory_policy", "poll_interval", "health", "hand_edit_managers"),
)


def _is_never_applied(body: Json, declarer: DeclaredSource | None) -> bool:
    """Its declarer's controller would not create it, so it deploys nothing."""
    if isinstance(declarer, KustomizationSource):
        return is_left_alone(body)
    return ObjectKey.of(body).group == APPLICATION[0] and bool(
        read_live_directives(body).skipped_as
    )


def _path_of(item: Declaration) -> str | None:
    declared_source = item.declared_source
    if isinstance(declared_source, KustomizationSource) and declared_source.copies:
        return str(declared_source.spec.get("path") or ".").removeprefix("./")
    pulled = dig(item.body, "spec", "source", "chart") or getattr(
        item.settings.get("helm"), "chart", None
    )
    return (
        None if pulled or type(declared_source) is DeclaredSource else declared_source.path or "."
    )
