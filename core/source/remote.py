"""A repository at a URL, fetched into a bare copy in the private cache."""

from __future__ import annotations

import copy
import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from core.config.urls import GitUrl
from core.config.values import Ref
from core.folders import cache_folder
from core.model.errors import SourceError
from core.model.structs import replace
from core.shared_reads import UNSHARED, SharedReads
from core.source import commits, git
from core.source.access import access_to, explained, refuse_if_unsafe
from core.source.cache import REMOTES, CacheUnusable, locked, note_use
from core.source.local import origin_of
from core.source.redirects import MOST_REDIRECTS, NO_REDIRECTS, is_redirect, redirected
from core.source.trees import BadCommit, unpacked
from core.source.trust import Trust
from core.source.values import Revision

ANSWER_DEADLINE = 30.0
FETCH_DEADLINE = 600.0
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_DISK_FAULTS = ("No space left", "Disk quota", "File too large", "Read-only file system")


class _Final(SourceError):
    """A fresh copy of the repository would meet the same fault."""


class RemoteRepository:
    def __init__(self, url: GitUrl, trusted: bool, trust: Trust | None = None) -> None:
        """Give `trust` for an address that the user did not name. It then governs redirects."""
        refuse_if_unsafe(url, trusted)
        self.url = url
        self.trusted = trusted
        self._trust = trust and replace(trust, remote_host=url.host)
        # Kept apart, so that an anonymous fetch is never served what credentials fetched.
        self._name = hashlib.sha256(f"{trusted} {url.address!a}".encode()).hexdigest()[:32]
        self._hash = "sha1"  # the copy's, which must be the remote's
        self._shared = UNSHARED

    def sharing(self, shared: SharedReads) -> RemoteRepository:
        twin = copy.copy(self)
        twin._shared = shared
        return twin

    @property
    def folder(self) -> Path:
        return cache_folder() / REMOTES / self._name

    def origin(self, commit: str | None) -> str | None:
        return origin_of(self.url, self.folder, commit)

    def resolve(self, ref: Ref | None) -> Revision:
        """What the remote says now. It fetches only to find a commit by its SHA."""
        with self._copy():
            return self._resolve(ref)

    def checkout(self, ref: Ref | None) -> tuple[Path, Revision]:
        return self._shared.read(
            ("checkout", self._name, self.url, ref), lambda: self._locked_checkout(ref)
        )

    def _locked_checkout(self, ref: Ref | None) -> tuple[Path, Revision]:
        with self._copy():
            try:
                return self._checkout(ref)
            except (_Final, BadCommit, CacheUnusable, git.GitTimedOut):
                raise
            except SourceError:  # the copy may be damaged
                self._create()
                return self._checkout(ref)

    @contextmanager
    def _copy(self) -> Iterator[None]:
        with locked(REMOTES, self._name):
            try:
                self._hash = git.run(self.folder, "rev-parse", "--show-object-format")
            except git.GitFailed:
                self._create()
            note_use(self.folder)
            yield

    def _create(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700)
        try:
            hashed = f"--object-format={self._hash}"
            git.run(self.folder, "init", "--quiet", "--bare", "--template=", hashed)
        except git.GitFailed as error:
            raise CacheUnusable(f"the Git cache cannot be written: {error}") from None

    def _checkout(self, ref: Ref | None) -> tuple[Path, Revision]:
        revision = self._resolve(ref)
        commit = revision.commit
        assert commit
        if not self._has(commit):
            self._fetch(*_EVERYTHING)
        if not self._has(commit):  # a detached HEAD, or the ref of a merge request
            self._fetch(f"+{commit}:refs/wanted/{commit}")
        return unpacked(self.folder, commit), revision

    def _has(self, commit: str) -> bool:
        """With all its history, which a fetch that was cut short does not leave."""
        with suppress(git.GitFailed):
            git.run(self.folder, "rev-list", "--quiet", "--objects", commit, "--not", "--all")
            return True
        return False

    def _resolve(self, ref: Ref | None) -> Revision:
        if ref is None or ref == Ref("HEAD"):
            listed = self._list("HEAD")
            if "HEAD" not in listed:
                raise _Final(f"{self.url.address} has no default branch; name one with --ref")
            return Revision(
                listed["HEAD"], listed.get("->HEAD", "").removeprefix("refs/heads/") or None
            )
        name = ref.name
        whole_sha = len(name) in (40, 64) and commits.SHA.fullmatch(name)
        if ref.kind != "commit" and not (whole_sha and ref.kind == "any"):
            tags, heads = [f"refs/tags/{name}^{{}}", f"refs/tags/{name}"], [f"refs/heads/{name}"]
            wanted = {"tag": tags, "branch": heads}.get(ref.kind, [*tags, *heads, name])
            listed = self._list(*wanted)
            if commit := next(filter(None, map(listed.get, wanted)), None):
                return Revision(commit, name)
        if ref.kind in ("any", "commit") and (commit := self._find(name, bool(whole_sha))):
            return Revision(commit)
        what = "branch, tag or commit" if ref.kind == "any" else ref.kind
        raise _Final(f'{self.url.address} has no {what} "{name}"')

    def _find(self, name: str, whole_sha: bool) -> str | None:
        """A commit by its SHA, or by a form such as main~2."""
        if commits.SHA.fullmatch(name):
            with suppress(git.GitFailed):
                if commit := commits.commit_of(self.folder, name):
                    return commit
        elif "~" not in name and "^" not in name:
            return None
        default = self._list("HEAD").get("->HEAD")  # and a dead remote fails within seconds
        self._fetch(*_EVERYTHING)
        if default:
            git.run(self.folder, "symbolic-ref", "HEAD", default)
        if whole_sha and not commits.commit_of(self.folder, name):
            with suppress(git.GitFailed):
                self._reach(("fetch", "--no-tags"), [f"{name}:refs/wanted/{name}"])
        return commits.commit_of(self.folder, name)

    def _list(self, *patterns: str) -> dict[str, str]:
        try:
            output = self._reach(("ls-remote", "--symref"), patterns)
        except (git.GitFailed, git.GitTimedOut) as error:
            raise _Final(explained(error, self.url, self.trusted)) from None
        listed = {}
        for line in output.splitlines():
            target, _, name = line.partition("\t")
            if target.startswith("ref: refs/"):
                listed[f"->{name}"] = target.removeprefix("ref: ")
            elif commits.SHA.fullmatch(target):
                listed[name] = target
                if (used := "sha256" if len(target) == 64 else "sha1") != self._hash:
                    self._hash = used
                    self._create()
        return listed

    def _fetch(self, *refspecs: str) -> None:
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--update-shallow")
        try:
            self._reach(("fetch", *options), refspecs)
        except (git.GitFailed, git.GitTimedOut) as error:
            failure = explained(error, self.url, self.trusted)
            if isinstance(error, git.GitTimedOut) or any(f in str(error) for f in _DISK_FAULTS):
                raise _Final(failure) from None
            raise failure from None
        note_use(self.folder, grew=True)

    def _reach(self, command: Sequence[str], refs: Sequence[str]) -> str:
        url, access = self.url, access_to(self.url, self.trusted, self.folder)
        access.settings += ["gc.autoDetach=false", "maintenance.autoDetach=false"]
        access.settings += [NO_REDIRECTS] if self._trust else []
        for _ in range(MOST_REDIRECTS + 1):
            try:
                return git.run(
                    self.folder,
                    *(*command, "--", url.address, *refs),
                    settings=access.settings,
                    environment=git.online() | access.environment,
                    deadline=FETCH_DEADLINE if command[0] == "fetch" else ANSWER_DEADLINE,
                )
            except git.GitFailed as error:
                if not (self._trust and is_redirect(error)):
                    raise
            try:
                url = redirected(url, access, self._trust, self.folder, ANSWER_DEADLINE)
            except SourceError as error:
                raise _Final(f"cannot fetch {self.url.address}: {error}") from None
        raise _Final(f"cannot fetch {self.url.address}: it redirects without end")
