"""How git reaches a remote: with the user's credentials, or with none."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec import Struct, field

from core.config.urls import GitUrl
from core.model.errors import SourceError
from core.model.structs import Hidden, RedactedRepr
from core.source import git

_SSH = "ssh -o BatchMode=yes -o ConnectTimeout=15 -o ServerAliveInterval=10"
_HELPER_DEADLINE = 30.0
_STALL = ("http.lowSpeedLimit=1", "http.lowSpeedTime=60")
# Credentials travel in the environment, which other users cannot read, unlike arguments.
_HELPER = (
    '!f() { test "$1" != get || printf "username=%s\\npassword=%s\\n" '
    '"$GITOPS_TUI_GIT_USER" "$GITOPS_TUI_GIT_PASSWORD"; }; f'
)
_CREDENTIAL_VARIABLES = (
    "GIT_ASKPASS",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_CONFIG_GLOBAL",
    "XDG_CONFIG_HOME",
    "NETRC",
)
_REMEDIES = {
    "host key verification failed": "check the host's key and add it to known_hosts: ssh {host}",
    "permission denied (": "load your key into ssh-agent with ssh-add; no passphrase is asked for",
    "could not read username": "set up a Git credential helper; no password is asked for",
    "authentication failed": "check the credentials that Git has for {host}",
}


class Access(RedactedRepr, Struct):
    settings: list[str] = field(default_factory=lambda: list(_STALL))
    environment: Hidden[dict[str, str | None]] = field(default_factory=dict)


def access_to(url: GitUrl, trusted: bool, repository: Path) -> Access:
    access = Access() if trusted else _anonymous(url, repository)
    if url.credentials:
        # The empty helper drops the user's own, which would store what the URL holds.
        scope = url.server.rstrip("/")
        access.settings += ["credential.helper=", f"credential.{scope}.helper={_HELPER}"]
        user, password = url.credentials
        if trusted and not password and (stored := stored_login(url.address, user, repository)):
            password = stored[1]  # with none, the user's name may itself be a token
        access.environment |= {"GITOPS_TUI_GIT_USER": user, "GITOPS_TUI_GIT_PASSWORD": password}
    if url.scheme == "ssh" and not (
        os.environ.get("GIT_SSH_COMMAND")
        or os.environ.get("GIT_SSH")
        or git.ask(repository, "config", "--get", "core.sshCommand")
    ):
        access.environment["GIT_SSH_COMMAND"] = _SSH
    return access


def stored_login(address: str, user: str, folder: Path) -> tuple[str, str] | None:
    """The user and the password that Git's credential helpers have for the address."""
    question = f"url={address}\n" + (f"username={user}\n" if user else "")
    try:
        answer = git.run(
            folder,
            "credential",
            "fill",
            text_in=question,
            environment=git.online(),
            deadline=_HELPER_DEADLINE,
        )
    except git.GitFailed:
        return None
    fields = dict(line.partition("=")[::2] for line in answer.split("\n"))
    return fields.get("username", user), fields.get("password", "")


def refuse_if_unsafe(url: GitUrl, trusted: bool) -> None:
    if not trusted and url.scheme == "file":
        raise SourceError(f"a remote repository may not make us read {url.path} on this machine")
    if not trusted and url.scheme == "ssh":
        raise SourceError(
            f"the repository asks for {url.address}, and SSH would offer your keys to "
            f"{url.host}; pass --trust-host {url.host} to allow that"
        )


def _anonymous(url: GitUrl, repository: Path) -> Access:
    """Hides ~/.netrc and every Git config, but for what it takes to get through a proxy."""
    access = Access()
    for name in ("http.proxy", "http.sslCAInfo", "http.sslCAPath"):
        value = git.ask(repository, "config", "--get-urlmatch", name, url.address)
        if value is not None and name == "http.proxy":  # it may hold a password
            access.environment |= {"http_proxy": value, "https_proxy": value}
        elif value:
            access.settings.append(f"{name}={os.path.expanduser(value)}")
    access.environment |= dict.fromkeys(_CREDENTIAL_VARIABLES)
    access.environment |= {
        "HOME": str(repository),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": "https:http:git",
    }
    return access


def explained(error: SourceError, url: GitUrl, trusted: bool) -> SourceError:
    said = str(error)
    remedy = next((text for sign, text in _REMEDIES.items() if sign in said.lower()), None)
    if remedy and not trusted:
        remedy = "no credentials were sent; pass --trust-host {host} to send yours"
    advice = f" ({remedy.format(host=url.host)})" if remedy else ""
    return SourceError(f"cannot fetch {url.address}: {said}{advice}")
