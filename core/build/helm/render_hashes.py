"""Hashes of renders. One that was seen before cannot be random, which saves a second render."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from core.folders import cache_folder
from core.model.fast_json import canonical
from core.model.keys import Json
from core.secrets.fields import is_secret, with_data_alone
from core.secrets.slow_hash import slow_hash


def sealed(value: object, salt: str) -> str:
    """Slow and salted, since values may be secret and the hash is stored."""
    plain = hashlib.sha256(canonical(value)).digest()
    return slow_hash(plain, salt, 16).hex()


def hash_of_objects(bodies: Iterable[Json], salt: str) -> str:
    """A chart often writes a new password as stringData, and the one it finds again as data."""
    return sealed([with_data_alone(body) if is_secret(body) else body for body in bodies], salt)


def is_known_stable(render: str, salt: str) -> bool:
    with suppress(OSError):
        return _note(salt).read_bytes() == render.encode()
    return False


def note_stable(render: str, salt: str) -> None:
    with suppress(OSError):
        _note(salt).parent.mkdir(exist_ok=True)
        _note(salt).write_text(render)


def _note(salt: str) -> Path:
    return cache_folder() / "renders-v1" / hashlib.sha256(salt.encode()).hexdigest()
