"""Whose program is at the other end of a connection on loopback, by Linux's tables of sockets."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

Address = tuple[str, int]

# A program with an IPv6 socket, as Java has, reaches 127.0.0.1 too, and is in the second.
_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LOOKS = 3  # a table that changes while it is read may skip a row


def can_tell_peers() -> bool:
    return os.access(_TABLES[0], os.R_OK)


def is_own(peer: Address, listener: Address) -> bool:
    """False for another user's connection, and for one whose user cannot be told."""
    for table in filter(Path.exists, _TABLES * _LOOKS):
        if (user := user_in(table.read_text().splitlines()[1:], peer, listener)) is not None:
            return user == os.geteuid()
    return False


def user_in(rows: Iterable[str], peer: Address, listener: Address) -> int | None:
    ends = list(zip(_as_listed(peer), _as_listed(listener), strict=True))
    for _, local, remote, _, _, _, _, user, _, inode, *_ in map(str.split, rows):
        # A socket that its program has closed has no inode, and may be listed as root's.
        if (local, remote) in ends and inode != "0":
            return int(user)
    return None


def _as_listed(address: Address) -> list[str]:
    """In each table: words of four bytes in the machine's own order, and the port."""
    host, port = address
    listed = []
    for packed in (IPv4Address(host).packed, IPv6Address(f"::ffff:{host}").packed):
        words = (int.from_bytes(packed[n : n + 4], sys.byteorder) for n in range(0, len(packed), 4))
        listed.append("".join(f"{word:08X}" for word in words) + f":{port:04X}")
    return listed
