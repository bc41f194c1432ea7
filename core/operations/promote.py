"""`promote`: one environment's images and chart versions go into another's files."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from core.config.values import Selection
from core.diff.sides import Version
from core.edit.promote import plan_promotion
from core.operations.file_edits import FileEdits
from core.operations.project import Project
from core.session.configs import kube_contexts_of, read_config


class Promote(FileEdits):
    @classmethod
    async def prepare(
        cls,
        selection: Selection,
        source: str | Version,
        target: str,
        fields: Sequence[str] = (),
        *,
        commit: bool = False,
    ) -> Promote:
        """Each of the two is a path, or the name of a project of the selection."""
        kube = partial(kube_contexts_of, selection)
        arguments = (selection, source, target, fields, read_config, kube)
        return cls(await asyncio.to_thread(plan_promotion, *arguments), commit=commit)

    @classmethod
    async def prepare_from(
        cls, project: Project, target: str, fields: Sequence[str] = ()
    ) -> Promote:
        """A flag for this project alone, such as -f or --ref, does not hold for the other."""
        reader, own = project.reader, project.reader.selection
        selection = Selection(
            source=own.source,
            config=own.config,
            expand=own.expand,
            kubeconfig=own.kubeconfig,
            trusted_hosts=own.trusted_hosts,
            allow_exec=own.allow_exec,
        )
        source = Version(own, reader.config, reader.source.project, project.label)
        return await cls.prepare(selection, source, target, fields)
