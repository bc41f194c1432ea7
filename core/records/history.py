"""Who synced which revision, when, and with what result."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Iterable
from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from core.cluster.client import Client
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, dig
from core.model.resources import CONFIG_MAPS, EVENTS
from core.model.structs import replace
from core.model.times import format_time
from core.records.inventory_ref import InventoryRef, require_readable_format
from core.records.recipe import Recipe, read_recipe, recipe_text
from core.records.values import SyncDetails, SyncRecord
from core.records.writing import write_record
from core.sync.events import Outcome

KEPT_RECORDS = 100
_DETAILS_BYTES = 200_000  # of a ConfigMap's megabyte


def read_history(live: Json | None) -> tuple[SyncRecord, ...]:
    """Newest first."""
    if live is None:
        return ()
    require_readable_format(live)
    try:
        return _decoded(
            *(dig(live, "data", key) or "" for key in ("history", "details", "recipes"))
        )
    except msgspec.DecodeError:
        raise ClusterError(
            f"{ObjectKey.of(live)} is damaged; delete it to start a new history"
        ) from None


@lru_cache(maxsize=16)  # a console reads it for each plan
def _decoded(history: str, details: str, recipes: str) -> tuple[SyncRecord, ...]:
    stored = _stored_details(details)
    records = msgspec.json.decode(history, type=list[SyncRecord])
    made_by = _stored_recipes(recipes)
    return tuple(
        replace(each, details=_details(stored.get(each.number)), recipe=made_by.get(each.number))
        for each in records
    )


class _Runs(Struct):
    """Most runs differ in their commit alone, so they share the rest of a recipe."""

    recipe: msgspec.Raw
    source_commits: dict[int, str | None]  # by the run's number


def _stored_recipes(text: str) -> dict[int, Recipe]:
    return {
        number: replace(recipe, source_commit=commit)
        for runs in msgspec.json.decode(text or "[]", type=list[_Runs])
        if (recipe := read_recipe(bytes(runs.recipe)))
        for number, commit in runs.source_commits.items()
    }


def _recipes_of(records: Iterable[SyncRecord]) -> str:
    shared: dict[str, dict[int, str | None]] = {}
    room = _DETAILS_BYTES
    for record in records:
        if recipe := record.recipe:
            text = recipe_text(replace(recipe, source_commit=None)) or ""
            room -= 0 if text in shared else len(text)
            if room > 0:
                shared.setdefault(text, {})[record.number] = recipe.source_commit
    return fast_json.dumps([_Runs(msgspec.Raw(text), by) for text, by in shared.items()]).decode()


def _stored_details(text: str) -> dict[int, msgspec.Raw]:
    """By number. They have a key of their own, since the first release rejects a new field."""
    try:
        return msgspec.json.decode(text, type=dict[int, msgspec.Raw])
    except msgspec.DecodeError:
        return {}


def _details(stored: msgspec.Raw | None) -> SyncDetails | None:
    try:
        return msgspec.json.decode(stored or b"", type=SyncDetails)
    except msgspec.DecodeError:
        return None


def _details_with(record: SyncRecord, live: Json | None) -> str:
    kept, room = {record.number: msgspec.Raw(fast_json.dumps(record.details))}, _DETAILS_BYTES
    earlier = _stored_details(dig(live, "data", "details") or "")
    for number, details in sorted(earlier.items(), reverse=True):
        room -= len(details)
        if room > 0 and record.number - KEPT_RECORDS < number < record.number:
            kept[number] = details
    return fast_json.dumps(kept).decode()


async def add_to_history(
    client: Client, inventory_ref: InventoryRef, live: Json | None, record: SyncRecord
) -> Json:
    earlier = read_history(live)
    if live and any((old.who, old.started) == (record.who, record.started) for old in earlier):
        return live  # a run that was killed between writing its history and its last progress
    record = replace(record, number=earlier[0].number + 1 if earlier else 1)
    # Earlier entries go back as they came, with any field that a later release gave them.
    stored = fast_json.loads(live["data"]["history"]) if live else []
    entry = {
        name: value for name, value in asdict(record).items() if name not in ("details", "recipe")
    }
    data = {
        "history": fast_json.dumps([entry, *stored][:KEPT_RECORDS]).decode(),
        "details": _details_with(record, live),
        "recipes": _recipes_of([record, *earlier][:KEPT_RECORDS]),
    }
    body = inventory_ref.record(inventory_ref.key("history"), CONFIG_MAPS, live, data=data)
    return await write_record(client, CONFIG_MAPS, body, live)


async def announce(
    client: Client, inventory_ref: InventoryRef, uid: str | None, record: SyncRecord
) -> None:
    subject = f"{record.what} of {(record.commit or 'files')[:7]} by {record.who}"
    reason = f"{record.what.capitalize()}{record.outcome.capitalize()}"
    failed = record.outcome is not Outcome.SUCCEEDED
    await post_event(
        client, inventory_ref, uid, reason, f"{subject}: {record.message}", warning=failed
    )


async def post_event(
    client: Client,
    inventory_ref: InventoryRef,
    uid: str | None,
    reason: str,
    message: str,
    *,
    warning: bool,
) -> None:
    """A Kubernetes Event on the inventory. The right to create one is not required."""
    now = format_time(client.transport.server_time())
    place = {"name": inventory_ref.inventory_name, "namespace": inventory_ref.namespace}
    event = {
        "metadata": place | {"name": f"gitops-tui-{inventory_ref.slug}.{secrets.token_hex(8)}"},
        "involvedObject": {"apiVersion": "v1", "kind": "ConfigMap", "uid": uid, **place},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message,
        "source": {"component": "gitops-tui"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    with contextlib.suppress(ClusterError):
        await client.hurried(3.0).create(EVENTS, event)
