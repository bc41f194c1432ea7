"""Checks `depends_on`: a misspelt name would silently lift the order."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from core.config.value_types import Faults
from core.config.values import ProjectConfig
from core.model.keys import FieldPath
from core.model.text import did_you_mean


def dependency_faults(projects: Sequence[ProjectConfig]) -> Faults:
    def place(index: int) -> FieldPath:
        return ("gitops", "manifest_projects", index, "depends_on")

    numbers = {project.name: n for n, project in enumerate(projects) if project.name}
    faults: Faults = []
    more_to_come = any(project.expand for project in projects)  # expansion checks the names
    for index, project in enumerate(() if more_to_come else projects):
        for n, name in enumerate(project.depends_on):
            if name not in numbers:
                hint = did_you_mean(name, numbers) or "a dependency needs a `name`"
                faults.append((f'no project is named "{name}" ({hint})', (*place(index), n)))
    try:
        TopologicalSorter({p.name: p.depends_on for p in projects if p.name}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        faults.append((f"depends_on forms a cycle: {' -> '.join(cycle)}", place(numbers[cycle[0]])))
    return faults
