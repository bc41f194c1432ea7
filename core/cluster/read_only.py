"""Decides which requests may leave in read-only mode."""

from __future__ import annotations

import re
from collections.abc import Mapping

_SELF_REVIEWS = frozenset(
    {
        "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews",
    }
)
# A GET on these opens a stream that can change things.
_CONNECTS = re.compile(
    r"/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(exec|attach|proxy)(/|$)"
)


def changes_nothing(method: str, path: str, query: Mapping[str, str]) -> bool:
    if _CONNECTS.match(path):
        return False
    if method == "PATCH":
        return query.get("dryRun") == "All"
    return method == "GET" or (method == "POST" and path in _SELF_REVIEWS)
