"""The ways in which a request fails."""

from __future__ import annotations

import re

from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, dig

_RBAC_DENIAL = re.compile(r'User ".*" cannot \w+ (resource|path)')
# The server answers 500 to these faults of the object itself; a retry cannot help.
_LASTING_500 = re.compile(
    r"failed to create typed|duplicate entries|not declared in schema|failed to convert"
    r"|failed to prune|request is too large|larger than max|failed calling webhook"
    r"|conversion webhook|cannot be handled as"
)


class Unreachable(ClusterError):
    """No answer came. A write may or may not have taken effect."""


class LoginError(ClusterError):
    """There are no credentials, or the server does not accept them."""


class ReadOnlyError(ClusterError):
    """A write was attempted in read-only mode, and never left this process."""


class ApiError(ClusterError):
    """The server answered, and said no."""

    def __init__(self, status: int, message: str, causes: tuple[Json, ...] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.causes = causes

    @property
    def lacks_rights(self) -> bool:
        """Admission and quotas answer 403 too; this is true for authorization alone."""
        return self.status == 403 and _RBAC_DENIAL.search(str(self)) is not None

    @property
    def passing(self) -> bool:
        if self.status == 500:
            return _LASTING_500.search(str(self)) is None
        return self.status in (408, 429, 502, 503, 504)


def parse_failure(status: int, content: bytes) -> tuple[str, tuple[Json, ...]]:
    """The message and causes of a failed reply, which may be plain text or a proxy's HTML."""
    try:
        reply = fast_json.loads(content)
    except ValueError:
        reply = None
    if isinstance(message := dig(reply, "message"), str):
        causes = dig(reply, "details", "causes") or ()
        return message, tuple(cause for cause in causes if isinstance(cause, dict))
    text = " ".join(re.sub(r"<[^>]*>", " ", content[:4000].decode(errors="replace")).split())
    return f"HTTP {status}{': ' if text else ''}{text}", ()
