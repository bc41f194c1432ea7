"""`capture`: hand edits, as edits of the project's own files."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from core.build.helm_release import ClusterView
from core.config.values import ProjectConfig
from core.diff.sides import Version
from core.edit.draft import Draft, repository_of
from core.edit.editor import Editor
from core.edit.environment import Project, selection_in
from core.edit.goals import Goal
from core.edit.hand_edits import HandEdits
from core.edit.scratch import scratch_of
from core.edit.values import EditPlan, Unplaced
from core.model.structs import replace
from core.projects.argo.destinations import KubeContexts
from core.secrets.redactor import Redactor


def plan_capture(
    version: Version,
    edits: HandEdits,
    needed: Collection[Path] = (),
    redactors: Sequence[Redactor] = (),
    kube: KubeContexts = dict,
    namespace: str | None = None,
    cluster: ClusterView | None = None,
    context: str = "",
) -> EditPlan:
    """`needed` are the files that the project's build read. It blocks."""
    repository, title = repository_of(version), f"Capture hand edits of {version.label}"
    if not edits.goals:
        return EditPlan(title, repository.folder, "", (), (), (*edits.unplaced,), (*edits.notes,))
    with scratch_of(repository, needed) as scratch:
        draft = Draft(scratch, selection_in(scratch, version.selection, version.config), kube)
        draft.redactors += redactors
        draft.unplaced += edits.unplaced
        editor = Editor(draft, Project(scratch, version, kube, namespace, cluster), context)
        goals = [goal for goal in edits.goals if _starts_from(goal, editor)]
        why = "the build does not give the same value each time"
        draft.unplaced += [
            Unplaced(edits.names[g.key], g.path, why) for g in edits.goals if g not in goals
        ]
        editor.meet(
            goals,
            lambda key: edits.names.get(key, str(key)),
            secret=[g for g in goals if g in edits.masked],
        )
        draft.notes += edits.notes
        if draft.placed and any(each.contexts for each in _entries_of(version)):
            draft.notes.append(f"the edit holds for every cluster of {version.label}")
        return draft.plan(title)


def _entries_of(version: Version) -> list[ProjectConfig]:
    """In the config, before it was spread over its clusters."""
    own = version.project
    return [p for p in version.config.projects if (p.name, p.id) == (own.name, own.id)]


def _starts_from(goal: Goal, editor: Editor) -> bool:
    """Whether the copy builds the field as the plan had it. Any Secret's edit is refused later."""
    body = editor.built.bodies.get(goal.key)
    if body is None or goal.key.kind == "Secret":
        return body is not None
    return replace(goal, new=goal.old).is_met_in(body)
