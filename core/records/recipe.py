"""How a project was built. With it and the commit, anybody builds the same objects again."""

from __future__ import annotations

import msgspec
from msgspec import Struct, field

from core.model.errors import ClusterError
from core.model.keys import Json
from core.model.structs import replace

VERSION = 1


class Recipe(Struct, frozen=True, omit_defaults=True):
    """It holds no value of a chart, of jsonnet or of a variable: any of those may be secret."""

    version: int
    # The repository that SOURCE or the config was in. The project's own files may be in another.
    source: str = ""  # its address, without credentials; empty outside Git
    source_id: str = ""
    source_commit: str | None = None
    branch: str | None = None
    folder: str = ""  # SOURCE, below the top of that repository
    config: str | None = None  # below the same top; or an absolute path, for a file outside it
    config_committed: bool = False
    # The command line.
    project: str | None = None
    declared: bool = False  # `project` is then the identity of an Argo CD or Flux object
    expand: bool = False
    name: str | None = None
    ref: str | None = None
    namespace: str | None = None
    release_name: str | None = None
    values_files: tuple[str, ...] = ()  # those that are in the project's commit, below its top
    # The project's entry, in the config's own shape, without what is at its default.
    settings: Json = field(default_factory=dict)
    chart_version: str | None = None  # what a range resolved to
    # What Git does not hold, by the flag or the setting that gave it. The hashes are slow.
    hashes: dict[str, str] = field(default_factory=dict)
    salt: str = ""

    @property
    def command(self) -> object:
        """Without the values of its arguments. It tells recipes apart, and is never run."""
        return self.settings.get("command")

    @property
    def flags_to_repeat(self) -> list[str]:
        return [name for name in self.hashes if name.startswith("-")]

    def is_same_as(self, other: Recipe | None) -> bool:
        """Whichever clone each was made in."""
        return other is not None and self == replace(
            other, source=self.source, branch=self.branch, project=self.project
        )


def recipe_text(recipe: Recipe | None) -> str | None:
    return msgspec.json.encode(recipe, order="sorted").decode() if recipe else None


def read_recipe(text: str | bytes | None) -> Recipe | None:
    """None if none was recorded. One that is damaged or too new is an error."""
    if not text:
        return None
    try:
        if msgspec.json.decode(text, type=_Versioned).version > VERSION:
            raise ClusterError("a newer gitops-tui has recorded this project's recipe; upgrade")
        return msgspec.json.decode(text, type=Recipe)
    except msgspec.DecodeError:
        raise ClusterError(
            "the project's recorded recipe is damaged; remove the inventory's annotation "
            "gitops-tui/recipe, and the next sync records it again"
        ) from None


class _Versioned(Struct):
    version: int
