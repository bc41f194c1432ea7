"""Asks a shallow clone's origin what the clone cannot tell."""

from __future__ import annotations

from contextlib import suppress

from core.config.values import Ref
from core.model.errors import SourceError
from core.source import commits, git
from core.source.local import LocalRepository
from core.source.remote import ANSWER_DEADLINE, RemoteRepository


def descends_by_origin(clone: LocalRepository, commit: str, ancestor: str) -> bool | None:
    """None when the origin does not answer either."""
    if (url := clone.origin_url()) is None or not commits.SHA.fullmatch(ancestor):
        return None
    # The tip of the default branch is not stale, and to learn that fetches nothing. The clone
    # asks, since a CI system may keep its login in the clone's own settings.
    with suppress(SourceError):
        asked = ("ls-remote", "origin", "HEAD")
        tip = git.run(clone.folder, *asked, environment=git.online(), deadline=ANSWER_DEADLINE)
        if tip.split()[:1] == [commit]:
            return True
    with suppress(SourceError):
        origin = RemoteRepository(url, trusted=True)
        for wanted in (commit, ancestor):
            origin.resolve(Ref(wanted, "commit"))
        return commits.descends_from(origin.folder, commit, ancestor)
    return None
