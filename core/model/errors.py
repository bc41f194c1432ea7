"""Failures that a user can act on. Anything else that is raised is a bug."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from msgspec import Struct


class GitopsError(Exception):
    """Its text is a complete message for the user, and holds no Secret value."""


class Problem(Struct, frozen=True):
    """One fault in one place of the user's files."""

    message: str
    file: str | None = None
    line: int | None = None
    # Numbered source lines around the fault, with Secret values masked.
    excerpt: tuple[tuple[int, str], ...] = ()

    def __str__(self) -> str:
        if self.file is None:
            return self.message
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.message}"


class InputError(GitopsError):
    """Every fault found in a config or a build, reported together."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__("\n".join(map(str, self.problems)))


class Ambiguous(InputError):
    """SOURCE holds several projects, and nothing says which is meant."""


class SourceError(GitopsError):
    """The folder or the Git repository cannot be read."""


class NoSuchFolder(SourceError):
    """A commit lacks the folder that was asked for."""


class NoSuchProject(InputError):
    """The config has none of that name."""

    in_doubt = False  # a project that cannot be built may declare it


class ClusterError(GitopsError):
    """The cluster cannot be reached, or refused a request."""


class Refused(GitopsError):
    """A write was declined before anything changed."""


def as_failure(error: Exception) -> GitopsError:
    """A bug's own text is never shown, since it might quote a Secret."""
    if isinstance(error, GitopsError):
        return error
    logging.getLogger(__name__).debug("internal error", exc_info=error)
    return GitopsError(f"internal error ({type(error).__name__}); --debug logs where it happened")


class RunFailed(GitopsError):
    """The first line is the cause; further lines are details, which the history leaves out."""


class Aborted(GitopsError):
    def __init__(self, resumable: bool, by: str = "") -> None:
        super().__init__("interrupted" if resumable else f"aborted by {by}" if by else "aborted")
        self.resumable = resumable
