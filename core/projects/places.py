"""Where a project's files are, and which hosts may be sent the user's credentials."""

from __future__ import annotations

import os
import posixpath
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from core.build.walk import is_content_of
from core.config.urls import GitUrl, is_url, local_url, parse_url
from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import NoSuchFolder, SourceError
from core.model.structs import replace
from core.shared_reads import SharedReads
from core.source.checkout import Checkout, Repository
from core.source.local import LocalRepository, is_bare, work_tree_of
from core.source.remote import RemoteRepository
from core.source.trust import Trust, is_named
from core.source.values import Snapshot

_A_STRANGER = "unknown.invalid"  # where the files of a pull request came from


class Place(Struct, frozen=True):
    repository: Repository | None  # None outside Git
    path: str = ""  # below the top of the repository
    folder: Path | None = None  # None when it has no files on this disk

    @property
    def repository_key(self) -> object:
        """The same for every place in one repository."""
        return getattr(self.repository, "url", self.repository)

    def sharing(self, shared: SharedReads) -> Place:
        return replace(self, repository=self.repository and self.repository.sharing(shared))

    def at(self, ref: Ref | None, with_origin: bool = True) -> Snapshot:
        """The commit's files."""
        return self.snapshot_of(self.checkout(ref), with_origin)

    def checkout(self, ref: Ref | None) -> Checkout:
        if self.repository is None:
            raise SourceError(f"{self.folder} is not in a Git repository, so it has no revisions")
        return Checkout(self.repository, ref)

    def snapshot_of(self, checkout: Checkout, with_origin: bool = True) -> Snapshot:
        root, revision = checkout.root, checkout.revision
        folder = root / self.path
        if not os.path.isdir(folder) or not folder.resolve().is_relative_to(root):
            raise NoSuchFolder(f"{revision} has no folder {self.path}")
        origin = checkout.repository.origin(revision.commit) if with_origin else None
        return Snapshot(root, self.path, revision, origin, confined=True)


def folder_place(folder: Path) -> Place:
    folder = Path(os.path.realpath(folder))
    if is_bare(folder):
        return Place(RemoteRepository(local_url(folder), trusted=True))
    top = work_tree_of(folder)
    if top is None:
        return Place(None, "", folder)
    return Place(LocalRepository(top), "/".join(folder.relative_to(top).parts), folder)


def source_place(selection: Selection, home: Path | None) -> Place:
    if home is not None:
        place = folder_place(home)
        return place if place.folder else replace(place, path=selection.folder)
    url = parse_url(selection.source)
    if not (selection.is_recorded and url.host):
        return Place(RemoteRepository(url, trusted=True), selection.folder)
    # Whoever may write a record chose this host.
    trust = Trust(selection.trusted_hosts, remote_host="the cluster")
    trust.refuse_if_local(url.host)
    trusted = is_named(url.host, selection.trusted_hosts)
    return Place(RemoteRepository(url, trusted, trust), selection.folder)


def names_a_path(id_: str) -> bool:
    return id_ in (".", "..") or id_.startswith(("/", "./", "../", "~"))


class Locator:
    """Resolves ids and remote bases against the repository that holds the config."""

    def __init__(self, selection: Selection, config: Config) -> None:
        self._selection = selection
        self._config = config
        self._places: dict[str | None, Place] = {}  # all that one project declares share its id

    @cached_property
    def _source(self) -> Place:
        home = self._config.home
        if home is None and not is_url(self._selection.source):
            home = Path(self._selection.source)
        return source_place(self._selection, home)

    @cached_property
    def _source_url(self) -> GitUrl | None:
        return url_of(self._source)

    @cached_property
    def _trusted_source_url(self) -> GitUrl | None:
        repository = self._source.repository
        is_anonymous = isinstance(repository, RemoteRepository) and not repository.trusted
        return None if is_anonymous else self._source_url

    def place_of(self, project: ProjectConfig) -> Place:
        if project.id not in self._places:
            self._places[project.id] = self._place_of_id(project.id)
        place, declared_source = self._places[project.id], project.declared_source
        if declared_source is None:
            return place
        if not declared_source.home.own:
            return Place(
                self.base_repository(declared_source.home.url or "", place), declared_source.path
            )
        local = place.repository.folder if place.folder and place.repository else place.folder
        return Place(place.repository, declared_source.path, local and local / declared_source.path)

    def is_of_source(self, place: Place) -> bool:
        return place.repository == self._source.repository

    def _place_of_id(self, id_: str | None) -> Place:
        if id_ is None:
            return self._source
        if names_a_path(id_) or id_ in self._config.folder_ids:
            return self._path_place(id_)
        url = parse_url(id_) if is_url(id_) else self._beside_source(id_)
        if self._config.named_by_user:
            return Place(RemoteRepository(url, trusted=True))
        trust = self.trust_of(self._source)
        trust.refuse_if_local(url.host)
        self._refuse_if_outside(None if url.host else Path(url.path))
        return Place(RemoteRepository(url, self._trusts(url), trust))

    def base_repository(self, text: str, project: Place) -> RemoteRepository:
        url = parse_url(text)
        if not url.host and not self._config.named_by_user and not self._source_is_local():
            own = url_of(project)
            if own is None or own.normalised != url.normalised:
                raise SourceError(f"a remote repository may not make us read {url.path}")
        if not self._config.named_by_user:
            self._refuse_if_outside(None if url.host else Path(url.path))
        return self.referred_to(url, project.repository)

    def referred_to(self, url: GitUrl, repository: Repository | None) -> RemoteRepository:
        """A remote base or a submodule of that repository."""
        own, trust = url_of(Place(repository)), self.trust_of(Place(repository))
        trust.refuse_if_local(url.host)
        if isinstance(repository, RemoteRepository):
            trusted = repository.trusted and url.host == repository.url.host
        else:
            trusted = not url.host or (own is not None and url.host == own.host)
        if own and url.server == own.server and not url.credentials:
            url = replace(url, credentials=own.credentials)
        return RemoteRepository(url, trusted or bool(url.host and self._trusts(url)), trust)

    def trust_of(self, project: Place) -> Trust:
        repository = project.repository

        def homes() -> list[GitUrl]:
            is_anonymous = isinstance(repository, RemoteRepository) and not repository.trusted
            found = (self._trusted_source_url, None if is_anonymous else url_of(project))
            return [url for url in found if url]

        remote_host = repository.url.host if isinstance(repository, RemoteRepository) else ""
        return Trust(
            self._selection.trusted_hosts,
            cache(homes),
            remote_host=remote_host or _A_STRANGER * self._selection.confined,
            config_is_users=self._config.named_by_user,
        )

    def _trusts(self, url: GitUrl) -> bool:
        if not url.host:
            return self._source_is_local()
        if url.host in (host.lower() for host in self._selection.trusted_hosts):
            return True
        own = self._trusted_source_url
        # Plain HTTP would give away credentials that the source itself sends encrypted.
        return (
            own is not None and own.host == url.host and url.scheme in ("https", "ssh", own.scheme)
        )

    def _source_is_local(self) -> bool:
        repository = self._source.repository
        return not isinstance(repository, RemoteRepository) or not repository.url.host

    def _path_place(self, id_: str) -> Place:
        source = self._source
        if source.folder is None and not id_.startswith(("/", "~")):
            path = posixpath.normpath(posixpath.join(source.path, id_))
            if path.split("/")[0] == "..":
                raise SourceError(f"project {id_}: its folder is outside the repository")
            return replace(source, path="" if path == "." else path)
        if not self._config.named_by_user and not self._source_is_local():
            raise SourceError(f"a remote repository may not make us read {id_} on this machine")
        folder = (source.folder or Path()) / os.path.expanduser(id_)
        if not self._config.named_by_user:
            self._refuse_if_outside(folder)
        return folder_place(folder)

    def _refuse_if_outside(self, path: Path | None) -> None:
        own = self._source.repository
        if not (path and own and self._selection.confined):
            return
        real, origin = Path(os.path.realpath(path)), self._source_url
        is_origin = origin is not None and origin.normalised == local_url(real).normalised
        if not (is_origin or is_content_of(own.folder, real)):
            raise SourceError(
                f"{path} is outside the repository, where `diff` reads nothing; "
                "pass --allow-exec if you trust this branch"
            )

    def _beside_source(self, id_: str) -> GitUrl:
        own = self._source_url
        if own is None or not own.host:
            raise SourceError(
                f"project {id_}: there is no such folder, and the config's repository has no "
                "origin on a Git host to look for it on; write id as a Git URL or a path"
            )
        url = parse_url(f"{own.server}{id_.removesuffix('.git')}.git")
        return replace(url, credentials=own.credentials)


def url_of(place: Place) -> GitUrl | None:
    if isinstance(place.repository, LocalRepository):
        return place.repository.origin_url()
    return place.repository.url if place.repository else None
