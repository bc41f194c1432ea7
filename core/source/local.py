"""The user's own repository, as it is read."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec import Struct

from core.config.urls import GitUrl, is_url, local_url, parse_url
from core.config.values import Ref
from core.model.errors import SourceError
from core.shared_reads import UNSHARED, SharedReads
from core.source import commits, git
from core.source.values import Revision


def work_tree_of(folder: Path) -> Path | None:
    """Found without running git, so that `build` of a folder works where Git is not installed."""
    for candidate in (folder, *folder.parents):
        if os.path.isfile(f"{candidate}/.git") or os.path.isfile(f"{candidate}/.git/HEAD"):
            return candidate
    return None


def is_bare(folder: Path) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")


class Status(Struct, frozen=True):
    revision: Revision
    changed: tuple[str, ...]  # edited, removed or untracked; below the root
    ignored: tuple[str, ...]


@dataclass(frozen=True)
class LocalRepository:
    folder: Path  # the top of the work tree
    shared: SharedReads = field(default=UNSHARED, compare=False, repr=False)

    def sharing(self, shared: SharedReads) -> LocalRepository:
        return LocalRepository(self.folder, shared)

    def status(self) -> Status:
        return self.shared.read(("status", self), self._status)

    def _status(self) -> Status:
        options = ("-z", "--branch", "--no-renames", "--untracked-files=all", "--ignored=matching")
        headers, changed, ignored = {}, [], []
        for record in self._git("status", "--porcelain=v2", *options).split("\0"):
            if record.startswith("# "):
                name, _, value = record[2:].partition(" ")
                headers[name] = None if value in ("(initial)", "(detached)") else value
            elif record.startswith("! "):
                ignored.append(record[2:].rstrip("/"))
            elif record:
                fields_before_path = {"1": 8, "u": 10}.get(record[0], 1)
                changed.append(record.split(" ", fields_before_path)[-1].rstrip("/"))
        revision = Revision(headers.get("branch.oid"), headers.get("branch.head"))
        return Status(revision, tuple(changed), tuple(ignored))

    def head_files(self) -> list[Path]:
        """Files of which one changes whenever HEAD comes to mean another commit."""
        with suppress(OSError):
            own = self.git_folder()
            common = own / _line_of(own / "commondir") if (own / "commondir").exists() else own
            branch = common / _line_of(own / "HEAD").removeprefix("ref: ")
            return [own / "HEAD", branch, common / "packed-refs", common / "reftable"]
        return []

    def ref_folders(self) -> list[str]:
        """Git writes a ref by renaming a file, so one of these changes whenever any ref moves."""
        if not (heads := self.head_files()):
            return []
        own, common = heads[0].parent, heads[-1].parent
        below = (parent for parent, _, _ in os.walk(common / "refs"))
        return [str(own), str(common), str(common / "reftable"), *below]

    def _may_be_sparse(self) -> bool:
        def has_patterns() -> bool:
            with suppress(OSError):
                return (self.git_folder() / "info/sparse-checkout").exists()
            return False

        return self.shared.read(("sparse", self), has_patterns)

    def left_out(self, path: str) -> list[str]:
        """Files below `path` that a sparse checkout keeps off the disk, unknown to `status`."""
        if not self._may_be_sparse():
            return []
        listed = self._git("ls-files", "-t", "-z", "--", path or ".").split("\0")
        skipped = (record[2:] for record in listed if record.startswith("S "))
        return [name for name in skipped if not os.path.lexists(self.folder / name)]

    def files_without(self, word: str, path: str) -> set[str]:
        """HEAD's files below `path` that lack the word; none, if Git cannot read them all."""
        try:
            listed = git.ask(self.folder, "grep", "-LziF", word, "HEAD", "--", path or ".")
            unread = self.lacks_files_of("HEAD")
        except git.GitFailed:
            return set()
        return set() if unread else {name[len("HEAD:") :] for name in (listed or "").split("\0")}

    def git_folder(self) -> Path:
        own = self.folder / ".git"  # a file in a linked work tree or a submodule
        if not own.exists():
            return self.folder
        return self.folder / _line_of(own).removeprefix("gitdir: ") if own.is_file() else own

    def resolve(self, ref: Ref | None) -> Revision:
        return self.shared.read(("ref", self, ref), partial(self._resolve, ref))

    def _resolve(self, ref: Ref | None) -> Revision:
        name = ref.name if ref else "HEAD"
        kind = ref.kind if ref else "any"
        candidates = {
            "branch": [f"refs/heads/{name}", f"refs/remotes/origin/{name}"],
            "tag": [f"refs/tags/{name}"],
            "commit": [name],
            "any": [name, f"refs/remotes/origin/{name}"],
        }[kind]
        for candidate in candidates:
            if commit := commits.commit_of(self.folder, candidate):
                return Revision(commit, None if commit.startswith(name.lower()) else name)
        what = "branch, tag or commit" if kind == "any" else kind
        raise SourceError(f'{self.folder} has no {what} "{name}"; fetch it first, if it is new')

    def lacks_files_of(self, commit: str) -> bool:
        """True in a partial clone that has not fetched them."""
        return self.shared.read(("lacks", self, commit), partial(self._lacks_files_of, commit))

    def _lacks_files_of(self, commit: str) -> bool:
        if not git.ask(self.folder, "config", "--get-regexp", r"\.(promisor|partialclone)$"):
            return False
        listed = self._git("rev-list", "--objects", "--missing=print", "--no-walk", commit)
        return "\n?" in listed

    def submodule_clone(self, name: str) -> LocalRepository | None:
        """Where `git submodule update` keeps that submodule's objects, if it was run."""
        with suppress(OSError, ValueError):
            folder = self.git_folder() / "modules" / name
            if ".." not in name.split("/") and not name.startswith("/") and is_bare(folder):
                return LocalRepository(folder)
        return None

    def origin_url(self) -> GitUrl | None:
        text = self.shared.read(
            ("url", self), partial(git.ask, self.folder, "config", "--get", "remote.origin.url")
        )
        if not text:
            return None
        if "://" not in text and not is_url(text):
            return local_url(self.folder / os.path.expanduser(text))
        with suppress(SourceError):  # a transport that only a remote helper speaks
            return parse_url(text)
        return None

    def origin(self, commit: str | None) -> str | None:
        return self.shared.read(
            ("origin", self, commit), lambda: origin_of(self.origin_url(), self.folder, commit)
        )

    def _git(self, *arguments: str) -> str:
        try:
            return git.run(self.folder, *arguments)
        except git.GitFailed as error:
            raise SourceError(f"Git cannot read {self.folder}: {error}") from None


def origin_of(url: GitUrl | None, repository: Path, commit: str | None) -> str | None:
    """The normalised URL, else the first commit. A clone of a work tree shares its origin."""
    seen = set()
    while url and not url.host and url not in seen and os.path.isdir(Path(url.path, ".git")):
        seen.add(url)
        url = LocalRepository(Path(url.path)).origin_url()
    if url:
        return url.normalised
    if commit is None:
        return None
    return "commit:" + git.run(repository, "rev-list", "--max-parents=0", "--first-parent", commit)


def _line_of(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
