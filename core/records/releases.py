"""The releases of a project, as one annotation of its inventory."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import get_args

from msgspec.structs import asdict

from core.build.helm_release import Progress, ReleaseName, ReleaseRecord
from core.model.errors import ClusterError

_VERSION = 1


def read_releases(text: str | None) -> dict[ReleaseName, ReleaseRecord]:
    if not text:
        return {}
    try:
        stored = json.loads(text)
        if stored["version"] > _VERSION:
            raise ClusterError("a newer gitops-tui has recorded this project's releases; upgrade")
        return {
            ReleaseName(*name.split("/")): _record(fields)
            for name, fields in stored["releases"].items()
        }
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ClusterError(
            "the inventory's annotation gitops-tui/releases is damaged; remove it, and a chart "
            "whose objects are in the inventory counts as installed"
        ) from None


def _record(fields: Mapping[str, str]) -> ReleaseRecord:
    (progress,) = (known for known in get_args(Progress) if known == fields["progress"])
    return ReleaseRecord(progress, int(fields["revision"]), fields["inputs"], fields["output"])


def releases_text(records: Mapping[ReleaseName, ReleaseRecord]) -> str | None:
    releases = {str(name): asdict(record) for name, record in sorted(records.items())}
    return json.dumps({"version": _VERSION, "releases": releases}) if records else None
