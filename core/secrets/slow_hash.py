"""A hash of secret values that may be stored, since it is too slow to guess them by."""

from __future__ import annotations

import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

# Each thread that has run scrypt keeps its 16 MB, so one thread runs them all.
_THREAD = ThreadPoolExecutor(1, thread_name_prefix="scrypt")


@lru_cache(maxsize=4096)
def slow_hash(digest: bytes, salt: str, length: int = 64) -> bytes:
    """Of the values' SHA-256. It blocks for 50 ms."""
    hashing = _THREAD.submit(
        hashlib.scrypt, digest, salt=salt.encode(), n=2**14, r=8, p=1, dklen=length
    )
    return hashing.result()
