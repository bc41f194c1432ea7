"""Reads and writes the inventory, which is kept in one or more ConfigMaps."""

from __future__ import annotations

import base64
import zlib

from core.cluster.client import Client
from core.concurrency import together
from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, ObjectKey, annotations_of, dig, labels_of
from core.model.resources import CONFIG_MAPS
from core.records.inventory import ID_LABEL, Entries, Inventory, Lineage, Part
from core.records.inventory_keys import decode_key, encode_key
from core.records.inventory_ref import InventoryRef, require_readable_format
from core.records.registry import OBJECT_COUNT
from core.records.writing import read_record, write_record

_PARTS = "gitops-tui/parts"
_SERIAL = "gitops-tui/serial"
_DETAILS = "gitops-tui.details"
# Each key is stored again in the field set and the details, and an object may hold 1 MiB.
_PART_BYTES = 300_000
_ENTRY_OVERHEAD = 30


async def read_inventory(
    client: Client, inventory_ref: InventoryRef, head: Json | None
) -> Inventory:
    if head is not None and (found := labels_of(head).get(ID_LABEL)) != inventory_ref.id:
        key, wanted = inventory_ref.inventory_key, inventory_ref.id
        raise ClusterError(f'{key} should be inventory "{wanted}", but its id is "{found or ""}"')
    rest = await together(*(read_record(client, key) for key in part_keys(inventory_ref, head)[1:]))
    return Inventory(
        inventory_ref, tuple(Part(live, parse_entries(live)) for live in (head, *rest))
    )


def part_keys(inventory_ref: InventoryRef, head: Json | None) -> list[ObjectKey]:
    """The head's comes first."""
    count = annotations_of(head).get(_PARTS, "1")
    return [_part_key(inventory_ref, n) for n in range(int(count) if count.isdecimal() else 1)]


def parse_entries(live: Json | None) -> dict[ObjectKey, str]:
    if live is None:
        return {}
    require_readable_format(live)
    try:
        packed = dig(live, "binaryData", _DETAILS)
        details = fast_json.loads(zlib.decompress(base64.b64decode(packed))) if packed else {}
        exact = {text: ObjectKey(*key) for text, key in details.get("exact", {}).items()}
        seen = dict(details.get("seen", {}))
    except (ValueError, TypeError, AttributeError, zlib.error):
        raise ClusterError(f"inventory {ObjectKey.of(live)}: {_DETAILS} is damaged") from None
    entries = {}
    for text in live.get("data") or ():
        if (key := exact.get(text) or decode_key(text)) is None:
            raise ClusterError(f'inventory {ObjectKey.of(live)}: "{text}" names no object')
        entries[key] = seen.get(text, "")
    return entries


async def write_inventory(
    client: Client, old: Inventory, entries: Entries, lineage: Lineage
) -> Inventory:
    """No entry moves between parts and the head is written last, so a kill loses none."""
    if old.head is not None and entries == old.entries and lineage == old.lineage:
        return old
    inventory_ref, spread = old.inventory_ref, _spread(old, entries)

    async def write(number: int) -> Part:
        key = _part_key(inventory_ref, number)
        if number < len(old.parts):
            part = old.parts[number]
        else:  # a killed run may have left it, uncounted
            part = Part(await read_record(client, key), {})
        if number and part.live is not None and part.entries == spread[number]:
            return part
        body = inventory_ref.record(key, CONFIG_MAPS, part.live, **_content(spread[number]))
        if not number:
            _describe(body, inventory_ref, lineage, len(spread))
            body["metadata"]["annotations"][OBJECT_COUNT] = str(len(entries))
        return Part(await write_record(client, CONFIG_MAPS, body, part.live), spread[number])

    rest = await together(*map(write, range(1, len(spread))))
    return Inventory(inventory_ref, (await write(0), *rest))


def _part_key(inventory_ref: InventoryRef, number: int) -> ObjectKey:
    return inventory_ref.key(f"part-{number + 1}") if number else inventory_ref.inventory_key


def _spread(old: Inventory, entries: Entries) -> list[dict[ObjectKey, str]]:
    parts = [{key: entries[key] for key in part.entries if key in entries} for part in old.parts]
    sizes = [sum(map(_size, part)) for part in parts]
    number = 0
    for key in entries:
        if key not in old.entries:
            while sizes[number] > _PART_BYTES:
                number += 1
                if number == len(parts):
                    parts.append({})
                    sizes.append(0)
            parts[number][key] = entries[key]
            sizes[number] += _size(key)
    return parts


def _size(key: ObjectKey) -> int:
    return sum(map(len, key)) + _ENTRY_OVERHEAD


def _content(entries: Entries) -> Json:
    data, seen, exact = {}, {}, {}
    for key, fingerprint in entries.items():
        text, is_exact = encode_key(key)
        data[text] = ""
        if fingerprint:
            seen[text] = fingerprint
        if not is_exact:
            exact[text] = list(key)
    details = zlib.compress(fast_json.dumps({"seen": seen, "exact": exact}), 3)
    return {"data": data, "binaryData": {_DETAILS: base64.b64encode(details).decode()}}


def _describe(head: Json, inventory_ref: InventoryRef, lineage: Lineage, parts: int) -> None:
    head["metadata"]["labels"][ID_LABEL] = inventory_ref.id
    annotations = head["metadata"]["annotations"]
    annotations[_PARTS] = str(parts)
    # The head changes with every write, so that watching it is enough.
    serial = annotations.get(_SERIAL, "")
    annotations[_SERIAL] = str(int(serial) + 1 if serial.isdecimal() else 1)
    for name, value in lineage.annotations().items():
        if value is None:
            annotations.pop(name, None)
        else:
            annotations[name] = value
