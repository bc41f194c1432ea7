"""The files that a declaration names."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable
from core.build.walk import inside
from core.model.structs import replace
from core.model.text import one_line
from core.projects.values import DeclaredSource, Location
from core.source.values import Revision, Snapshot


def path_in_repository(text: str, start: str = "") -> str:
    """Normalised; "" for the top. A leading "/" starts from the top."""
    path = posixpath.normpath(posixpath.join(start, text).lstrip("/") or ".")
    if path.split("/")[0] == ".." or not path.isprintable():
        raise Unusable(f'the path "{one_line(text, 200)}" leads out of the repository')
    return "" if path == "." else path


def snapshot_at(
    request: BuildRequest, declared_source: DeclaredSource, location: Location, path: str
) -> Snapshot:
    if location == declared_source.home or location.url is None:
        return replace(request.snapshot, path=path)
    root = request.fetch_remote(location.url, location.ref)
    return Snapshot(root, path, Revision(), confined=True)


def file_in(request: BuildRequest, snapshot: Snapshot, path: str) -> Path:
    """It need not exist."""
    file = snapshot.root / path
    request.files.touch(file)
    if snapshot.confined and not inside(snapshot, file):
        raise Unusable(f"{path} is a symbolic link that leads out of the repository")
    return file


def folder_in(request: BuildRequest, snapshot: Snapshot) -> Path:
    folder = file_in(request, snapshot, snapshot.path) if snapshot.path else snapshot.root
    if not os.path.isdir(folder):
        raise Unusable(f'there is no folder "{snapshot.path}"')
    request.files.touch_folder(folder)
    return folder
