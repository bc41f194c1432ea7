"""What planning is given from the Git side."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct, field

from core.approval.values import Rules
from core.build.values import Build
from core.config.values import ProjectConfig
from core.source.values import ProjectIdentity, Snapshot


class Inputs(Struct, frozen=True, eq=False):
    config: ProjectConfig
    identity: ProjectIdentity
    namespace: str  # the default namespace, resolved
    snapshot: Snapshot
    build: Build
    # Whether the snapshot descends from a commit; None when that cannot be told. It blocks.
    descends_from: Callable[[str], bool | None]
    rules: Rules = field(default_factory=Rules)  # the config's, for this context
