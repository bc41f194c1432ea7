"""`capture`: hand edits in the cluster become edits of the work tree."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from core.cluster.pod_secrets import redactor_for_namespaces
from core.diff.sides import Version
from core.edit.capture import plan_capture
from core.edit.draft import repository_of
from core.edit.hand_edits import find_hand_edits
from core.model.errors import GitopsError
from core.model.keys import Json, ObjectKey
from core.operations.file_edits import FileEdits
from core.operations.project import Project
from core.operations.sync import Sync
from core.operations.workspace import Workspace
from core.plan.desired.from_dependencies import NO_DEPENDENCIES
from core.plan.desired.placing import place_objects
from core.plan.proposal import Proposal
from core.plan.values import Options
from core.session.configs import kube_contexts_of
from core.session.reader import Reader
from core.session.recipes import Resolved


class Capture(FileEdits):
    @classmethod
    async def prepare(
        cls, project: Project, only: tuple[str | ObjectKey, ...] = (), *, commit: bool = False
    ) -> Capture:
        reader = project.reader
        version = partial(Version, reader.selection, reader.config, label=reader.source.label)
        await asyncio.to_thread(repository_of, version(reader.project))
        proposal = (await Sync.prepare(project, Options(only=only, hooks=False))).proposal
        needed, inputs = list(reader.source.files_read), proposal.desired.inputs
        edits = find_hand_edits(proposal, await _last_synced(reader, proposal))
        edited = {edits.names[goal.key] for goal in edits.goals}
        lives = [
            proposal.observed.live.found(k) for k in proposal.desired.objects if str(k) in edited
        ]
        redactor = await redactor_for_namespaces(reader.client, list(filter(None, lives)))
        cluster = reader.chart_view(inputs, NO_DEPENDENCIES)
        work = partial(
            plan_capture,
            version(inputs.config),
            edits,
            needed,
            [proposal.desired.redactor, redactor],
            partial(kube_contexts_of, reader.selection),
            inputs.namespace,
            cluster,
            project.context,
        )
        return cls(await cluster.run(work), commit=commit)


def require_one_cluster_each(workspace: Workspace) -> None:
    """The clusters of one project share its files, and may have been edited in different ways."""
    for places in workspace.by_project(dict.fromkeys(workspace.projects)):
        if len(places) > 1:
            label = next(iter(places)).label
            raise GitopsError(
                f"{label} goes to several clusters; choose the edited one with --context"
            )


async def _last_synced(reader: Reader, proposal: Proposal) -> Mapping[ObjectKey, Json] | None:
    """The objects of the last sync of the whole project, if they can be built again."""
    desired, observed = proposal.desired, proposal.observed
    lineage = observed.inventory.lineage
    if lineage.content != desired.content and lineage.commit:
        with suppress(GitopsError):
            beside = reader.beside(Resolved(reader.selection, reader.config, reader.project))
            inputs = await beside.inputs(lineage.commit)
            desired = await asyncio.to_thread(
                place_objects, inputs, desired.inventory_ref, observed.cluster, observed.discovery
            )
    return desired.bodies if lineage.content == desired.content else None
