"""What Helm's records of a release say. They are Secrets, one for each revision."""

from __future__ import annotations

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from core.controllers.values import RELEASE, Clean, Controlled
from core.model.errors import InputError
from core.model.keys import Json, ObjectKey, dig, labels_of
from core.model.structs import replace
from core.model.times import parse_time
from core.records.values import SharedRun, SyncRecord
from core.sync.events import Outcome
from core.yamlio import load_documents

RECORDS = "owner=helm"
_LARGEST_RELEASE = 64 << 20


def releases_in(records: Iterable[Json], clean: Clean) -> Iterator[Controlled]:
    """From their metadata alone. Each one's `body` is its latest record."""
    by_release: dict[ObjectKey, dict[int, Json]] = defaultdict(dict)
    for record in records:
        labels = labels_of(record)
        if labels.get("version", "").isdecimal():
            key = ObjectKey(*RELEASE, record["metadata"]["namespace"], labels.get("name", ""))
            by_release[key][int(labels["version"])] = record
    for key, versions in by_release.items():
        history = [
            release_record(number, clean(labels_of(each).get("status")), _made(each))
            for number, each in sorted(versions.items(), reverse=True)
        ]
        latest, run = versions[max(versions)], None
        status = labels_of(latest).get("status", "")
        if status.startswith("pending-"):
            run = SharedRun("Helm", "sync", None, history.pop(0).started, (), None, True)
        if status != "uninstalled":
            yield Controlled(key, latest, key.namespace, history=tuple(history), run=run)


def with_content(release: Controlled, record: Json | None) -> Controlled:
    """With the chart and the objects that its latest record holds, if that can be decoded."""
    with suppress(ValueError, zlib.error, InputError):
        packed = base64.b64decode(base64.b64decode(dig(record, "data", "release") or ""))
        stored = json.loads(zlib.decompressobj(wbits=31).decompress(packed, _LARGEST_RELEASE))
        bodies = (each.value for each in load_documents(str(dig(stored, "manifest") or ""), "Helm"))
        keys = (ObjectKey.of(body) for body in bodies if isinstance(dig(body, "metadata"), dict))
        chart = dig(stored, "chart", "metadata") or {}
        # Helm leaves the release's namespace out of its manifest.
        tracked = (key._replace(namespace=key.namespace or release.namespace) for key in keys)
        return replace(
            release,
            path=chart.get("name"),
            revision=chart.get("version"),
            tracked=frozenset(tracked),
        )
    return release


def release_record(number: int, status: str, time: float) -> SyncRecord:
    return SyncRecord(
        number=number,
        what="sync",
        who="Helm",
        started=time,
        finished=time,
        outcome=Outcome.SUCCEEDED if status in ("deployed", "superseded") else Outcome.FAILED,
        message=f"the release's revision {number} is {status}",
        commit=None,
        ref=None,
        restorable=False,
        partial=False,
        counts={},
    )


def _made(record: Json) -> float:
    return parse_time(record["metadata"].get("creationTimestamp")) or 0.0
