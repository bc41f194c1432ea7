"""A file that a sparse checkout keeps off the disk would look removed, and be pruned."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path

from core.build.builders.registry import is_program
from core.build.walk import is_kustomization
from core.config.globs import Glob
from core.model.errors import SourceError
from core.model.text import some_of
from core.projects.places import Place
from core.source.local import LocalRepository


def refuse_sparse_checkout(place: Place, patterns: tuple[str, ...]) -> None:
    """If it leaves out a file that the patterns match, and that may have a part in a build."""
    repository, top = place.repository, place.path
    if not isinstance(repository, LocalRepository):
        return
    names = [name.removeprefix(f"{top}/") for name in repository.left_out(top)]
    globs = [Glob(pattern) for pattern in patterns] if names else []
    visible = (name for name in names if "/." not in f"/{os.path.dirname(name)}")
    absent = [name for name in visible if any(glob.matches(name) for glob in globs)]
    unrelated = repository.files_without("apiVersion", top) if absent else set()
    charts = {Path(name).parent for name in names if Path(name).name == "Chart.yaml"}

    def matters(name: str) -> bool:
        path, folder = Path(name), repository.folder / top
        return (
            posixpath.join(top, name) not in unrelated
            or is_program(name)
            or is_kustomization(path.name)
            or any(up in charts or (folder / up / "Chart.yaml").exists() for up in path.parents)
        )

    if absent := list(filter(matters, absent)):
        raise SourceError(
            f"a sparse checkout leaves out {some_of(absent)}, whose objects would be pruned; "
            "check them out, or read the commit with --ref HEAD"
        )
