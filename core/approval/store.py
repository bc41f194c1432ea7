"""The records of signatures, of the request for them, and of a freeze that was set by hand."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import msgspec
from msgspec import Struct

from core.approval.requests import Request
from core.approval.values import Freeze, Signature
from core.cluster.client import Client
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of, dig
from core.model.resources import CONFIG_MAPS
from core.model.structs import replace
from core.records.inventory_ref import InventoryRef, require_readable_format
from core.records.registry import CLUSTER_FREEZE
from core.records.writing import Overtaken, write_record

Value = TypeVar("Value")

APPROVALS, FREEZE = "approvals", "freeze"
_TRIES = 8
_MOST_SIGNATURES = 50


class Approvals(Struct, frozen=True):
    signatures: tuple[Signature, ...] = ()
    request: Request | None = None


class _Frozen(Struct, frozen=True):
    freeze: Freeze | None = None


def read_approvals(live: Json | None) -> Approvals:
    return _read(live, APPROVALS, Approvals)


def read_freeze(live: Json | None) -> Freeze | None:
    return _read(live, FREEZE, _Frozen).freeze


def read_cluster_freeze(live: Json | None) -> Freeze | None:
    """It is an annotation, so that a list of metadata brings it."""
    try:
        text = annotations_of(live).get(CLUSTER_FREEZE) or "null"
        freeze: Freeze | None = msgspec.json.decode(text, type=Freeze | None)
    except msgspec.DecodeError:
        raise ClusterError(f"{CLUSTER_FREEZE} is damaged; `freeze --all --lift` ends it") from None
    return freeze


async def change_approvals(
    client: Client, inventory_ref: InventoryRef, change: Callable[[Approvals], Approvals]
) -> None:
    def changed(live: Json | None) -> Approvals:
        new, now = change(read_approvals(live)), client.transport.server_time()
        valid = tuple(each for each in new.signatures if now < each.statement.expires)
        return replace(new, signatures=valid[-_MOST_SIGNATURES:])

    await _write(client, inventory_ref, APPROVALS, changed)


async def set_freeze(client: Client, inventory_ref: InventoryRef, freeze: Freeze | None) -> None:
    await _write(client, inventory_ref, FREEZE, lambda live: _Frozen(freeze))


async def set_cluster_freeze(
    client: Client, inventory_ref: InventoryRef, freeze: Freeze | None
) -> None:
    """The project's own freeze stays as it is."""
    mark = {CLUSTER_FREEZE: msgspec.json.encode(freeze).decode()}
    await _write(client, inventory_ref, FREEZE, lambda live: _Frozen(read_freeze(live)), mark)


def _read(live: Json | None, part: str, kind: type[Value]) -> Value:
    if live is None:
        return kind()
    require_readable_format(live)
    try:
        return msgspec.json.decode(dig(live, "data", part) or "{}", type=kind)
    except msgspec.DecodeError:
        raise ClusterError(f"{ObjectKey.of(live)} is damaged; delete it") from None


async def _write(
    client: Client,
    inventory_ref: InventoryRef,
    part: str,
    content: Callable[[Json | None], object],
    annotations: Mapping[str, str] = {},
) -> None:
    key = inventory_ref.key(part)
    for tries_left in reversed(range(_TRIES)):
        if live := await client.get(CONFIG_MAPS, key.namespace, key.name):
            require_readable_format(live)
        data = {part: msgspec.json.encode(content(live)).decode()}
        body = inventory_ref.record(key, CONFIG_MAPS, live, data=data)
        body["metadata"]["annotations"] |= annotations
        try:
            await write_record(client, CONFIG_MAPS, body, live)
            return
        except Overtaken:  # two people signed at once
            if not tries_left:
                raise
