"""Finds the files that a project's globs match."""

from __future__ import annotations

import os
import re
from collections import deque
from pathlib import Path

from msgspec import Struct, field

from core.build.files import FileCache
from core.config.globs import Glob, GlobPosition
from core.model.errors import InputError, Problem
from core.source.values import Snapshot

MAX_ENTRIES = 500_000
SUBMODULE_MESSAGE = (
    "a Git submodule that is not checked out; run `git submodule update --init`, "
    "or read the commit with --ref HEAD, or leave it out of `paths`"
)
_OUTSIDE = "a symbolic link that leads out of the repository"


class Matches(Struct):
    files: dict[Path, frozenset[int]] = field(default_factory=dict)  # and which globs match each
    kustomizations: set[Path] = field(default_factory=set)  # folders on the way to them
    charts: set[Path] = field(default_factory=set)
    passed: list[Path] = field(default_factory=list)  # other files on the way, matched or not
    problems: list[Problem] = field(default_factory=list)


def shown(snapshot: Snapshot, path: Path) -> str:
    return relative_to(snapshot.root, path)


def relative_to(top: Path, path: Path) -> str:
    text, root = str(path), f"{top}/"
    return text[len(root) :] if text.startswith(root) else os.path.relpath(text, root)


def inside(snapshot: Snapshot, path: Path) -> bool:
    return is_content_of(snapshot.root, Path(os.path.realpath(path)))


def is_content_of(root: Path, real: Path) -> bool:
    """Git's own folder is not: a CI system keeps its token there."""
    return real.is_relative_to(root) and ".git" not in map(str.lower, real.parts[len(root.parts) :])


def is_kustomization(name: str) -> bool:
    """In any letter case, or the patches beside a Kustomization.yaml would pass for manifests."""
    return name == "Kustomization" or name.lower() in ("kustomization.yaml", "kustomization.yml")


def kustomization_in(folder: Path) -> Path | None:
    try:
        names = sorted(filter(is_kustomization, os.listdir(folder)), reverse=True)
    except (OSError, ValueError):
        return None
    return folder / names[0] if names else None


def missing_submodules(snapshot: Snapshot) -> set[Path]:
    try:
        listing = os.fsdecode((snapshot.root / ".gitmodules").read_bytes())
    except OSError:
        return set()
    names = re.findall(r'^\s*path\s*=\s*"?(.+?)"?\s*$', listing, re.MULTILINE)
    folders = [snapshot.root / name for name in names]
    return {f for f in folders if os.access(f, os.R_OK) and f.is_dir() and not os.listdir(f)}


def find_matches(snapshot: Snapshot, globs: list[Glob], files: FileCache) -> Matches:
    """Folders whose name begins with a dot are not entered, as with the GitLab agent."""
    found = Matches()
    submodules = missing_submodules(snapshot)
    visited: set[tuple[str, tuple[GlobPosition, ...]]] = set()
    real_files: dict[str, Path] = {}
    pending = deque([(snapshot.folder, tuple(glob.start for glob in globs))])
    budget = MAX_ENTRIES
    while pending:
        folder, positions = pending.popleft()
        real = os.path.realpath(folder)
        if (real, positions) in visited:
            continue
        visited.add((real, positions))
        entries = _entries(snapshot, folder, files, found.problems)
        if (budget := budget - len(entries)) < 0:
            message = f"more than {MAX_ENTRIES:,} files lie below this folder; name a smaller one"
            raise InputError([Problem(message, str(snapshot.folder))])
        # Git stores no empty folder, so in a commit each one is a submodule.
        if folder in submodules or (snapshot.is_commit and not entries and folder != snapshot.root):
            found.problems.append(Problem(SUBMODULE_MESSAGE, shown(snapshot, folder)))
        for entry in entries:
            name, path, link = entry.name, folder / entry.name, entry.is_symlink()
            if os.path.isdir(path) if link else entry.is_dir():
                below = tuple(
                    glob.enter(at, name) for glob, at in zip(globs, positions, strict=True)
                )
                if name.startswith(".") or not any(below):
                    continue
                if link and snapshot.confined and not inside(snapshot, path):
                    found.problems.append(Problem(_OUTSIDE, shown(snapshot, path)))
                else:  # links last, so that a folder is known by its own name
                    (pending.append if link else pending.appendleft)((path, below))
                continue
            if link and not os.path.exists(path):
                files.touch(path)  # it may lead to a folder of a submodule that is not fetched yet
            if is_kustomization(name):
                found.kustomizations.add(folder)
            elif name == "Chart.yaml":
                found.charts.add(folder)
            elif not name.startswith("."):
                found.passed.append(path)
            # The name without an extension counts wherever the usual one would.
            asked = (name, "kustomization.yaml") if is_kustomization(name) else (name,)
            by = {i for i, g in enumerate(globs) for n in asked if g.accepts(positions[i], n)}
            if not by or (link and name.startswith(".#")):  # the lock of an Emacs buffer
                continue
            if link and snapshot.confined and not inside(snapshot, path):
                found.problems.append(Problem(_OUTSIDE, shown(snapshot, path)))
                continue
            path = real_files.setdefault(os.path.realpath(path) if link else f"{real}/{name}", path)
            found.files[path] = found.files.get(path, frozenset()) | by
    found.files = dict(sorted(found.files.items(), key=lambda item: item[0].parts))
    return found


def watch_tree(snapshot: Snapshot, top: Path, files: FileCache, check_links: bool = True) -> None:
    """Marks all below `top` as read, for a build that another program makes."""
    files.whole_trees.add(top)
    visited = set()
    for parent, folders, names in os.walk(top, followlinks=check_links):
        real = os.path.realpath(parent)
        folders[:] = [] if real in visited else [name for name in folders if name != ".git"]
        visited.add(real)
        for path in (Path(parent, name) for name in (*folders, *names)):
            files.touch(path)
            if check_links and snapshot.confined and not inside(snapshot, path):
                raise InputError([Problem(_OUTSIDE, shown(snapshot, path))])


def _entries(
    snapshot: Snapshot, folder: Path, files: FileCache, problems: list[Problem]
) -> list[os.DirEntry[str]]:
    files.touch_folder(folder)
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        problems.append(Problem(f"cannot be read: {error.strerror}", shown(snapshot, folder)))
        return []
