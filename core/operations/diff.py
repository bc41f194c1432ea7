"""`diff`, and what there is to compare with."""

from __future__ import annotations

import asyncio
import os
from typing import TYPE_CHECKING

from msgspec import Struct

from core.build.walk import kustomization_in
from core.config.values import Selection
from core.diff.against import diff_against
from core.diff.base import diff_with_base
from core.diff.selection import narrowed
from core.diff.values import Diff
from core.model.structs import replace
from core.projects.places import Locator, source_place
from core.session.configs import read_config
from core.source.commits import branches

if TYPE_CHECKING:  # it brings in the cluster's client, which `diff` has no use for
    from core.operations.project import Project

_MOST_BRANCHES = 200
_TRUNKS = ("origin/main", "origin/master", "main", "master")


class Diffs(Struct, frozen=True):
    selection: Selection
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    async def with_base(self, base: str) -> Diff:
        diff = await asyncio.to_thread(diff_with_base, self.selection, base, read_config)
        return narrowed(diff, self.only, self.exclude)

    async def against(self, project: str | None, folder: str) -> Diff:
        chosen = replace(self.selection, project=project)
        diff = await asyncio.to_thread(diff_against, chosen, folder, read_config)
        return narrowed(diff, self.only, self.exclude)

    async def branches(self) -> list[str]:
        """The likeliest bases first."""

        def listed() -> list[str]:
            place = source_place(self.selection, read_config(self.selection, expands=False).home)
            return branches(place.repository.folder, _MOST_BRANCHES) if place.repository else []

        return sorted(await asyncio.to_thread(listed), key=lambda name: name not in _TRUNKS)

    async def folders_beside(self, project: Project) -> list[str]:
        """Those that are built the way the project's own is."""

        def listed() -> list[str]:
            place = Locator(self.selection, project.reader.config).place_of(project.reader.project)
            if (own := place.folder) is None or (place.repository and not place.path):
                return []
            return sorted(
                os.path.relpath(folder)
                for folder in own.parent.glob("[!.]*")
                if folder != own and folder.is_dir()
                if bool(kustomization_in(folder)) == bool(kustomization_in(own))
            )

        return await asyncio.to_thread(listed)
