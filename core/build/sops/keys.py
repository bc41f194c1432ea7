"""Which of the keys that a file names sops may try.

sops would send the user's Vault token to whatever address the file holds.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from core.model.keys import Json
from core.model.text import one_line, some_of
from core.source.trust import is_named

# The field that names a key of each type. A type that is not listed is never tried.
_NAMED_BY = {
    "age": "recipient",
    "pgp": "fp",
    "kms": "arn",
    "gcp_kms": "resource_id",
    "hckms": "key_id",
    "hc_vault": "vault_address",
    "azure_kv": "vault_url",
}
_NAMES_A_HOST = ("hc_vault", "azure_kv")
_SERVER = re.compile(r"(https?://([\w.-]+|\[[0-9a-f:]+\])(?::\d+)?)(?:/[\w./-]*)?", re.ASCII)
# The region in these becomes a part of the provider's host name.
_FORMS = {"kms": r"arn:aws[\w-]*:kms:[a-z0-9-]+:\d+:[\w/-]+", "hckms": r"[a-z0-9-]+:[\w-]+"}
_REMEDIES = {
    "age": "put the age key in ~/.config/sops/age/keys.txt, or name its file in SOPS_AGE_KEY_FILE",
    "pgp": "import the PGP key into gpg",
}


class Keys:
    """The keys of one file. A type is left out whole when one of its keys may not be tried."""

    def __init__(self, entries: Sequence[tuple[str, Any]], trusted_hosts: Sequence[str]) -> None:
        self._trusted_hosts = trusted_hosts
        self._entries = [(k, entry) for k, entry in entries if isinstance(entry, dict)]
        self._hosts_refused: dict[str, None] = {}
        barred = {kind for kind, entry in entries if not self._may_try(kind, entry)}
        self.usable_types = {kind for kind, _ in entries} - barred

    def __bool__(self) -> bool:
        return bool(self._entries)

    def why_none_fits(self) -> str:
        names = [
            one_line(f"{kind} {entry.get(_NAMED_BY.get(kind, ''), 'of an unknown type')}", 120)
            for kind, entry in self._entries
        ]
        remedies = [f"pass --trust-host {host} to use its key" for host in self._hosts_refused]
        remedies += [_REMEDIES.get(k, f"log in to {k}") for k in sorted(self.usable_types)]
        advice = "; or ".join(remedies) or "encrypt it for a key that sops knows"
        return f"none of its keys is at hand ({some_of(names)}): {advice}"

    def _may_try(self, kind: str, entry: Any) -> bool:
        if kind not in _NAMED_BY or not isinstance(entry, dict):
            return False
        # sops reads field names in any case, so a second spelling could overrule the checked one.
        if not all(name.isascii() and name.islower() for name in entry):
            return False
        name = str(entry.get(_NAMED_BY[kind]))
        if kind not in _NAMES_A_HOST:
            return kind not in _FORMS or re.fullmatch(_FORMS[kind], name) is not None
        server = _SERVER.fullmatch(name.lower())
        if not server or ".." in f"{entry.get('engine_path')}/{entry.get('key_name')}".split("/"):
            return False
        users_vault = _SERVER.fullmatch(os.environ.get("VAULT_ADDR", "").lower())
        if kind == "hc_vault" and users_vault and users_vault[1] == server[1]:
            return True
        if not (trusted := is_named(server[2], self._trusted_hosts)):
            self._hosts_refused[server[2]] = None
        return trusted


def entries_in(metadata: Json) -> list[tuple[str, Any]]:
    """Each key of a `sops` block, with its type."""
    found = []
    for name, value in metadata.items():
        for entry in value if isinstance(value, list) else ():
            is_group = name == "key_groups" and isinstance(entry, dict)
            found += entries_in(entry) if is_group else [(name, entry)]
    return found


def only(metadata: Json, types: set[str]) -> Json:
    """The `sops` block with its settings, and the keys of these types."""
    kept = {}
    for name, value in metadata.items():
        if name == "key_groups" and isinstance(value, list):
            kept[name] = [only(group, types) for group in value if isinstance(group, dict)]
        elif isinstance(value, list) if name in types else _is_setting(name, value):
            kept[name] = value
    return kept


def _is_setting(name: str, value: Any) -> bool:
    return isinstance(value, str | int) and "__" not in name
