"""The API server that helm is shown. It takes only GET, and passes reads on to our own client.

So helm never holds a credential, read-only mode covers it, and we know what a chart has read.
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from core.build.helm_release import ClusterView
from core.cluster.values import Discovery
from core.model.errors import GitopsError, as_failure
from core.model.fast_json import canonical
from core.model.keys import Json, dig


class Api(NamedTuple):
    version: str  # with its group, as in apiVersion
    kind: str
    plural: str
    namespaced: bool


def served_apis(discovery: Discovery) -> frozenset[Api]:
    found = (
        discovery.find(first.group, first.kind, version)
        for first in discovery.preferred()
        for version in discovery.versions(first.group, first.kind)
    )
    return frozenset(Api(r.api_version, r.kind, r.plural, r.namespaced) for r in found if r)


def capability_flags(version: Json | None, served: Iterable[Api]) -> list[str]:
    """Tell helm a cluster's version and APIs as Argo CD does, and let it read nothing."""
    names = {name for api in served for name in (api.version, f"{api.version}/{api.kind}")}
    number = re.split("[-+]", str(dig(version, "gitVersion")))[0]
    return [f"--kube-version={number}", *(f"--api-versions={name}" for name in sorted(names))]


def not_given(flags: Iterable[str], given: Iterable[str]) -> list[str]:
    """Those of the flags whose name is not among the given ones."""
    names = {flag.partition("=")[0] for flag in given}
    return [flag for flag in flags if flag.partition("=")[0] not in names]


def defined_apis(bodies: Iterable[Json]) -> Iterator[Api]:
    for body in bodies:
        versions = dig(body, "spec", "versions")
        if body.get("kind") == "CustomResourceDefinition" and isinstance(versions, list):
            spec = body["spec"]
            kind, plural = (str(dig(spec, "names", name)) for name in ("kind", "plural"))
            for version in (dig(each, "name") for each in versions if dig(each, "served")):
                namespaced = spec.get("scope") != "Cluster"
                yield Api(f"{spec.get('group')}/{version}", kind, plural, namespaced)


class Reads:
    """What a chart has read from its cluster."""

    def __init__(self, cluster: ClusterView | None) -> None:
        self._cluster = cluster
        self._answers: dict[str, Json | None] = {}

    def get(self, path: str) -> Json | None:
        """Asked once, so that two renders differ only by the chart's own doing."""
        if self._cluster and path not in self._answers:
            self._answers[path] = self._cluster.get(path)
        return self._answers.get(path)

    def secrets(self) -> Iterator[str]:
        """The values of the Secrets among them."""
        for data in self._data_of_secrets():
            yield from map(_decoded, data.values())

    def replayed(self, stand_in: Callable[[str], str]) -> Reads:
        """The same answers and no others, with a stand-in for each value of a Secret."""
        again = Reads(None)
        again._answers = deepcopy(self._answers)
        for data in again._data_of_secrets():
            for key, stored in data.items():
                data[key] = base64.b64encode(stand_in(_decoded(stored)).encode()).decode()
        return again

    def hashes(self) -> dict[str, bytes]:
        return {path: hash_of(answer) for path, answer in self._answers.items()}

    def _data_of_secrets(self) -> Iterator[Json]:
        for answer in filter(None, self._answers.values()):
            if answer.get("kind") in ("Secret", "SecretList"):
                yield from (each.get("data") or {} for each in answer.get("items") or [answer])


def _decoded(stored: str | None) -> str:
    return base64.b64decode(stored or "").decode(errors="replace")


def hash_of(answer: Json | None) -> bytes:
    # A list's own resourceVersion moves with every write in the cluster.
    is_list = answer is not None and str(answer.get("kind")).endswith("List")
    return hashlib.sha256(canonical(dig(answer, "items") if is_list else answer)).digest()


class Gateway:
    def __init__(self, reads: Reads, served: Collection[Api], coming: Collection[Api]) -> None:
        self.failure: GitopsError | None = None
        self._reads = reads
        self._coming = {(api.version, api.plural) for api in coming}
        self._versions: dict[str, list[Api]] = defaultdict(list)
        for api in sorted({*served, *coming}):
            self._versions[api.version].append(api)

    @contextmanager
    def serving(self, folder: Path) -> Iterator[Path]:
        """Yields a kubeconfig in `folder`, which must be private: its URL is the password."""
        prefix, answer = f"/{secrets.token_hex(16)}", self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                given, path = self.path[: len(prefix)], self.path[len(prefix) :].partition("?")[0]
                allowed = secrets.compare_digest(given.encode(), prefix.encode())
                status, body = answer(path) if allowed else _refusal(403, "Forbidden")
                content = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_: Any) -> None:
                pass

        with _Server(("127.0.0.1", 0), Handler) as server:
            address = f"http://127.0.0.1:{server.server_address[1]}{prefix}"
            config = {
                "clusters": [{"name": "gateway", "cluster": {"server": address}}],
                "contexts": [{"name": "gateway", "context": {"cluster": "gateway"}}],
                "current-context": "gateway",
            }
            (file := folder / "kubeconfig").touch(0o600)
            file.write_text(json.dumps(config))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield file
            finally:
                server.shutdown()

    def _answer(self, path: str) -> tuple[int, Json]:
        try:
            found = self._find(path)
        except Exception as error:
            self.failure = as_failure(error)
            return _refusal(403, "Forbidden")
        return _refusal(404, "NotFound") if found is None else (200, found)

    def _find(self, path: str) -> Json | None:
        root, *steps = path.strip("/").split("/")
        if root == "version":
            return self._reads.get("/version")
        if root not in ("api", "apis"):
            return None
        if not steps:
            return {"kind": "APIVersions", "versions": ["v1"]} if root == "api" else self._groups()
        length = 1 if root == "api" else 2
        version, steps = "/".join(steps[:length]), steps[length:]
        if version not in self._versions:
            return None
        if not steps:
            return self._resources(version)
        if in_namespace := steps[0] == "namespaces" and len(steps) > 2:
            steps = steps[2:]
        api = next((each for each in self._versions[version] if each.plural == steps[0]), None)
        if api is None or steps[2:] or (steps[1:] and api.namespaced != in_namespace):
            return None
        if (version, steps[0]) in self._coming:
            return None if steps[1:] else {"apiVersion": version, "kind": "List", "items": []}
        return self._reads.get(path)

    def _groups(self) -> Json:
        groups = defaultdict(list)
        for name in self._versions:
            if "/" in name:
                group, _, version = name.partition("/")
                groups[group].append({"groupVersion": name, "version": version})
        listed = [{"name": group, "versions": versions} for group, versions in groups.items()]
        return {"kind": "APIGroupList", "groups": listed}

    def _resources(self, version: str) -> Json:
        listed = [
            {"name": api.plural, "kind": api.kind, "namespaced": api.namespaced}
            for api in self._versions[version]
        ]
        return {"kind": "APIResourceList", "groupVersion": version, "resources": listed}


class _Server(ThreadingHTTPServer):
    request_queue_size = 512  # helm asks for every API group at once

    def server_bind(self) -> None:
        self.socket.bind(self.server_address)  # the base class would look up the host's name
        self.server_address = self.socket.getsockname()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """helm hung up, and says why itself."""


def _refusal(code: int, reason: str) -> tuple[int, Json]:
    status = {"apiVersion": "v1", "kind": "Status", "status": "Failure"}
    return code, status | {"reason": reason, "code": code, "message": reason}
