"""Git URLs: taking out their credentials, and telling when two name one repository."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote

from msgspec import Struct

from core.config.git_hosts import usual_name
from core.model.errors import SourceError
from core.model.structs import Hidden, RedactedRepr

_SCHEMES = ("https", "http", "ssh", "git", "file")
_DEFAULT_PORTS = {"https": "443", "http": "80", "git": "9418"}
_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
_URL = re.compile(rf"(?:(?P<user>[^/]*)@)?{_HOST}(?::(?P<port>[0-9]+))?(?P<path>/.*)")
_SCP = re.compile(rf"(?:(?P<user>\w[\w.+-]*)@)?{_HOST}:(?P<path>[^:-].*)")
_CREDENTIALS = re.compile(r"\b([a-z][a-z0-9+]{1,15}://)(\S{0,2000})@", re.IGNORECASE)


class GitUrl(RedactedRepr, Struct, frozen=True):
    address: str  # without credentials: safe to show, to store and to pass to git
    scheme: str
    host: str  # "" for a repository on this machine
    port: str
    path: str
    credentials: Hidden[tuple[str, str] | None] = None

    @property
    def normalised(self) -> str:
        """The same for the SSH and the HTTPS address of a repository."""
        return usual_name(self._plain_name, self.scheme, self.port)

    @property
    def _plain_name(self) -> str:
        path = self.path.rstrip("/").removesuffix(".git").rstrip("/")
        if not self.host:
            return f"file://{path}"
        usual = self.scheme == "ssh" or self.port in ("", _DEFAULT_PORTS[self.scheme])
        return f"{self.host}{'' if usual else ':' + self.port}/{path.lstrip('/').lower()}"

    @property
    def server(self) -> str:
        """What goes before a project's path, to reach another project on the same host."""
        start = self.address.removesuffix(self.path)
        return start if start.endswith(":") else f"{start}/"


def is_url(text: str) -> bool:
    return "://" in text or bool(_SCP.fullmatch(text))


def local_url(path: str | os.PathLike[str]) -> GitUrl:
    real = os.path.realpath(path)
    return GitUrl(real, "file", "", "", real)


def parse_url(text: str) -> GitUrl:
    scheme, separator, rest = text.partition("://")
    scheme = scheme.lower().removeprefix("git+") if separator else "ssh"
    if scheme == "file" and "\0" not in unquote(rest):
        return local_url(unquote(rest.removeprefix("localhost")))
    found = _URL.fullmatch(rest) if separator else _SCP.fullmatch(text)
    # An "@" after a ":" and a "/" is the end of a password with an unescaped "/" in it.
    if (
        not found
        or scheme not in _SCHEMES
        or not unquote(text).isprintable()
        or (found["user"] or "").startswith("-")
        or (separator and found["port"] and "@" in found["path"])
    ):
        raise SourceError(
            f"{hide_credentials(text)} is not a Git URL: use https://HOST/PATH, ssh://HOST/PATH, "
            "USER@HOST:PATH or file:///PATH, and percent-encode signs in a password"
        )
    host, path = found["host"].lower(), found["path"]
    if not separator:
        return GitUrl(text, "ssh", host, "", path)
    port = found["port"] or ""
    user, _, password = (found["user"] or "").partition(":")
    login = f"{user}@" if user and scheme == "ssh" else ""
    credentials = (unquote(user), unquote(password)) if found["user"] and not login else None
    address = f"{scheme}://{login}{host}{':' if port else ''}{port}{path}"
    return GitUrl(address, scheme, host, port, path, credentials)


def hide_credentials(text: str) -> str:
    """Takes them out of every URL in the text. An SSH user's name is no secret, and stays."""

    def hidden(found: re.Match[str]) -> str:
        scheme, login = found.groups()
        if "ssh" in scheme.lower():
            return f"{scheme}{login.partition(':')[0]}@"
        return found[0] if "/" in login and ":" not in login and "@" not in login else scheme

    return _CREDENTIALS.sub(hidden, text)
