"""Reads kubeconfig files by kubectl's rules. It never writes one."""

from __future__ import annotations

import base64
import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from core.model.errors import ClusterError
from core.model.keys import Json
from core.model.text import some_of

_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Target:
    """One context, resolved once: a later `kubectl config use-context` does not move it."""

    context: str
    server: str
    namespace: str | None
    cluster: Json = field(repr=False)
    user: Json = field(repr=False)
    kubeconfig: str | None = None  # the file that was asked for, if one was

    def renewed(self) -> Target:
        """With the credentials that the kubeconfig holds now, provided they are for this server."""
        with contextlib.suppress(ClusterError):
            if (now := load_target(self.kubeconfig, self.context)).server == self.server:
                return now
        return self


def load_target(kubeconfig: str | None, context: str | None) -> Target:
    files = _files(kubeconfig)
    if not files:
        if context is None and (inside := _in_cluster()) is not None:
            return inside
        looked = os.environ.get("KUBECONFIG") or "~/.kube/config"
        raise ClusterError(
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
    chosen = merged["contexts"][name]
    cluster = merged["clusters"].get(str(chosen.get("cluster")), {})
    user = merged["users"].get(str(chosen["user"])) if chosen.get("user") else {}
    if user is None:
        raise ClusterError(f'context "{name}": user "{chosen["user"]}" is not in the kubeconfig')
    namespace = str(chosen.get("namespace") or "") or None
    return Target(name, _server(name, cluster), namespace, cluster, user, kubeconfig)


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


def _merge(files: list[Path]) -> tuple[str, dict[str, dict[str, Json]]]:
    """The first file that sets a name wins it whole."""
    current = ""
    merged: dict[str, dict[str, Json]] = {section: {} for section in _SECTIONS}
    for path in files:
        content = _read(path)
        try:
            current = current or str(content.get("current-context") or "")
            for section, inner in _SECTIONS.items():
                for entry in content.get(section) or ():
                    anchored = _anchor_paths(dict(entry.get(inner) or {}), path.absolute().parent)
                    merged[section].setdefault(str(entry["name"]), anchored)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ClusterError(f"{path}: not a kubeconfig: it has the wrong shape") from None
    return current, merged


def _read(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except OSError as error:
        raise ClusterError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own text would quote the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else str(path)
        raise ClusterError(f"{place}: the kubeconfig is not valid YAML") from None


def _anchor_paths(entry: Json, folder: Path) -> Json:
    for name in _PATH_FIELDS:
        if entry.get(name):
            entry[name] = str(folder / entry[name])
    if (plugin := entry.get("exec")) and os.sep in plugin["command"]:
        entry["exec"] = plugin | {"command": str(folder / plugin["command"])}
    return entry


def _in_cluster() -> Target | None:
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    if not host or not os.path.exists(_SERVICE_ACCOUNT / "token"):
        return None
    address = f"[{host}]" if ":" in host else host
    return Target(
        "in-cluster",
        f"https://{address}:{os.environ.get('KUBERNETES_SERVICE_PORT', '443')}",
        (_SERVICE_ACCOUNT / "namespace").read_text().strip(),
        {"certificate-authority": str(_SERVICE_ACCOUNT / "ca.crt")},
        {"tokenFile": str(_SERVICE_ACCOUNT / "token")},
    )
