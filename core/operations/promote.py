"""`promote`: one environment's images and chart versions go into another's files."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from core.config.values import Selection
from core.edit.promote import plan_promotion
from core.operations.file_edits import FileEdits
from core.session.configs import kube_contexts_of, read_config


class Promote(FileEdits):
    @classmethod
    async def prepare(
        cls,
        selection: Selection,
        source: str,
        target: str,
        fields: Sequence[str] = (),
        *,
        commit: bool = False,
    ) -> Promote:
        """Each of the two is a path, or the name of a project of the selection."""
        kube = partial(kube_contexts_of, selection)
        arguments = (selection, source, target, fields, read_config, kube)
        return cls(await asyncio.to_thread(plan_promotion, *arguments), commit=commit)
