"""Charts from HTTP and OCI repositories, with Helm's own logins, into the cache."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from core.build.helm.lenient import read_map
from core.build.helm.program import ask_helm
from core.build.helm.schemas import vet_schemas
from core.build.tools import ToolFailed
from core.config.urls import hide_credentials
from core.config.values import HelmOptions
from core.model.errors import InputError, Problem
from core.source.cache import CHARTS, cached_folder
from core.source.trust import Trust

_CHECK_NAME = "check the chart's name and version, and the address"
_EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_DENIED = re.compile(r"\b40[13]\b(?!/)|unauthorized|denied|credential", re.IGNORECASE)
_ABSENT = re.compile(r"not found|no chart|matching|unable to locate|\b404\b(?!/)", re.IGNORECASE)


class Wanted(NamedTuple):
    repository: str  # a URL, or @NAME for one that `helm repo add` has named
    name: str
    version: str  # exact, a range, or "" for the newest

    @classmethod
    def by(cls, options: HelmOptions) -> Wanted:
        return cls(options.repository or "", options.chart or "", options.version or "")

    @property
    def is_exact(self) -> bool:
        return _EXACT_VERSION.fullmatch(self.version) is not None


class Pulled(NamedTuple):
    wanted: Wanted
    version: str
    folder: Path
    from_config: bool

    def __str__(self) -> str:
        repository, name, asked = self.wanted
        resolved = "" if asked == self.version else f" (the newest of {asked or 'all'})"
        return f"chart {name} {self.version}{resolved} from {hide_credentials(repository)}"


def pull(wanted: Wanted, trust: Trust, *, from_config: bool = False) -> Pulled:
    """An exact version is pulled once. A range asks the repository each time."""
    if not re.fullmatch(r"\w[\w.-]*", wanted.name):
        raise InputError([Problem(f'"{wanted.name}" is not the name of a chart')])
    if "://" not in wanted.repository:
        wanted = wanted._replace(repository=_known_repository(wanted)[1])
    if not wanted.repository.startswith(("https://", "http://", "oci://")):
        remedy = "give an https:// or oci:// URL, or a name from `helm repo add`"
        raise InputError([Problem(_failure(wanted, remedy, "helm knows no such repository"))])
    logins = trust.allows_login(wanted.repository, from_config=from_config)

    def kept(version: str, source: Callable[[Path], Path]) -> Pulled:
        def fill(draft: Path) -> None:
            with tempfile.TemporaryDirectory(dir=draft) as scratch:
                shutil.move(source(Path(scratch)), draft / wanted.name)

        key = f"{wanted.repository.rstrip('/')}\n{wanted.name}\n{version}\n{logins}\nrelease"
        folder = cached_folder(CHARTS, key, fill)
        vet_schemas(folder / wanted.name, wanted.name, trust.of_content_from(wanted.repository))
        return Pulled(wanted, version, folder / wanted.name, from_config)

    if wanted.is_exact:
        return kept(wanted.version, lambda scratch: _fetch(wanted, scratch, logins))
    with tempfile.TemporaryDirectory(prefix="gitops-tui-") as scratch:
        chart = _fetch(wanted, Path(scratch), logins)
        header = read_map((chart / "Chart.yaml").read_bytes(), f"{wanted.name}/Chart.yaml")
        return kept(str(header.get("version")), lambda _: chart)


def _fetch(wanted: Wanted, scratch: Path, logins: bool) -> Path:
    try:
        _run_pull(wanted, scratch, logins)
    except ToolFailed as error:
        cause = str(error).removeprefix(f"helm failed on the chart {wanted.name}: ")
        message = _failure(wanted, _remedy(wanted, cause, logins), cause)
        raise InputError([Problem(message)]) from None
    headers = list(scratch.glob("landing/*/Chart.yaml"))
    if len(headers) != 1:
        raise InputError([Problem(_failure(wanted, _CHECK_NAME, "its archive has no chart"))])
    return headers[0].parent


def _run_pull(wanted: Wanted, scratch: Path, logins: bool) -> None:
    repository, name, version = wanted
    indexes = f"--repository-cache={scratch}"
    command = ["pull", "--untar", f"--untardir={scratch}/landing", indexes, f"--version={version}"]

    def helm(*arguments: str) -> None:
        ask_helm(arguments, f"the chart {name}", None if logins else scratch)

    if repository.startswith("oci://"):
        reference = f"{repository.rstrip('/')}/{name}"
        try:
            helm(*command, "--", reference)
        except ToolFailed as error:
            # Docker's rule: only a registry on this machine may do without TLS.
            local = _LOOPBACK.fullmatch(urlsplit(repository).hostname or "")
            if not (local and "HTTP response to HTTPS client" in str(error)):
                raise
            helm(*command, "--plain-http", "--", reference)
    elif logins and (alias := _known_repository(wanted)[0]):
        # Only under its alias does helm use a repository's login.
        helm("repo", "update", indexes, "--", alias)
        helm(*command, "--", f"{alias}/{name}")
    else:
        helm(*command, f"--repo={repository}", "--", name)


def _known_repository(wanted: Wanted) -> tuple[str | None, str]:
    """Its alias and URL, if the user has added it to helm."""
    with suppress(ToolFailed, ValueError):  # some versions of helm fail when there is none
        listing = ask_helm(["repo", "list", "--output=json"], f"the chart {wanted.name}")
        for alias, url in ((known["name"], known["url"]) for known in json.loads(listing)):
            if wanted.repository.rstrip("/") in (url.rstrip("/"), f"@{alias}", f"alias:{alias}"):
                return alias, url
    return None, wanted.repository


def _remedy(wanted: Wanted, cause: str, logins: bool) -> str:
    url = urlsplit(repository := hide_credentials(wanted.repository))
    if not _DENIED.search(cause):
        return _CHECK_NAME if _ABSENT.search(cause) else "check the address, and the network"
    if not logins:
        return f"no login was sent; pass --trust-host {url.hostname} to send Helm's"
    if url.scheme == "oci":
        return f"log in with `helm registry login {url.netloc}`"
    return f"log in with `helm repo add NAME {repository} --username USER`"


def _failure(wanted: Wanted, remedy: str, cause: str) -> str:
    chart, repository = f"{wanted.name} {wanted.version}", hide_credentials(wanted.repository)
    return f"cannot pull the chart {chart.strip()} from {repository} ({remedy}): {cause}"
