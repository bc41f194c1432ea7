"""Which hosts a repository may have us contact, and which of them may see the user's logins."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from core.config.urls import GitUrl, hide_credentials
from core.model.errors import SourceError
from core.model.structs import replace


class Trust(Struct, frozen=True):
    """The default trusts no host."""

    named_hosts: Sequence[str] = ()  # with --trust-host
    # The repository's own addresses. A function, since finding them may run git.
    homes: Callable[[], Sequence[GitUrl]] = tuple
    remote_host: str = ""  # where the repository that asks was fetched from, if it was
    config_is_users: bool = False

    def allows_login(self, url: str, *, from_config: bool = False) -> bool:
        """False: contact it anonymously. Raises SourceError when it may not be contacted at all."""
        scheme, host = _scheme_and_host(url)
        if (from_config and self.config_is_users) or is_named(host, self.named_hosts):
            return True
        self.refuse_if_local(host)
        own = [home for home in self.homes() if is_named(host, [home.host])]
        # Plain HTTP would give away credentials that the source itself sends encrypted.
        return any(scheme in ("https", "oci", "ssh", home.scheme) for home in own)

    def of_content_from(self, url: str) -> Trust:
        """For what was fetched from that address, such as a chart. It is remote, if we are not."""
        return replace(self, remote_host=self.remote_host or _scheme_and_host(url)[1])

    def refuse_if_local(self, host: str) -> None:
        """What listens on loopback or the local link often answers anyone who can reach it."""
        if not self.remote_host or is_named(host, [self.remote_host, *self.named_hosts]):
            return
        if is_local(host) and not is_named(host, [home.host for home in self.homes()]):
            raise SourceError(
                f"a remote repository may not make us contact {host}, which is on this machine "
                f"or its link; pass --trust-host {host} to allow that"
            )


def is_named(host: str, named_hosts: Sequence[str]) -> bool:
    return host.strip("[]").lower() in (named.strip("[]").lower() for named in named_hosts)


def is_local(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):  # a proxy may know the name, and it is not on this machine
        return False
    addresses = [ipaddress.ip_address(each[4][0]) for each in found]
    unmapped = (getattr(address, "ipv4_mapped", None) or address for address in addresses)
    return any(each.is_loopback or each.is_link_local or each.is_unspecified for each in unmapped)


def _scheme_and_host(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    # Programs disagree on which host an address with these signs names.
    if not parts.hostname or "%" in parts.hostname or "\\" in parts.netloc:
        raise SourceError(f"{hide_credentials(url).partition('?')[0]} names no valid host")
    return parts.scheme, parts.hostname
