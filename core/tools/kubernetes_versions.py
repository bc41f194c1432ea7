"""The versions of Kubernetes that a sandbox can run."""

from __future__ import annotations

import re

from core.model.errors import GitopsError

# Oldest first: one pinned release of each minor version.
RELEASES = ("1.25.3", "1.29.4", "1.30.3", "1.31.4", "1.32.3", "1.33.4", "1.34.3")
BY_MINOR = {release.rpartition(".")[0]: release for release in RELEASES}


def release_for(version: str) -> str:
    """The pinned release of that minor version, which may be written as a cluster reports it."""
    match = re.fullmatch(r"v?(\d+\.\d+)(\.\d+([-+].+)?)?", version)
    if not match or match[1] not in BY_MINOR:
        raise GitopsError(
            f"unknown Kubernetes version {version!r}; known versions: {', '.join(BY_MINOR)}"
        )
    return BY_MINOR[match[1]]
