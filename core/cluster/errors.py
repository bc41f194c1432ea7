"""The ways in which a request fails, or is warned about."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from core.model import fast_json
from core.model.errors import ClusterError
from core.model.keys import Json, dig

_RBAC_DENIAL = re.compile(r'User ".*" cannot \w+ (resource|path)')
_LONGEST_PAGE = 1 << 20
_WARNING = re.compile(r'(\d{3}) \S+ "((?:[^"\\]|\\.)*)"')
# The server answers 500 to these faults of the object itself; a retry cannot help.
_LASTING_500 = re.compile(
    r"failed to create typed|duplicate entries|not declared in schema|failed to convert"
    r"|failed to prune|request is too large|larger than max|failed calling webhook"
    r"|conversion webhook|cannot be handled as"
)


class Unreachable(ClusterError):
    """No answer came. A write may or may not have taken effect."""


class NoKubeconfig(ClusterError):
    """There is no kubeconfig file at all."""


class LoginError(ClusterError):
    """There are no credentials, or the server does not accept them."""


class ReadOnlyError(ClusterError):
    """A write was attempted in read-only mode, and never left this process."""


class ApiError(ClusterError):
    """The server answered, and said no. Its text is masked; `unmasked` and `causes` decide."""

    def __init__(
        self,
        status: int,
        message: str,
        causes: tuple[Json, ...] = (),
        mask: Callable[[str], str] = str,
    ) -> None:
        super().__init__(status)
        self._mask = mask
        self.status = status
        self.unmasked = message
        self.causes = causes
        self.retry_after = 0.0  # the seconds that the server asked for

    def __str__(self) -> str:
        """Masked only now: that is slow the first time, and most refusals are never shown."""
        text = self._mask(self.unmasked)
        return text[:4000] if text.startswith("HTTP ") else text  # a proxy's page

    @property
    def lacks_rights(self) -> bool:
        """Admission and quotas answer 403 too; this is true for authorization alone."""
        return self.status == 403 and _RBAC_DENIAL.search(self.unmasked) is not None

    @property
    def names_missing_object(self) -> bool:
        # A proxy's 404, or one for a kind that is not served, says nothing about the object.
        return self.status == 404 and self.unmasked.endswith('" not found')

    @property
    def passing(self) -> bool:
        if self.status == 500:
            return _LASTING_500.search(self.unmasked) is None
        return self.status in (408, 429, 502, 503, 504)


def parse_failure(status: int, content: bytes) -> tuple[str, tuple[Json, ...]]:
    """The message and causes of a failed reply, which may be plain text or a proxy's HTML."""
    try:
        reply = fast_json.loads(content)
    except ValueError:
        reply = None
    if isinstance(message := dig(reply, "message"), str):
        causes = dig(reply, "details", "causes") or ()
        return message, tuple({"message": ""} | each for each in causes if isinstance(each, dict))
    text = " ".join(
        re.sub(r"<[^<>]*>", " ", content[:_LONGEST_PAGE].decode(errors="replace")).split()
    )
    return f"HTTP {status}{': ' if text else ''}{text}", ()


def parse_warnings(headers: Iterable[str]) -> list[str]:
    """Kubernetes' own have the code 299. A proxy may join several headers into one."""
    found = _WARNING.findall(", ".join(headers))
    return [re.sub(r"\\(.)", r"\1", text) for code, text in found if code == "299" and text]
