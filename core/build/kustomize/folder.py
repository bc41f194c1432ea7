"""A kustomization's folder, and the rules for what may be read from it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from core.build import sops
from core.build.files import FileCache
from core.build.kustomize import remote_urls
from core.build.kustomize.place import Fault, Place, Report
from core.build.kustomize.schema import Schemas
from core.build.kustomize.setting import Setting
from core.build.walk import is_content_of, relative_to
from core.config.urls import parse_url
from core.model.errors import InputError, SourceError
from core.model.keys import Json
from core.model.structs import replace
from core.model.text import one_line
from core.source.trust import Trust
from core.source.web import download
from core.yamlio import Dialect, Document

MAX_DEPTH = 64
MAX_KUSTOMIZATIONS = 20_000


class Context(Struct):
    """What every part of one build shares."""

    files: FileCache
    fetch_remote: Callable[[str, str | None], Path]
    trust: Trust = field(default_factory=Trust)
    report: Report = field(default_factory=Report)
    schemas: Schemas = field(default_factory=Schemas)
    keeps_notes: bool = False  # the top kustomization has buildMetadata
    folders_entered: int = 0
    fetched: dict[tuple[str, str | None], Path] = field(default_factory=dict)
    downloaded: dict[str, bytes] = field(default_factory=dict)
    unreadable: dict[Document, str] = field(default_factory=dict)  # and why
    generated: set[str] = field(default_factory=set)  # Secret values that a chart makes up anew
    # See Edits.
    unrestricted: bool = False
    links: Path | None = None
    is_ignored: Callable[[Path], bool] | None = None
    chart_flags: Callable[[], list[str]] = list


class Folder(Struct, frozen=True):
    context: Context
    path: Path  # without symbolic links, as is `root`
    root: Path  # of the snapshot, or of a remote repository
    confined: bool
    repository: remote_urls.Repository | None = None
    parents: tuple[Path, ...] = ()
    trail: str = ""  # the way here as it was written, for origin annotations

    def shown(self, path: Path) -> str:
        links = self.context.links
        top = links if links and path.is_relative_to(links) else self.root
        relative = relative_to(top, path)
        if self.repository is None:
            return relative
        return f"{remote_urls.without_credentials(self.repository.url)}//{relative}"

    def resolve(self, entry: Setting, name: str | None = None) -> Path:
        name = entry.text if name is None else name
        try:
            path = written = Path(os.path.normpath(os.path.join(self.path, name)))
            # This folder has no link in its path, so one of its own entries needs a single look.
            if "/" in name or "\0" in name or os.path.islink(written):
                path = Path(os.path.realpath(written))
        except (OSError, ValueError):
            raise entry.fault("this is not a valid path") from None
        links = self.context.links if self.repository is None else None
        if links and not written.is_relative_to(links):
            raise entry.fault(f"{_quoted(name)} is outside the artifact")
        if self.confined and not links and not is_content_of(self.root, path):
            raise entry.fault(f"{_quoted(name)} is outside the repository")
        if written != path or not os.path.isfile(path):  # reading a file notes it
            self.context.files.touch(written)
        return path

    def read(self, entry: Setting, name: str | None = None) -> tuple[bytes, str]:
        """The content of the file that `entry` names, and its name for messages."""
        name = entry.text if name is None else name
        if remote_urls.is_web_address(name):
            return self._download(name), remote_urls.without_credentials(name)
        path = self.resolve(entry, name)
        if not os.path.exists(path):
            raise entry.fault(f"{_quoted(name)} does not exist")
        if os.path.isdir(path):
            raise entry.fault(f"{_quoted(name)} is a folder, and a file is needed here")
        if self.context.is_ignored and self.context.is_ignored(path):
            raise entry.fault(f"{_quoted(name)} is left out of the source by its ignore rules")
        if not (path.is_relative_to(self.path) or self._may_leave_for(path)):
            raise entry.fault(
                f"{_quoted(name)} is outside the kustomization's folder; "
                "only a folder with a kustomization of its own may be"
            )
        shown = self.shown(path)
        return self.context.files.read_bytes(path, shown), shown

    def _may_leave_for(self, path: Path) -> bool:
        return self.context.unrestricted and is_content_of(self.root, path)

    def documents(self, entry: Setting, dialect: Dialect = "kustomize") -> list[Setting]:
        data, shown = self.read(entry)
        documents = self.context.files.parse_file(data, shown, dialect)
        return [Setting(document.value, Place(shown, document)) for document in documents]

    def objects(self, entry: Setting, dialect: Dialect = "kustomize") -> list[Setting]:
        """Like `documents`, but what cannot be decrypted is taken as far as it is known."""
        try:
            return self.documents(entry, dialect)
        except sops.CannotDecrypt as error:
            return [self._undecrypted(document, error) for document in error.documents]

    def _undecrypted(self, document: Document, error: sops.CannotDecrypt) -> Setting:
        place = Place(error.problems[0].file or "", document)
        if sops.holds_ciphertext(document.value):
            self.context.unreadable[document] = error.reason
        if not sops.hides_identity(document.value):
            return Setting(document.value, place)
        self.context.report.objects_missing = True
        return Setting(sops.stand_in_for(place.origin()), place)

    @property
    def trust(self) -> Trust:
        """What a remote base asks for, a remote repository asks for."""
        if self.repository is None or self.repository.url.lower().startswith("file:"):
            return self.context.trust
        return replace(self.context.trust, remote_host=parse_url(self.repository.url).host)

    def inline(self, entry: Setting, dialect: Dialect = "kustomize") -> list[Setting]:
        """The documents in a string field."""
        file = entry.place.file
        try:
            documents = self.context.files.parse(entry.text.encode(), file, dialect)
        except InputError as error:
            raise InputError(
                Place(file, line=problem.line or 1, host=entry.place).problem(problem.message)
                for problem in error.problems
            ) from None
        return [Setting(found.value, Place(file, found, host=entry.place)) for found in documents]

    def is_file(self, entry: Setting) -> bool:
        """False for a folder and for a repository."""
        if remote_urls.names_a_web_file(entry.text):
            return True
        if remote_urls.may_be_a_web_file(entry.text):
            with suppress(Fault, InputError):  # a repository's address gives a page, or nothing
                if any(isinstance(found.value, dict) for found in self.objects(entry)):
                    return True
        if remote_urls.is_web_address(entry.text) and not remote_urls.parse_repository(entry.text):
            return True
        if remote_urls.parse_repository(entry.text) and not os.path.isfile(self.path / entry.text):
            return False
        return not os.path.isdir(self.resolve(entry))

    def enter(self, entry: Setting) -> Folder:
        parents = (*self.parents, self.path)
        self.context.folders_entered += 1
        if len(parents) > MAX_DEPTH:
            raise entry.fault(f"bases and components are nested more than {MAX_DEPTH} deep")
        if self.context.folders_entered > MAX_KUSTOMIZATIONS:
            raise entry.fault(f"the build takes in more than {MAX_KUSTOMIZATIONS:,} kustomizations")
        name, start = entry.text, self
        if repository := remote_urls.parse_repository(name):
            root = self._fetch(repository, entry)
            name, start = repository.path, Folder(self.context, root, root, True, repository)
        elif not name or os.path.isabs(name):
            raise entry.fault("a base or a component must be given by a relative path")
        path = start.resolve(entry, name)
        if not os.path.isdir(path):
            why = "is a file, and a folder is needed here" if os.path.exists(path) else ""
            raise entry.fault(f"{_quoted(name)} {why or 'does not exist'}")
        for parent in parents:
            if parent == path:
                raise entry.fault(f"a cycle: {start.shown(path)} is already being built")
            if parent.is_relative_to(path):
                raise entry.fault(
                    f"a cycle: {start.shown(path)} holds a kustomization that leads to it"
                )
        return replace(start, path=path, parents=parents, trail=posixpath.join(start.trail, name))

    def note(self, name: str) -> Json:
        """Where a file of this folder is, in the terms of an origin annotation."""
        if remote_urls.is_web_address(name):
            return {"path": name}
        note = {"path": posixpath.normpath(posixpath.join(self.trail, name))}
        if self.repository:
            note |= {"repo": self.repository.url, "ref": self.repository.ref or ""}
        return note

    def _download(self, url: str) -> bytes:
        self.context.files.reads_web = True
        if url not in self.context.downloaded:
            try:
                self.context.downloaded[url] = download(url, self.trust)
            except SourceError as error:
                shown = remote_urls.without_credentials(url)
                raise Fault(f"cannot download {shown}: {error}") from None
        return self.context.downloaded[url]

    def _fetch(self, repository: remote_urls.Repository, entry: Setting) -> Path:
        key = (repository.url, repository.ref)
        if self.confined and repository.url.lower().startswith("file:"):
            raise entry.fault("a file:// address leads outside the repository")
        if key not in self.context.fetched:
            try:
                self.trust.refuse_if_local(parse_url(repository.url).host)
                self.context.fetched[key] = self.context.fetch_remote(*key).resolve()
            except SourceError as error:
                raise entry.fault(f"cannot fetch this base: {error}") from None
        return self.context.fetched[key]


def _quoted(name: str) -> str:
    # Content pasted where a path belongs may be a Secret's.
    looks_like_path = len(name) < 300 and not any(sign in name for sign in "\n={:")
    return f'"{one_line(name)}"' if looks_like_path else "the path given here"
