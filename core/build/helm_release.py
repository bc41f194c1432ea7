"""A chart's release: the chart under a name, in a namespace, and what it sees of its cluster."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from core.cluster.values import Discovery
from core.model.keys import Json, ObjectKey, annotations_of
from core.model.structs import Hidden, RedactedRepr

# The `owner` label of Helm's records, once --forget-helm-release has hidden them from helm.
FORGOTTEN_OWNER = "gitops-tui"
_NAME = re.compile(r"[a-z0-9](?:[-a-z0-9.]{0,61}[a-z0-9])?")

HelmEvent = Literal["install", "upgrade", "rollback"]
# How far the first sync came. "prepared": its pre-install hooks have all succeeded.
Progress = Literal["begun", "prepared", "installed"]


class ReleaseName(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class ReleaseRecord(Struct, frozen=True):
    """What the inventory keeps of a release. The hashes are salted and slow."""

    progress: Progress
    revision: int
    inputs: str = ""  # a hash of the chart and its values; "" when another tool installed it
    output: str = ""  # a hash of what they rendered


class ReleaseState(NamedTuple):
    """What the next sync is to a release."""

    event: HelmEvent = "install"
    revision: int = 1
    prepared: bool = False  # an install that failed after its pre-install hooks


def next_state(record: ReleaseRecord | None, inputs: str, *, rollback: bool) -> ReleaseState:
    """The revision goes up only with the inputs, or a chart that prints it is never in sync."""
    if record is None:
        return ReleaseState()
    if record.progress != "installed":
        return ReleaseState(prepared=record.progress == "prepared")
    changed = record.inputs not in ("", inputs)
    return ReleaseState("rollback" if rollback else "upgrade", record.revision + changed)


class BlindSpots(RedactedRepr, Struct, frozen=True):
    """What a render without a cluster had to do without."""

    names: tuple[str, ...] = ()
    inputs: Hidden[bytes] = b""  # a hash of all that it did have


class Release(Struct, frozen=True):
    name: ReleaseName
    state: ReleaseState
    helm_hooks: bool  # False with `hooks: argo`
    inputs: str = ""  # as in ReleaseRecord
    blind_spots: BlindSpots = BlindSpots()
    output: str = ""
    reviewed: str = ""  # a hash of what this sync applies, without the generated values
    chart_version: str | None = None  # of a chart that the config has pulled
    is_changed: bool = False  # its chart or values are known to differ from those last synced


class HelmRecords(NamedTuple):
    """Helm's own records of a release."""

    keys: tuple[ObjectKey, ...] = ()
    doubt: str | None = None  # why they could not be listed


def helm_release_of(live: Json | None) -> ReleaseName | None:
    marks = annotations_of(live)
    if "meta.helm.sh/release-name" not in marks:
        return None
    parts = [marks.get(f"meta.helm.sh/release-{part}", "") for part in ReleaseName._fields]
    # They become a path and a label selector.
    return ReleaseName(*parts) if all(map(_NAME.fullmatch, parts)) else None


class Past(NamedTuple):
    """What the cluster knows of a release."""

    record: ReleaseRecord | None
    # What the project has synced. A chart whose objects are among them is installed.
    synced: Collection[ObjectKey] = ()
    doubt: str | None = None  # why Helm's own records could not be read


class ClusterView(Protocol):
    """The cluster as a build may read it. Every method blocks, and may raise ClusterError."""

    @property
    def rollback(self) -> bool: ...

    def identity(self) -> str: ...

    def discovery(self) -> Discovery: ...

    def get(self, path: str) -> Json | None:
        """None only when the server says that it does not exist."""

    def past(self, release: ReleaseName) -> Past: ...
