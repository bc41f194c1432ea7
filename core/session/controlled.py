"""The projects that a cluster's controllers deploy, each read as its object there declares it."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from core.config.contexts import listed_in
from core.config.urls import is_url
from core.config.values import Config, ProjectConfig, Selection
from core.controllers.flux import source_of
from core.controllers.reading import Everything
from core.controllers.values import RELEASE, Controlled
from core.folders import cache_folder
from core.model.errors import ClusterError, GitopsError, SourceError, as_failure
from core.model.keys import ObjectKey, dig
from core.model.structs import replace
from core.observe.finding_inventory import own_inventory
from core.projects.argo.destinations import Destination, Destinations
from core.projects.declaration import identity_text
from core.projects.identity import identity_of
from core.projects.values import Found, sources_of
from core.records.inventory import Lineage
from core.records.registry import RecordedProject, Registry
from core.records.releases import read_releases
from core.session.configs import kube_contexts_of, read_rules_of
from core.session.connections import Connections
from core.session.reader import Reader
from core.source.values import Revision, Snapshot


class InCluster(Struct, frozen=True):
    controlled: Controlled
    name: str  # no other in its cluster has it
    git: tuple[str, str | None] | None  # the address and the ref of its Git source
    recorded: RecordedProject | None  # our own records of it

    @property
    def identity(self) -> str:
        return identity_text(self.controlled.key)

    def is_chosen(self, selection: Selection) -> bool:
        """By -n and --project."""
        names = {*selection.other_projects, selection.project or selection.name} - {None}
        places = {self.controlled.namespace, self.controlled.key.namespace}
        in_namespace = not selection.namespace or not places.isdisjoint(
            listed_in(selection.namespace)
        )
        return in_namespace and (not names or not names.isdisjoint((self.name, self.identity)))


def controlled_in(everything: Everything, registry: Registry) -> list[InCluster]:
    """Without those that have been adopted, which are listed as our own."""
    ours = registry.deployed
    adopted = {each.lineage.continue_as for each in ours if not each.is_empty}
    for each in ours:
        with suppress(ClusterError):  # the project's own commands report a damaged record
            releases = read_releases(each.lineage.releases)
            adopted.update(identity_text(ObjectKey(*RELEASE, *name)) for name in releases)
    found = [each for each in everything.found if identity_text(each.key) not in adopted]
    names = Counter([*(each.key.name for each in found), *(each.name for each in ours)])
    return [
        InCluster(
            each,
            each.key.name if names[each.key.name] == 1 else identity_text(each.key),
            _git_source(each, everything),
            registry.beside_controller(identity_text(each.key)),
        )
        for each in found
    ]


def reader_of(found: InCluster, given: Selection, context: str, connections: Connections) -> Reader:
    """The rules are those of its repository's config, as for a clone. It blocks."""
    from core.projects.from_controller import declared_by

    try:
        if found.controlled.tool == "helm":
            raise SourceError(
                "Helm deploys it, and records no repository; open its chart to compare"
            )
        if given.inventory_policy or given.ref or given.values_files or given.set_values:
            raise SourceError(
                "it is built as its declaration in the cluster says; "
                "to adopt it, or to give it a ref or values, run this in a clone"
            )
        selection, config = _repository(found, given)
        tops = (each for each in config.projects if each.expand)
        top = replace(next(tops, ProjectConfig()), id=None, ref=None, context=context, contexts=())
        kube = partial(kube_contexts_of, selection)
        project = declared_by(found.controlled.body, top, selection, config, kube, connections.read)
        assert project.found
        if fault := project.unusable_because:
            raise SourceError(fault)
    except Exception as error:
        return reader_without_build(found, given, context, connections, as_failure(error))
    project = replace(project, name=found.name, found=replace(project.found, label=found.name))
    recorded = _records(found, project.inventory_namespace or "default")
    return Reader(
        selection, replace(config, projects=(project,)), project, connections, recorded=recorded
    )


def reader_without_build(
    found: InCluster, given: Selection, context: str, connections: Connections, problem: GitopsError
) -> Reader:
    """It serves what the controller tells, and its objects."""
    target, destination = dig(found.controlled.body, "spec", "destination"), Destination(context)
    if address := dig(target, "server") or dig(target, "name"):
        known = Destinations((), partial(kube_contexts_of, given), None)
        destination = known.resolve(address, destination)
    elif dig(found.controlled.body, "spec", "kubeConfig"):
        destination = Destination("? spec.kubeConfig", "spec.kubeConfig names another cluster")
    project = ProjectConfig(
        name=found.name,
        context=destination.context,
        default_namespace=found.controlled.namespace,
        found=Found(
            "config",
            found.name,
            identity=found.identity,
            no_cluster=destination.unknown,
            declared_to=context,
        ),
    )
    # No folder of this machine has a say in it.
    selection = replace(given, source=os.devnull, config=None, is_recorded=True)
    config, recorded = Config((), home=Path(os.devnull)), _records(found, "default")
    return Reader(selection, config, project, connections, recorded=recorded, problem=problem)


def _repository(found: InCluster, given: Selection) -> tuple[Selection, Config]:
    selection = Selection(
        kubeconfig=given.kubeconfig,
        read_only=given.read_only,
        trusted_hosts=given.trusted_hosts,
        signing_key=given.signing_key,
        is_recorded=True,
    )
    if found.git is None:  # a chart from a repository needs no files
        (empty := cache_folder() / "no-files").mkdir(parents=True, exist_ok=True)
        return replace(selection, source=str(empty)), Config((), home=empty)
    url, ref = found.git
    selection = replace(
        selection, source=url if is_url(url) else Path("/", url).as_uri(), source_ref=ref
    )
    return selection, read_rules_of(selection)


def _records(found: InCluster, namespace: str) -> RecordedProject:
    id_ = identity_of(found.identity, "", Snapshot(Path(), "", Revision()), "").id
    recorded = found.recorded or RecordedProject(own_inventory(id_, namespace), Lineage(), True)
    return replace(
        recorded, lineage=replace(recorded.lineage, project=found.name, controller=found.identity)
    )


def _git_source(controlled: Controlled, everything: Everything) -> tuple[str, str | None] | None:
    if controlled.tool == "argo-cd":
        for source in sources_of({"spec": controlled.body.get("spec") or {}}):
            if source.get("repoURL") and not source.get("chart"):
                ref = source.get("targetRevision") or None
                return source["repoURL"], None if ref == "HEAD" else ref
        return None
    key = source_of(controlled)
    if key is None or key.kind != "GitRepository" or key not in everything.sources:
        return None
    spec = everything.sources[key].body["spec"]
    refs = (dig(spec, "ref", name) for name in ("commit", "name", "tag", "branch"))
    return spec["url"], next(filter(None, refs), "master").removeprefix("refs/heads/").removeprefix(
        "refs/tags/"
    )
