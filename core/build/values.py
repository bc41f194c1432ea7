"""What the build step hands on: objects, and where their fields were written."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct, field

from core.build.files_read import FilesRead
from core.model.keys import FieldPath, Json
from core.model.structs import Hidden, RedactedRepr, replace
from core.secrets.fields import scalars_in

if TYPE_CHECKING:
    from core.build.generated import Generated
    from core.build.helm_release import ClusterView, Release


class Origin(Struct, frozen=True):
    file: str  # relative to the snapshot's root
    line: int
    commit: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Manifest(RedactedRepr, Struct, frozen=True, eq=False):
    """One built object. Builds are cached, so nobody may change `body`."""

    body: Hidden[Json]
    origin: Origin  # where the object begins
    # Why only its identity is known, such as a missing key. It is `unknown`, and nothing is pruned.
    unreadable: str | None = None
    release: Release | None = None  # of the chart that rendered it
    in_crds_folder: bool = False  # of that chart
    # The fields that come out differently in each render, such as a random password.
    generated: tuple[Generated, ...] = ()
    # Secret values that the build put in this very object. They are hidden in it, however short.
    secret_values: Hidden[frozenset[str]] = frozenset()


def _where_it_begins(manifest: Manifest, _: FieldPath) -> Origin:
    return manifest.origin


class Build(RedactedRepr, Struct, frozen=True):
    manifests: tuple[Manifest, ...] = ()
    # Where a field was last set; for a path that is not there, its nearest parent.
    # It may be slow on first use: call it off the event loop, and for changed fields alone.
    locate: Callable[[Manifest, FieldPath], Origin] = _where_it_begins
    notices: tuple[str, ...] = ()
    # The object that a kustomization's `inventory:` field asks for. Also last in `manifests`.
    legacy_inventory: Manifest | None = None
    # Values that are secret by where they came from, whatever object the build copied them to.
    secret_values: Hidden[frozenset[str]] = frozenset()
    releases: tuple[Release, ...] = ()
    # What charts made of them, such as a checksum. It may be random, so it enters no digest.
    reshaped_values: Hidden[frozenset[str]] = frozenset()
    # With a chart: whether the cluster would still lead to this build. It blocks.
    still_holds: Callable[[ClusterView], bool] | None = None
    # With `expand`: Argo CD's and Flux's objects. They are neither applied nor pruned.
    declarations: tuple[Manifest, ...] = ()
    files_read: Hidden[FilesRead | None] = None  # of a whole project's build
    # The commit that was read of each other repository, by its URL and ref.
    remote_commits: Hidden[Mapping[tuple[str, str | None], str | None]] = field(
        default_factory=dict
    )

    def reshaped_in(self, manifest: Manifest) -> set[str]:
        text = "\n".join(scalars_in(manifest.body)) if self.reshaped_values else ""
        return {each for each in self.reshaped_values if each in text}

    def remade(self, change: Callable[[Manifest], Manifest]) -> Build:
        """With each object changed, and its fields still traced to their origins."""
        before = {change(manifest): manifest for manifest in self.manifests}
        return replace(
            self,
            manifests=tuple(before),
            locate=lambda manifest, path: self.locate(before.get(manifest, manifest), path),
            legacy_inventory=next((m for m in before if before[m] is self.legacy_inventory), None),
        )
