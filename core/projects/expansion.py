"""From a config, or from none, to every project that there is."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from msgspec import Struct

from core.config.urls import hide_credentials
from core.config.values import Config, ProjectConfig, Selection
from core.model.errors import InputError, NoSuchProject, Problem, SourceError
from core.model.structs import replace
from core.model.text import did_you_mean, some_of
from core.projects.argo.app_projects import place_in_app_projects
from core.projects.argo.destinations import Destinations, KubeContexts
from core.projects.candidates import Candidate, find_candidates, mentions_declarations
from core.projects.cluster_objects import ReadCluster
from core.projects.identity import label_of, short_label
from core.projects.places import Place
from core.projects.relations import give_labels, hinder, link
from core.projects.repositories import Repositories
from core.projects.survey import Survey
from core.projects.tree import Node, Tree
from core.projects.values import DeclaredSource, Found, Siblings

_IDENTITY = re.compile(r"(application|kustomization|helmrelease)/[^/]+/[^/]+")


class Discovered(Struct, frozen=True):
    project: ProjectConfig  # with `found`
    problem: str | None
    is_top: bool
    declares: int  # how many projects, at any depth
    namespace: str | None
    declarer: str | None = None  # the label of the project whose build declares it

    @property
    def label(self) -> str:
        assert self.project.found
        return self.project.found.label


class Expansion:
    """`config` has the command line's overrides, but no project is chosen from it yet."""

    def __init__(
        self,
        selection: Selection,
        config: Config,
        kube: KubeContexts,
        cluster: ReadCluster | None = None,
        earlier: Survey | None = None,
    ) -> None:
        self._selection, self._config = selection, config
        self.survey = Survey(selection, config, cluster, earlier)
        only = None if config.is_fleet else selection.context
        self._destinations = Destinations(config.contexts, kube, only)
        self._repositories: dict[tuple[object, ...], Repositories] = {}
        self._replaced: set[Node] = set()  # tops whose objects a project below them has
        self._covered_any = False

    def discover(self, *, thorough: bool) -> list[Discovered]:
        trees = self._trees(lambda _: thorough, expand_all=True)
        return [
            Discovered(
                self._project_of(node),
                node.problem or node.found.no_cluster or "; ".join(node.found.obstacles) or None,
                node is tree.root,
                len(list(node.below())),
                _namespace_of(node),
                node.parent.found.label if node.parent else None,
            )
            for tree in trees
            for node in tree.root.family()
        ]

    def chosen(self) -> Config:
        selection, name = self._selection, self._selection.project
        if name is None:
            trees = self._trees(lambda _: True, expand_all=selection.expand)
            is_whole = [tree.root.project for tree in trees] == [*self._config.projects]
            if self._config.file is None and not (is_whole or self._covered_any):
                # SOURCE is one project if it would be without --expand.
                whole = self._linked([self._listed(self._config.projects[0], lambda _: True, True)])
                trees = trees if trees and whole[0].root.problem else whole
            projects = [each for tree in trees for each in self._projects_from(tree, tree.root)]
            several = self._config.file is None and len(trees) > 1
            return replace(self._config, projects=tuple(projects), has_alternatives=several)
        trees = self._trees(lambda _: False, expand_all=True)
        if not (found := self._named(trees, name)):
            found = self._named(trees := self._trees(lambda _: True, expand_all=True), name)
        if not found:
            return replace(self._config, projects=(self._departed(trees, name),))
        family = [node for _, top in found if self._opens(top) for node in top.family()]
        if not all(node.is_complete or node.problem for node in family):
            marks = {(node.found.identity, node.found.path) for _, node in found}

            def is_wanted(node: Node) -> bool:
                return any((n.found.identity, n.found.path) in marks for n in node.lineage())

            found = self._named(self._trees(is_wanted, expand_all=True), name) or found
        projects = []
        for tree, node in found:
            # Both were asked for in so many words.
            if selection.context and node.parent and not self._config.is_fleet:
                node.project = replace(node.project, context=selection.context)
                node.found = replace(node.found, no_cluster=None)
            projects += self._projects_from(tree, node)
        return replace(self._config, projects=tuple(projects))

    def _opens(self, node: Node) -> bool:
        """Whether choosing it chooses what it declares."""
        top = node.lineage()[0].project
        return self._selection.expand or (top.expand and node.parent is None)

    def _projects_from(self, tree: Tree, top: Node) -> list[ProjectConfig]:
        if not self._opens(top):
            return [self._project_of(top)]
        nodes = [node for node in top.family() if node not in self._replaced]
        if top is tree.root:
            everyone = top.family()
            siblings = Siblings(
                tree.mark_of(top),
                frozenset(filter(None, (node.found.identity for node in everyone))),
                frozenset(tree.mark_of(node) for node in everyone if not node.is_complete),
            )
            usable = [node for node in nodes if not (node.problem or node.found.no_cluster)]
            for node in {node.project.context: node for node in reversed(usable)}.values():
                node.found = replace(node.found, siblings=siblings)
        return [replace(self._project_of(node), expand=True) for node in nodes]

    def _project_of(self, node: Node) -> ProjectConfig:
        name = node.found.label if node.parent else node.project.name
        found = replace(node.found, hides_projects=self._hides_projects(node))
        return replace(node.project, name=name, found=found)

    def _hides_projects(self, node: Node) -> bool:
        if not node.problem:
            return False
        if type(node.project.declared_source) is DeclaredSource:  # not even its path is known
            return node.found.kind != "helmrelease"
        folder = self.survey.folder(node.project) if node.found.path else None
        files = node.built.read.union(folder.glob("*.y*ml") if folder else ())
        return mentions_declarations(list(files))

    def _named(self, trees: list[Tree], name: str) -> list[tuple[Tree, Node]]:
        pairs = [(tree, node) for tree in trees for node in tree.root.family()]
        by_identity = [pair for pair in pairs if pair[1].found.identity == name]
        if found := [pair for pair in pairs if pair[1].found.label == name] or by_identity:
            if len(found) > 1:
                labels = some_of([node.found.label for _, node in found], 10)
                raise InputError([Problem(f'"{name}" could be any of {labels}')])
            return found
        listed = [tree for tree in trees if tree.root.found.kind == "config"]
        return [
            (tree, tree.root)
            for tree in listed
            if name
            in (tree.root.project.id, short_label(self._selection, self._config, tree.root.project))
        ]

    def _departed(self, trees: list[Tree], name: str) -> ProjectConfig:
        """A project that has left Git builds nothing, so its plan prunes all that it had."""
        nodes = [node for tree in trees for node in tree.root.family()]
        if not _IDENTITY.fullmatch(name):
            labels = [node.found.label for node in nodes]
            hint = f"there is {some_of(labels, 12) or 'none'}; {did_you_mean(name, labels)}"
            error = NoSuchProject(
                [Problem(f'no project "{hide_credentials(name)}"; {hint}'.rstrip("; "))]
            )
            error.in_doubt = not nodes or any(node.problem for node in nodes)
            raise error
        top = next(
            (each for each in self._config.projects if each.expand), self._config.projects[0]
        )
        broken = [node.found.label for node in nodes if node.problem]
        doubt = f", unless {some_of(broken)}, which cannot be built, declares it" if broken else ""
        return ProjectConfig(
            id=top.id,
            name=name,
            context=top.context,
            ref=top.ref,
            inventory_namespace=top.inventory_namespace or top.default_namespace or "default",
            dry_run_strategy=top.dry_run_strategy,
            declared_source=DeclaredSource(),
            found=Found("config", name, identity=name, notices=(f"{name} is not in Git{doubt}",)),
        )

    def _trees(self, is_wanted: Callable[[Node], bool], *, expand_all: bool) -> list[Tree]:
        if self._config.file is None:
            return self._linked(self._from_layout(is_wanted))
        return self._linked(
            [
                self._listed(each, is_wanted, expand_all or each.expand)
                for each in self._config.projects
            ]
        )

    def _linked(self, trees: list[Tree]) -> list[Tree]:
        give_labels(trees)
        place_in_app_projects(trees, self.survey.cluster)
        for tree in trees:
            top = tree.root
            heirs = [node for node in top.children if node.declares_itself]
            if any(top.built.keys <= node.built.keys for node in heirs):
                self._replaced.add(top)
            link(tree, with_root=top not in self._replaced)
        nodes = [node for tree in trees for node in tree.root.family()]
        for top in (tree.root for tree in trees):
            for name in set(top.project.depends_on) - {node.found.label for node in nodes}:
                hinder(top, f'it depends on "{name}", and no project is named so')
        return trees

    def _listed(
        self, project: ProjectConfig, is_wanted: Callable[[Node], bool], opened: bool
    ) -> Tree:
        label = label_of(self._selection, self._config, project)
        path = self._place_of(project).path or "."
        return self._tree(Node(project, Found("config", label, path), is_open=opened), is_wanted)

    def _place_of(self, project: ProjectConfig) -> Place:
        try:
            return self.survey.locator.place_of(project)
        except SourceError:  # its build has that problem too
            return Place(None)

    def _tree(self, top: Node, is_wanted: Callable[[Node], bool]) -> Tree:
        place = self._place_of(top.project).sharing(self.survey.shared)
        key = (place.repository_key, top.project.ref)
        known = self._repositories.setdefault(key, Repositories(place, top.project.ref))
        return Tree(top, self.survey, known, self._destinations, is_wanted)

    def _from_layout(self, is_wanted: Callable[[Node], bool]) -> list[Tree]:
        """A folder that a declared project builds on is not a project by itself."""
        whole = self._config.projects[0]
        snapshot = self.survey.snapshot(whole)
        self.survey.layout_path = snapshot.path
        name = label_of(self._selection, self._config, whole)
        grown: list[tuple[Candidate, Tree]] = []
        taken: dict[object, Tree] = {}  # files, and paths in the repository

        def is_covered(candidate: Candidate, tree: Tree | None = None) -> bool:
            path = candidate.folder.relative_to(snapshot.root).as_posix()
            takers = {taken.get(each) for each in (path, *candidate.files)} - {None, tree}
            self._covered_any |= bool(takers)
            return bool(takers)

        candidates = find_candidates(snapshot, self.survey.files, name, self.survey.pass_over)
        own = [each for each in candidates if each.folder == snapshot.folder]
        for candidate in own if own and own[0].kind in ("overlay", "chart") else candidates:
            if is_covered(candidate):
                continue
            below = candidate.folder.relative_to(snapshot.folder).as_posix()
            alone = below == "." and len(candidates) == 1
            project = whole if alone else replace(whole, paths=candidate.paths)
            project = project if below == "." else replace(project, id=f"./{below}")
            path = posixpath.normpath(posixpath.join(snapshot.path, below))
            entry = candidate.tool.entry() if candidate.tool else None
            found = Found(candidate.kind, candidate.label, path, entry=entry)
            tree = self._tree(Node(project, found), is_wanted)
            grown.append((candidate, tree))
            taken |= dict.fromkeys(tree.files_read(), tree)
            for node in tree.root.below():
                declared_source = node.project.declared_source
                if declared_source and declared_source.home.own and declared_source.path:
                    taken[declared_source.path] = tree
        kept = [(each, tree) for each, tree in grown if not is_covered(each, tree)]
        return [tree for _, tree in sorted(kept, key=lambda pair: pair[0].folder)]


def _namespace_of(node: Node) -> str | None:
    """The one that its objects name, unless a declaration or the config gives one."""
    named = {key.namespace for key in node.built.keys if key.namespace}
    given = node.project.default_namespace
    return named.pop() if len(named) == 1 and given in (None, "default") else given
