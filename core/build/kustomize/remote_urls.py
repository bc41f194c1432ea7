"""The forms in which a kustomization names a Git repository or a file on the web."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple
from urllib.parse import parse_qs

from core.build.kustomize.place import Fault

_HOST = re.compile(
    r"(?P<file>file://)|(?:https?|ssh)://[^/]+/|[a-z][a-z0-9-]*@[^/:]+[:/]|(?P<bare>github\.com[:/])",
    re.IGNORECASE,
)
_GITHUB = re.compile(r"(?:(https?|ssh)://)?([^/@]+@)?github\.com[:/]", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:ya?ml|json)$", re.IGNORECASE)
_GIT_SIGNS = re.compile(r"//|\.git(?:$|[/?])|/_git/|[?&](?:ref|version)=|^[^/]*@")


class Repository(NamedTuple):
    url: str
    ref: str | None
    path: str


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def names_a_web_file(text: str) -> bool:
    return is_web_address(text) and _FILE_NAME.search(text.partition("?")[0]) is not None


def may_be_a_web_file(text: str) -> bool:
    """True unless something in the address says Git."""
    return is_web_address(text) and not _GIT_SIGNS.search(text.partition("://")[2])


def without_credentials(text: str) -> str:
    return re.sub(r"(?i)(https?://)[^/]*@", r"\1", text).partition("?")[0]


def parse_repository(text: str) -> Repository | None:
    address, _, query = text.partition("?")
    address = re.sub(r"(?i)^git::", "", address)
    found = _HOST.match(address)
    if found is None:
        return None
    host, rest = found[0], address[found.end() :]
    if github := _GITHUB.fullmatch(host):
        scheme, user = (github[1] or "").lower(), github[2] or ""
        over_ssh = scheme == "ssh" or (user and not scheme)
        host = f"{user}github.com:" if over_ssh else f"https://{user}github.com/"
    repository, path = _split(rest, whole=bool(found["file"]))
    if not repository:
        return None
    if posixpath.normpath(path.lstrip("/") or ".").split("/")[0] == "..":
        raise Fault("the path in this address leads out of its repository")
    options = parse_qs(query)
    ref = next(iter(options.get("ref") or options.get("version") or ()), None)
    return Repository(host + repository, ref, path.strip("/"))


def _split(rest: str, *, whole: bool) -> tuple[str, str]:
    if found := re.match(r"(.*?_git/[^/]*)(.*)", rest):  # Azure DevOps
        return found[1], found[2]
    if "//" in rest:
        repository, _, path = rest.partition("//")
        return repository, path
    if found := re.match(r"(.*?\.git)(/.*|$)", rest):
        return found[1], found[2]
    parts = rest.split("/")
    if whole:
        return rest, ""
    return ("/".join(parts[:2]), "/".join(parts[2:])) if len(parts) >= 2 else ("", "")
