"""The one place that writes to the user's files and repository. It writes all, or nothing."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from core.build.files_read import signature
from core.edit.encoding import lines_of, opcodes, text_of
from core.edit.values import EditPlan
from core.model.errors import GitopsError, InputError, Refused, SourceError
from core.source import commits, git


def committed_lines(root: Path, name: str) -> list[str]:
    """None of a file that HEAD lacks."""
    with git.started(root, ("cat-file", "--filters", f"HEAD:{name}")) as process:
        data, _ = process.communicate()
    with suppress(InputError):
        return lines_of(text_of(data))
    return []


def uncommitted_line(committed: list[str], before: str, after: str) -> int | None:
    """A line that the edit would overwrite, and that no commit could bring back."""
    lines = lines_of(before)
    new = {
        n for tag, _, _, c, d in opcodes(committed, lines) if tag != "equal" for n in range(c, d)
    }
    lost = (
        n
        for tag, a, b, _, _ in opcodes(lines, lines_of(after))
        if tag != "equal"
        for n in range(a, b)
    )
    return next((n + 1 for n in lost if n in new and lines[n].strip()), None)


def write(plan: EditPlan, *, commit: bool) -> str | None:
    """Returns the commit, if one is asked for."""
    _require_unchanged(plan)
    head = commits.commit_of(plan.root, "HEAD")
    try:
        _replace_all({plan.root / each.name: each.after for each in plan.files})
        return _commit(plan) if commit else None
    except (OSError, SourceError) as error:
        if not commit or commits.commit_of(plan.root, "HEAD") == head:
            written = (each for each in plan.files if _holds(plan.root / each.name, each.after))
            _replace_all({plan.root / each.name: each.before for each in written})
            cause = error.strerror if isinstance(error, OSError) else error
            raise GitopsError(f"nothing was changed: {cause}") from None
        raise


def _require_unchanged(plan: EditPlan) -> None:
    """A question may have stood for an hour."""
    edited = {plan.root / each.name: each.before for each in plan.files}
    changed = [path for path, data in edited.items() if not _holds(path, data)]
    changed += [path for path, then in plan.rests_on if signature(path) != then]
    if changed:
        name = changed[0].relative_to(plan.root)
        raise Refused(f"{name} has changed since the edit was checked; nothing was written")


def _holds(path: Path, data: bytes) -> bool:
    return path.resolve() == path and path.is_file() and path.read_bytes() == data


def _replace_all(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on the disk."""
    ready: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            with tempfile.NamedTemporaryFile(
                dir=path.parent, prefix=".gitops-tui-", delete=False
            ) as new:
                ready[path] = Path(new.name)
                new.write(data)
                new.flush()
                os.fsync(new.fileno())
            shutil.copymode(path, new.name)
        for path, whole in ready.items():
            whole.replace(path)
    finally:
        for left in ready.values():
            left.unlink(missing_ok=True)


def _commit(plan: EditPlan) -> str | None:
    """With --only, what the user has staged stays staged, and out of this commit."""
    fields = (f"- {each.subject}: {each.path}" for each in plan.placed)
    message = "\n".join((plan.title, "", *fields, ""))
    names = [each.name for each in plan.files]
    git.run(plan.root, "commit", "--quiet", "--only", "--file=-", "--", *names, text_in=message)
    return commits.commit_of(plan.root, "HEAD")
