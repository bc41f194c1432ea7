"""Two builds compared. Nothing in it holds a Secret value."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from core.model.errors import GitopsError
from core.plan.values import Action, Change, Highlight, Task
from core.source.values import Revision

NO_REVISION = Revision()


class Presence(StrEnum):
    BOTH = "both"
    ADDED = "added"
    REMOVED = "removed"


class ProjectDiff(Struct, frozen=True, eq=False, dict=True):
    """In a task's changes, `live` is the base's value."""

    name: str
    context: str | None = None
    revision: Revision = NO_REVISION
    base: str = ""  # the revision or the folder that it is compared with
    base_revision: Revision = NO_REVISION
    presence: Presence = Presence.BOTH
    built: bool = True  # False: its inputs are the same on both sides
    tasks: tuple[Task, ...] = ()
    notices: tuple[str, ...] = ()
    error: GitopsError | None = None
    error_in_base: bool = False
    settings: tuple[Change, ...] = ()
    formerly: str | None = None  # its name or folder in the base, if it was renamed
    unknown: tuple[str, ...] = ()  # why more may differ than `tasks` say
    highlights: tuple[Highlight, ...] = ()

    @cached_property
    def changed(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.action is not Action.UNCHANGED)

    @property
    def is_worth_showing(self) -> bool:
        said = self.changed or self.error or self.settings or self.formerly or self.unknown
        return bool(said) or self.presence is not Presence.BOTH

    @property
    def is_in_doubt(self) -> bool:
        """Whether any of its objects differs is not known."""
        return bool(self.unknown) and not self.changed


class Diff(Struct, frozen=True, eq=False, dict=True):
    projects: tuple[ProjectDiff, ...]
    notices: tuple[str, ...] = ()
    settings: tuple[Change, ...] = ()  # of the config as a whole
    left_out: int = 0  # changed objects that --only or --exclude do not select

    @property
    def all_notices(self) -> list[str]:
        of_projects = (notice for project in self.projects for notice in project.notices)
        return list(dict.fromkeys((*self.notices, *of_projects)))

    @cached_property
    def counts(self) -> Counter[Action]:
        return Counter(task.action for project in self.projects for task in project.tasks)

    @property
    def failed(self) -> list[ProjectDiff]:
        return [project for project in self.projects if project.error]

    @property
    def differs(self) -> bool:
        return bool(self.settings) or any(project.is_worth_showing for project in self.projects)

    @property
    def is_complete(self) -> bool:
        in_doubt = any(project.is_in_doubt for project in self.projects)
        return not (self.failed or self.counts[Action.UNKNOWN] or in_doubt)
