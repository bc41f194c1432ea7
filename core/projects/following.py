"""For `diff` and `--start-at`: moves the projects that follow SOURCE's repository to a revision."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from core.config.values import Config, ProjectConfig, Ref, Selection
from core.model.errors import SourceError
from core.model.structs import replace
from core.projects.identity import label_of
from core.projects.places import Locator, Place, source_place, url_of
from core.source.commits import SHA


def at_compared_revision(selection: Selection, config: Config) -> Config:
    """One that is pinned, or lies in another repository, changes only when its `ref` does."""
    home, locator = source_place(selection, config.home), Locator(selection, config)
    if (repository := home.repository) is None:
        return config

    @cache
    def is_branch(ref: Ref) -> bool:
        if ref.kind != "any" or SHA.fullmatch(ref.name):
            return ref.kind == "branch"
        with suppress(SourceError):
            return not repository.resolve(Ref(ref.name, "tag"))
        return True

    def moved(project: ProjectConfig) -> ProjectConfig:
        try:
            place = locator.place_of(project)
        except SourceError:  # the project reports it by itself
            return project
        is_own = place.repository is not None and place.repository.folder == repository.folder
        by_url = not is_own and _is_origin_of(home, place)
        if not (is_own or by_url) or (project.ref and not is_branch(project.ref)):
            return project
        if by_url and not selection.sandbox:  # a rehearsal must keep the project's identity
            label = label_of(selection, config, project)
            project = replace(project, id=str(repository.folder), name=label)
        compared = Ref(selection.ref) if selection.ref else None
        return replace(project, ref=compared, followed_ref=project.ref)

    return replace(config, projects=tuple(map(moved, config.projects)))


def _is_origin_of(clone: Place, place: Place) -> bool:
    if place.folder is not None or clone.folder is None:
        return False
    own, other = url_of(clone), url_of(place)
    return own is not None and other is not None and own.normalised == other.normalised
