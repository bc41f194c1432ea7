"""What found projects are called, and which of them wait for which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from core.model.keys import ObjectKey
from core.model.structs import replace
from core.projects.tree import Node, Tree


def give_labels(trees: list[Tree]) -> None:
    """A name is enough, unless two share it. Then their kind, namespace or top is added."""
    tops = {tree.root.found.label for tree in trees}
    for tree in trees:
        nodes = list(tree.root.below())
        for form in ("{0}/{2}", "{0}/{1}/{2}"):
            counts = Counter(node.found.label for node in nodes)
            for node in nodes:
                label = node.found.label
                if node.declaration and (counts[label] > 1 or label in tops):
                    _, kind, namespace, name = node.declaration.key
                    _relabel(node, form.format(kind.lower(), namespace, name))
    counts = Counter(label for t in trees for label in {n.found.label for n in t.root.below()})
    taken: Counter[str] = Counter()
    for tree in trees:
        for node in tree.root.below():
            if counts[node.found.label] > 1:
                _relabel(node, f"{tree.root.found.label}/{node.found.label}")
            taken[label := node.found.label] += 1
            if taken[label] > 1:
                _relabel(node, f"{label}/{taken[label]}")


def _relabel(node: Node, label: str) -> None:
    node.found = replace(node.found, label=label)


def hinder(node: Node, obstacle: str) -> None:
    node.found = replace(node.found, obstacles=(*node.found.obstacles, obstacle))


def link(tree: Tree, *, with_root: bool) -> None:
    """Fills in `depends_on`."""
    graph = {node: dict.fromkeys(_needs(tree, node)) for node in tree.root.below()}
    for node in graph:
        _check_health_checks(node)
    while True:
        try:
            TopologicalSorter(graph).prepare()
            break
        except CycleError as error:
            cycle: list[Node] = error.args[1][::-1]
            for node in cycle[1:]:
                hinder(node, f"dependency cycle: {' -> '.join(n.found.label for n in cycle)}")
                graph[node] = {}
    for node, needed in graph.items():
        labels = [each.found.label for each in needed if with_root or each is not tree.root]
        inherited = tree.root.project.depends_on if node.parent is tree.root else ()
        node.project = replace(node.project, depends_on=(*labels, *inherited))


def _needs(tree: Tree, node: Node) -> Iterator[Node]:
    parent, item = node.parent, node.declaration
    assert parent and item
    if parent.built.keys or parent.parent:
        yield parent
    for key in item.needs:
        if (needed := tree.declared.get((parent.project.context, key))) is None:
            hinder(node, f"it depends on {key}, which is not in Git")
            continue
        yield needed
        if needed not in node.lineage():
            yield from _awaited_by(needed)
    if item.key.group == "argoproj.io":
        waves = parent.children_by_wave
        if earlier := [wave for wave in waves if wave < node.wave]:
            yield from waves[max(earlier)]


def _awaited_by(node: Node) -> Iterator[Node]:
    assert node.declaration
    for child in node.children:
        assert child.declaration
        checked = {key[1:] for key in node.declaration.awaits}
        if node.declaration.awaits_all or child.declaration.key[1:] in checked:
            yield child
            yield from _awaited_by(child)


def _check_health_checks(node: Node) -> None:
    """A sync waits for every object that it applies, and for no other."""
    assert node.declaration
    family = node.family() if node.declaration.awaits else []
    if not all(each.is_complete for each in family):
        return
    known: set[ObjectKey] = {key for each in family for key in each.built.keys}
    known |= {each.declaration.key for each in family if each.declaration}
    names = {(key.kind, key.name) for key in known}
    for key in node.declaration.awaits:
        if (key.kind, key.name) not in names:
            hinder(node, f"a health check of {key}, which it does not deploy, is not supported")
