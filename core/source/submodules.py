"""The submodules of a commit: where each one lies, and which commit of which repository it is."""

from __future__ import annotations

import posixpath
from pathlib import Path

from msgspec import Struct

from core.config.urls import GitUrl, local_url, parse_url
from core.model.errors import SourceError
from core.model.structs import Hidden, RedactedRepr, replace
from core.source import git


class Submodule(RedactedRepr, Struct, frozen=True):
    name: str
    path: str
    commit: str
    url: Hidden[str]  # as written, so it may hold a password

    def address(self, parent: GitUrl | None, parent_folder: Path) -> GitUrl:
        """A relative one starts from the parent's address, or from its folder if it has none."""
        if self.url.startswith("/"):
            return local_url(self.url)
        if not self.url.startswith(("./", "../")):
            return parse_url(self.url)
        if parent is None or not parent.host:
            return local_url(Path(parent.path if parent else parent_folder, self.url))
        path = posixpath.normpath(f"{parent.path.lstrip('/')}/{self.url}")
        if path.split("/")[0] in (".", ".."):
            raise SourceError(f"its relative address leads above {parent.server}")
        start = parent.address.removesuffix(parent.path.lstrip("/"))
        return replace(parse_url(start + path), credentials=parent.credentials)


def submodules_of(repository: Path, commit: str) -> list[Submodule]:
    """Those that .gitmodules declares and the commit pins."""
    options = ("--blob", f"{commit}:.gitmodules", "--no-includes", "-z", "--get-regexp")
    try:
        listing = git.ask(repository, "config", *options, r"^submodule\..*\.(path|url)$") or ""
    except git.GitFailed:  # a build that reaches one of them says that it is not there
        return []
    declared: dict[str, dict[str, str]] = {}
    for record in filter(None, listing.split("\0")):
        key, _, value = record.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        declared.setdefault(name, {})[setting] = value
    by_path = {
        posixpath.normpath(each["path"]): (name, each["url"])
        for name, each in declared.items()
        if each.get("path") and each.get("url") and "\0" not in each["url"]
    }
    paths = [path for path in by_path if not path.startswith(("/", "../")) and path != ".."]
    found = []
    for record in git.run(repository, "ls-tree", "-z", commit, "--", *paths).split("\0"):
        details, _, path = record.partition("\t")
        if details.startswith("160000 ") and path in by_path:
            name, url = by_path[path]
            found.append(Submodule(name, path, details.split()[2], url))
    return found
