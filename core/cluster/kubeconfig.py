"""Reads kubeconfig files by kubectl's rules."""

from __future__ import annotations

import base64
import contextlib
import copy
import os
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
import yaml
from msgspec import Struct

from core.cluster.errors import NoKubeconfig
from core.model.errors import ClusterError
from core.model.keys import Json, dig
from core.model.structs import Hidden, RedactedRepr
from core.model.text import some_of

IN_CLUSTER = "in-cluster"  # the context of a pod that has no kubeconfig
_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Target(RedactedRepr, Struct, frozen=True):
    """One context, resolved once: a later `kubectl config use-context` does not move it."""

    context: str
    server: str
    namespace: str | None
    cluster: Hidden[Json]
    user: Hidden[Json]
    kubeconfig: str | None = None  # the file that was asked for, if one was
    user_name: str = ""
    user_file: str = ""  # the file that defines the user

    def renewed(self) -> Target:
        """With the credentials that the kubeconfig holds now, provided they are for this server."""
        with contextlib.suppress(ClusterError):
            if (now := load_target(self.kubeconfig, self.context)).server == self.server:
                return now
        return self


class _Entry(NamedTuple):
    settings: Json
    file: Path


def load_target(kubeconfig: str | None, context: str | None) -> Target:
    files = _files(kubeconfig)
    if not files:
        if context in (None, IN_CLUSTER) and (inside := _in_cluster()) is not None:
            return inside
        looked = os.environ.get("KUBECONFIG") or "~/.kube/config"
        raise NoKubeconfig(
            f"no cluster: there is no kubeconfig at {looked}. "
            "Pass --kubeconfig, or try --sandbox or `gitops-tui demo`"
        )
    current, merged = _merge(files)
    name = context or current
    known = some_of(sorted(merged["contexts"]), 8) or "none"
    if not name:
        raise ClusterError(f"no cluster: no current context; pass --context (known: {known})")
    if name not in merged["contexts"]:
        raise ClusterError(f'context "{name}" is not in the kubeconfig (known: {known})')
    chosen = merged["contexts"][name].settings
    user_name, nothing = str(chosen.get("user") or ""), _Entry({}, Path())
    if user_name and user_name not in merged["users"]:
        raise ClusterError(f'context "{name}": user "{user_name}" is not in the kubeconfig')
    cluster = _anchored(merged["clusters"].get(str(chosen.get("cluster")), nothing))
    user = merged["users"][user_name] if user_name else nothing
    _check_user(user_name, user)
    namespace = str(chosen.get("namespace") or "") or None
    server, home = _server(name, cluster), str(user.file)
    return Target(name, server, namespace, cluster, _anchored(user), kubeconfig, user_name, home)


def list_contexts(kubeconfig: str | None) -> dict[str, tuple[str, str]]:
    """Each context's cluster: its name and its URL."""
    merged, found = _merge(_files(kubeconfig))[1], {}
    for name, context in merged["contexts"].items():
        cluster = str(context.settings.get("cluster"))
        settings = merged["clusters"].get(cluster, _Entry({}, Path())).settings
        found[name] = cluster, str(settings.get("server") or "")
    return found


def material(entry: Json, name: str) -> bytes | None:
    """A certificate or key, given inline under NAME-data or as a file under NAME."""
    try:
        if inline := entry.get(f"{name}-data"):
            return base64.b64decode(inline)
        return Path(entry[name]).read_bytes() if entry.get(name) else None
    except OSError as error:
        raise ClusterError(f"kubeconfig: {name} {error.filename}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise ClusterError(f"kubeconfig: {name}-data is not base64") from None


def _server(context: str, cluster: Json) -> str:
    server = str(cluster.get("server") or "").rstrip("/")
    if server and "://" not in server:
        server = f"https://{server}"
    try:
        parts = urlsplit(server)
        if parts.hostname and parts.scheme in ("http", "https") and parts.port != 0:
            return server
    except ValueError:
        pass
    raise ClusterError(f'context "{context}": its cluster has no valid server address')


def _files(explicit: str | None) -> list[Path]:
    if explicit:
        return [Path(explicit).expanduser()]
    listed = [Path(part) for part in os.environ.get("KUBECONFIG", "").split(os.pathsep) if part]
    return [path for path in listed or [Path.home() / ".kube/config"] if os.path.exists(path)]


def _merge(files: list[Path]) -> tuple[str, dict[str, dict[str, _Entry]]]:
    """The first file that sets a name wins it whole. What is not used is not checked."""
    current = ""
    merged: dict[str, dict[str, _Entry]] = {section: {} for section in _SECTIONS}
    for path in files:
        content = _read(path)
        try:
            current = current or str(content.get("current-context") or "")
            for section, inner in _SECTIONS.items():
                for entry in content.get(section) or ():
                    found = _Entry(dict(entry.get(inner) or {}), path.absolute())
                    merged[section].setdefault(str(entry.get("name", "")), found)
        except (AttributeError, TypeError, ValueError):
            raise ClusterError(f"{path}: not a kubeconfig: it has the wrong shape") from None
    return current, merged


def _read(path: Path) -> Any:
    try:
        documents = yaml.load_all(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return next(documents, None) or {}
    except OSError as error:
        raise ClusterError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own text would quote the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else str(path)
        raise ClusterError(f"{place}: the kubeconfig is not valid YAML") from None


class _Variable(msgspec.Struct):
    name: str


class _Plugin(msgspec.Struct):
    command: Annotated[str, msgspec.Meta(min_length=1)]
    args: list[Any] | None = None
    env: list[_Variable] | None = None


class _Provider(msgspec.Struct):
    name: str
    config: dict[str, Any] | None = None


class _User(msgspec.Struct, rename="kebab"):
    """The parts of a user that have a shape."""

    exec: _Plugin | None = None
    auth_provider: _Provider | None = None
    as_groups: list[Any] | None = None
    as_user_extra: dict[str, list[Any]] | None = None


def _check_user(name: str, user: _Entry) -> None:
    try:
        msgspec.convert({key: value for key, value in user.settings.items() if value}, _User)
    except msgspec.ValidationError as error:
        raise ClusterError(f'{user.file}: user "{name}": {error}') from None


def _anchored(entry: _Entry) -> Json:
    """Paths are relative to the file that holds them."""
    settings, folder = copy.deepcopy(entry.settings), entry.file.parent
    paths = [(settings, name) for name in _PATH_FIELDS]
    if os.sep in (dig(settings, "exec", "command") or ""):
        paths.append((settings["exec"], "command"))
    for holder, name in paths:
        if holder.get(name):
            holder[name] = str(folder / str(holder[name]))
    return settings


def _in_cluster() -> Target | None:
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    if not host or not os.path.exists(_SERVICE_ACCOUNT / "token"):
        return None
    address = f"[{host}]" if ":" in host else host
    return Target(
        IN_CLUSTER,
        f"https://{address}:{os.environ.get('KUBERNETES_SERVICE_PORT', '443')}",
        (_SERVICE_ACCOUNT / "namespace").read_text().strip(),
        {"certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")},
        {"tokenFile": str(_SERVICE_ACCOUNT / "token")},
    )
