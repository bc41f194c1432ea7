"""Follows a Git server's redirects one by one, so that each is under the Trust rules."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import urljoin

from core.config.urls import GitUrl, parse_url
from core.model.errors import SourceError
from core.source import git
from core.source.access import Access
from core.source.trust import Trust

NO_REDIRECTS = "http.followRedirects=false"
MOST_REDIRECTS = 5
_FIRST_REQUEST = "/info/refs?service=git-upload-pack"
_REDIRECTED = re.compile(r"returned error: 30[12378]\b")
_LOCATION = re.compile(r"^\S+ +\S+ +<= Recv header: location: *(\S+)", re.IGNORECASE | re.MULTILINE)
# git names no target in its error, but its trace has the answer's headers.
_TRACE = {"GIT_TRACE_CURL": "1", "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_BARE": None}


def is_redirect(error: git.GitFailed) -> bool:
    return _REDIRECTED.search(str(error)) is not None


def redirected(url: GitUrl, access: Access, trust: Trust, folder: Path, deadline: float) -> GitUrl:
    """Where the server sends git. Raises SourceError if that address may not be contacted."""
    command, environment = ("ls-remote", "--", url.address), git.online() | access.environment
    with git.started(folder, command, access.settings, environment | _TRACE, deadline) as process:
        _, trace = process.communicate()  # it may hold a token, so it is never shown
    locations = _LOCATION.findall(os.fsdecode(trace))
    target = urljoin(url.address.rstrip("/") + _FIRST_REQUEST, locations[-1]) if locations else ""
    if not (target.startswith(("https://", "http://")) and target.endswith(_FIRST_REQUEST)):
        raise SourceError("it redirects to a page that is no Git repository, such as a login")
    moved = parse_url(target.removesuffix(_FIRST_REQUEST))
    try:
        trust.refuse_if_local(moved.host)
    except SourceError as error:
        raise SourceError(f"it redirects, and {error}") from None
    return moved
