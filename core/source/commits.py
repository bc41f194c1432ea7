"""Questions about the commits of a repository, be it the user's or a cached one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from core.source import git
from core.source.values import Commit

SHA = re.compile(r"[0-9a-fA-F]{4,64}")
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", re.MULTILINE)


def commit_of(repository: Path, name: str) -> str | None:
    if name.startswith(("-", "^")) or not name.isprintable():
        return None
    return git.ask(repository, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def descends_from(repository: Path, commit: str, ancestor: str) -> bool | None:
    """None when the clone is shallow and cannot tell."""
    if commit == ancestor:
        return True
    if SHA.fullmatch(ancestor):
        with suppress(git.GitFailed):  # the clone lacks that commit
            if _is_ancestor(repository, ancestor, commit):
                return True
            if _is_ancestor(repository, commit, ancestor):
                return False
    return None if git.run(repository, "rev-parse", "--is-shallow-repository") == "true" else False


def _is_ancestor(repository: Path, older: str, newer: str) -> bool:
    return git.ask(repository, "merge-base", "--is-ancestor", older, newer) is not None


def fork_point(repository: Path, one: str | None, other: str | None) -> str | None:
    """None if they share no commit that the repository has."""
    return git.ask(repository, "merge-base", one, other) if one and other else None


def branches(repository: Path, limit: int) -> list[str]:
    """Those of its remotes too, the latest first."""
    options = ("--sort=-committerdate", f"--count={limit}", "--format=%(refname:lstrip=2)")
    listed = git.run(repository, "for-each-ref", *options, "refs/heads", "refs/remotes")
    return [name for name in listed.splitlines() if not name.endswith("/HEAD")]


def commits_between(repository: Path, old: str, new: str, limit: int) -> tuple[Commit, ...]:
    """Newest first. Empty when the repository does not have `old`."""
    if not SHA.fullmatch(old) or not commit_of(repository, old):
        return ()
    return _log(repository, f"-{limit}", f"{old}..{new}")


def described(repository: Path, names: Iterable[str]) -> tuple[Commit, ...]:
    """Those of these hashes that the repository has."""
    hashes = [name for name in names if SHA.fullmatch(name)]
    return _log(repository, "--no-walk", "--ignore-missing", *hashes) if hashes else ()


def _log(repository: Path, *arguments: str) -> tuple[Commit, ...]:
    log = git.run(repository, "log", "-z", "--format=%H%n%an%n%ct%n%s", *arguments, "--")
    readable = log.encode(errors="surrogateescape").decode(errors="replace")
    rows = (record.split("\n", 3) for record in readable.split("\0") if record)
    return tuple(Commit(sha, author, float(time or 0), title) for sha, author, time, title in rows)


def blame(repository: Path, commit: str | None, file: str) -> dict[int, str]:
    """The commit of each committed line. Without `commit`, of the file as it is on disk."""
    lines: dict[int, str] = {}
    with suppress(git.GitFailed):  # the file is not in Git
        options = ["--incremental", "--no-textconv", *([commit] if commit else [])]
        for sha, first, count in _BLAMED.findall(
            git.run(repository, "blame", *options, "--", file)
        ):
            if sha.strip("0"):
                lines.update(dict.fromkeys(range(int(first), int(first) + int(count)), sha))
    return lines
