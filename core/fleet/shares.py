"""Which replica of a watcher a project falls to."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

# With fewer projects, every replica follows them all, and none has to wait for a dead one's.
DIVIDED_FROM = 100


def replica_for(project: str, replicas: Collection[str]) -> str:
    """By rendezvous hashing: a replica that comes or goes moves its own share, and no other."""
    return max(
        replicas, key=lambda replica: hashlib.sha256(f"{replica} {project}".encode()).digest()
    )
