"""What must come before what, among the objects of one build."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from core.build.directives import (
    DEPENDS_ON,
)
from core.build.values import Build
from core.model.errors import Problem
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.desired.objects import DesiredObject, namespace_key, prerequisites, problem_in


def move_containers_forward(objects: dict[ObjectKey, DesiredObject]) -> None:
    """A Namespace or CRD takes the phase and wave of its first user, when that is earlier."""
    for user in list(objects.values()):
        for key in (user.crd, namespace_key(user.key.namespace)):
            container = objects.get(key) if key else None
            if container is None or container.is_hook:
                continue
            if user.steps[0].rank < container.steps[0].rank:
                objects[container.key] = replace(container, steps=user.steps[:1])


def dependency_problems(build: Build, objects: dict[ObjectKey, DesiredObject]) -> list[Problem]:
    path = ("metadata", "annotations", DEPENDS_ON)
    dependants = {key: each for key, each in objects.items() if each.directives.depends_on}
    problems = []
    for each in dependants.values():
        for target in each.directives.depends_on:
            if target not in objects:
                fault = "is not in this build"
            elif objects[target].steps[0].rank > each.steps[0].rank:
                fault = f"comes later, in {objects[target].steps[0]}: a dependency cycle"
            else:
                continue
            message = f"it depends on {target}, which {fault}"
            problems.append(problem_in(build, each.manifest, path, message))
    graph = (
        {key: prerequisites(each, objects) for key, each in objects.items()} if dependants else {}
    )
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        culprit = next(objects[key] for key in cycle if key in dependants)
        message = f"dependency cycle: {' -> '.join(map(str, cycle))}"
        problems.append(problem_in(build, culprit.manifest, path, message))
    return problems
