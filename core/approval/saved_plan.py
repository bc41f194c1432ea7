"""A plan in a file, with what another machine needs to make the same plan again."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from core.config.urls import hide_credentials, is_url
from core.config.values import Ref, Selection
from core.folders import write_whole
from core.model.errors import InputError, Problem, Refused, SourceError
from core.model.structs import replace
from core.plan.values import Plan
from core.source.local import LocalRepository, work_tree_of

VERSION = 1


class SavedSource(Struct, frozen=True):
    """The command line that chose the projects. Its paths are below `clone`, if there is one."""

    source: str
    clone: str | None = None  # where it was on the machine that saved the plan
    config: str | None = None
    values_files: tuple[str, ...] = ()
    has_set_values: bool = False  # they may be secret, so they must be given again
    project: str | None = None
    name: str | None = None
    namespace: str | None = None
    context: str | None = None
    inventory_policy: str | None = None
    release_name: str | None = None
    other_projects: tuple[str, ...] = ()
    expand: bool = False
    from_cluster: bool = False


class SavedProject(Struct, frozen=True):
    label: str
    plan: Plan


class SavedPlan(Struct, frozen=True):
    source: SavedSource
    projects: tuple[SavedProject, ...]


class _File(msgspec.Struct):
    version: int
    checksum: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


_AS_GIVEN = (
    "project",
    "name",
    "namespace",
    "context",
    "inventory_policy",
    "release_name",
    "other_projects",
    "expand",
    "from_cluster",
)


def save_plan(path: str, selection: Selection, plans: list[tuple[str, Plan]]) -> None:
    projects = tuple(
        SavedProject(
            label,
            replace(plan, tasks=tuple(replace(t, before=None, after=None) for t in plan.tasks)),
        )
        for label, plan in plans
    )
    content = msgspec.json.encode(SavedPlan(_source_of(selection), projects))
    text = msgspec.json.encode(_File(VERSION, _checksum(content), msgspec.Raw(content)))
    try:
        write_whole(Path(path), msgspec.json.format(text) + b"\n")
    except OSError as error:
        raise InputError([Problem(f"cannot be written: {error.strerror}", path)]) from None


def read_plan(path: str) -> SavedPlan:
    try:
        file = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=_File)
        if file.version > VERSION:
            newer = f"it has version {file.version}, from a newer gitops-tui; upgrade this one"
            raise InputError([Problem(newer, path)])
        saved = msgspec.json.decode(file.content, type=SavedPlan)
    except OSError as error:
        raise InputError([Problem(f"cannot be read: {error.strerror}", path)]) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError([Problem(f"not a plan that `plan --out` saved: {error}", path)]) from None
    if _checksum(bytes(file.content)) != file.checksum:
        raise Refused(f"{path} was edited after it was saved: its checksum differs")
    return saved


def selection_for(saved: SavedPlan, given: Selection) -> Selection:
    """`given` says where the clone and the cluster are here. No trust comes from the file."""
    source = saved.source
    if source.has_set_values and not given.set_values:
        raise InputError(
            [Problem("the plan was made with --set, which is not saved; give it again")]
        )
    is_remote = is_url(given.source) and not os.path.exists(given.source)
    root = None if is_remote or source.clone is None else _clone_here(saved, given.source)

    def here(path: str) -> str:
        return str(root / path) if root else path

    own = root is None and given.source != "."
    settings = {name: getattr(given, name) or getattr(source, name) for name in _AS_GIVEN}
    if len(saved.projects) == 1:  # not whichever context is current on this machine
        settings["context"] = settings["context"] or saved.projects[0].plan.context
    return replace(
        given,
        source=given.source if own else here(source.source),
        config=given.config or (source.config and here(source.config)),
        values_files=given.values_files or tuple(map(here, source.values_files)),
        **settings,
    )


def _checksum(content: bytes) -> str:
    return hashlib.sha256(msgspec.json.format(content, indent=-1)).hexdigest()


def _source_of(selection: Selection) -> SavedSource:
    source = Path(os.path.realpath(os.path.expanduser(selection.source)))
    clone = work_tree_of(source) if source.exists() else None

    def portable(path: str) -> str:
        real = Path(os.path.realpath(os.path.expanduser(path)))
        return str(real.relative_to(clone) if clone and real.is_relative_to(clone) else real)

    return SavedSource(
        portable(selection.source) if source.exists() else hide_credentials(selection.source),
        str(clone) if clone else None,
        selection.config and portable(selection.config),
        tuple(map(portable, selection.values_files)),
        bool(selection.set_values),
        **{name: getattr(selection, name) for name in _AS_GIVEN},
    )


def _clone_here(saved: SavedPlan, given: str) -> Path:
    """The clone that was named; else the current one, if it has the commit; else the first."""
    near, first = work_tree_of(Path(os.path.realpath(given))), Path(saved.source.clone or "")
    commit = next((p.plan.revision.commit for p in saved.projects), None)
    with suppress(SourceError):
        if near and (given != "." or LocalRepository(near).resolve(Ref(commit or "", "commit"))):
            return near
    if given == "." and first.is_dir():
        return first
    if near is None:
        raise SourceError("run it in a clone of the plan's repository, or give one as SOURCE")
    return near
