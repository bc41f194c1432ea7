"""What a project is called, and which objects it may therefore prune."""

from __future__ import annotations

import hashlib
import json
import os
import re

from core.config.git_hosts import other_names
from core.config.urls import hide_credentials
from core.config.values import Config, ProjectConfig, Selection
from core.source.values import ProjectIdentity, Snapshot

_USABLE_AS_ID = re.compile(r"[a-z0-9](?:[-a-z0-9]{0,48}[a-z0-9])?")


def identity_of(
    name: str | None,
    label: str,
    snapshot: Snapshot,
    default_namespace: str,
    release: str | None = None,
) -> ProjectIdentity:
    """Clusters store these ids, so the way they are derived can never change."""
    origin, path = snapshot.repository_id, snapshot.path

    def id_for(origin: str | None, *more: str) -> str:
        if name:
            return id_of_name(name)
        # Nothing that differs between two clones, such as the name of their folder, may enter.
        title = _last_part(path or ("" if (origin or "").startswith("commit:") else origin or ""))
        return _derived(title, [origin or str(snapshot.root), path, default_namespace, *more])

    more = [release] if release and not name else []
    id_, anonymous = id_for(origin, *more), origin is None and not name
    others = tuple((other, id_for(other, *more)) for other in other_names(origin or ""))
    return ProjectIdentity(
        id_,
        name or release or label,
        name or id_,
        origin,
        path,
        anonymous,
        others,
        release=(more[0], id_for(origin)) if more else None,
    )


def id_of_name(name: str) -> str:
    return name if _USABLE_AS_ID.fullmatch(name) else _derived(name, [name])


def is_derived(id_: str) -> bool:
    return re.search(r"-[0-9a-f]{12}$", id_) is not None


def _derived(title: str, parts: list[str]) -> str:
    slug = re.sub("[^a-z0-9]+", "-", title.lower())[:37].strip("-") or "project"
    return f"{slug}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]}"


def short_label(selection: Selection, config: Config, project: ProjectConfig) -> str:
    if project.found:
        return project.found.label
    if project.name:
        return project.name
    home = str(config.home or hide_credentials(selection.source))
    place = hide_credentials(project.id or ".")
    if place.startswith("."):
        place = os.path.normpath(f"{home}/{place}")
    return _last_part(place) or "root"


def label_of(selection: Selection, config: Config, project: ProjectConfig) -> str:
    """Differs from the label of every other project of the config."""
    label = short_label(selection, config, project)
    if project.found or project.name:
        return label
    alike = [p for p in config.projects if short_label(selection, config, p) == label]
    if len(alike) < 2:
        return label
    if len({p.default_namespace for p in alike}) == len(alike):
        return f"{label}/{project.default_namespace}"
    place = hide_credentials(project.id or label)
    shared = sum(p.id == project.id for p in alike) > 1 or place == label
    return f"{place}/{project.default_namespace}" if shared else place


def _last_part(place: str) -> str:
    return re.split("[/:]", place.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
