"""A repository's `contexts` hold in all of its folders, whichever config or SOURCE is given."""

from __future__ import annotations

import os
import time
from pathlib import Path

from core.config.values import Config, ContextSettings, Ref, Selection
from core.model.errors import InputError, Problem
from core.model.structs import replace
from core.projects.loading import CONFIG_NAMES, read_config_file
from core.projects.places import Place, source_place

# The unpacked commit of a remote, and when the remote is to be asked again.
_tops: dict[object, tuple[Path, float]] = {}
_REMOTE_SECONDS = 30.0


def with_rules_above(selection: Selection, config: Config) -> Config:
    """Adds those of the configs from the top of the repository down to SOURCE."""
    place = source_place(selection, config.home)
    contexts = [replace(each, file=config.path or "") for each in config.contexts]
    files = [config.path] if config.path else []
    folders = (*reversed(Path(place.path).parents), Path(place.path))
    names = [(folder / name).as_posix() for folder in folders for name in CONFIG_NAMES]
    if place.repository and (place.path or config.named_by_user):
        top = _top(place, selection.ref or selection.source_ref)
        for name in (name for name in names if name not in files and (top / name).is_file()):
            if not Path(os.path.realpath(top / name)).is_relative_to(top):
                raise InputError(
                    [Problem("a symbolic link that leads out of the repository", name)]
                )
            files.append(name)
            contexts += (
                ContextSettings(
                    each.name,
                    each.protected,
                    approvals=each.approvals,
                    approvers=each.approvers,
                    freezes=each.freezes,
                    file=name,
                )
                for each in read_config_file(top / name, name, None).contexts
                if each.has_rules
            )
    return replace(
        config,
        contexts=tuple(contexts),
        protected_contexts=tuple(each.name for each in contexts if each.protected),
        rule_files=tuple(files),
    )


def _top(place: Place, ref: str | None) -> Path:
    """A clone's rules are those on disk, so that --ref reaches back to no weaker ones."""
    assert place.repository
    if place.folder is not None:
        return place.repository.folder
    key = (place.repository_key, ref)
    if (known := _tops.get(key)) is None or time.monotonic() > known[1] or not known[0].is_dir():
        top = place.checkout(Ref(ref) if ref else None).root
        known = _tops[key] = top, time.monotonic() + _REMOTE_SECONDS
    return known[0]
