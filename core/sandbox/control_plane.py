"""Start and stop etcd, the API server, the controller manager and the node simulator."""

from __future__ import annotations

import http.client
import json
import os
import secrets
import socket
import ssl
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from core.model.errors import GitopsError
from core.sandbox import configuration
from core.sandbox.processes import Processes
from core.tools.kubernetes_versions import release_for
from core.tools.programs import IMPORT_ROOT, ensure_tool

KUBERNETES_PROGRAMS = ("kube-apiserver", "kube-controller-manager")
_START_SECONDS = 180


class SandboxRefusal(GitopsError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Sandbox:
    """A real control plane in a private folder. Nothing of it outlives this process.

    `audit` records requests in `audit_log`. `webhooks` leaves admission webhooks on and lets the
    API server reach loopback addresses. `pinned` ignores the programs on PATH, and so does a
    `kubernetes_version`, but for etcd.
    """

    context = configuration.CONTEXT
    user = configuration.ADMIN

    def __init__(
        self,
        on_step: Callable[[str], None] | None = None,
        audit: bool = False,
        *,
        webhooks: bool = False,
        pinned: bool = False,
        kubernetes_version: str | None = None,
    ) -> None:
        self._on_step = on_step
        self._audit = audit
        self._webhooks = webhooks
        self._pinned = pinned
        self.release = None if kubernetes_version is None else release_for(kubernetes_version)
        self._tokens = {user: secrets.token_hex(24) for user in configuration.USERS}
        self._programs: dict[str, Path] = {}
        self._forwards: dict[str, int] = {}
        self._started: Processes | None = None
        self._port = 0

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def folder(self) -> Path:
        return self._processes.folder

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def ca_file(self) -> Path:
        return self.folder / "ca.crt"

    @property
    def audit_log(self) -> Path:
        return self.folder / "audit.log"

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self._port}"

    @property
    def token(self) -> str:
        """The token in `kubeconfig`."""
        return self._tokens[configuration.ADMIN]

    @property
    def owner_token(self) -> str:
        """A second administrator's, so that the audit log tells set-up from use."""
        return self._tokens[configuration.OWNER]

    @property
    def pids(self) -> dict[str, int]:
        return self._processes.running()

    def start(self) -> Self:
        if self._started:
            raise GitopsError("the sandbox is running already")
        self._programs["etcd"] = ensure_tool("etcd", pinned=self._pinned)
        for name in KUBERNETES_PROGRAMS:
            self._programs[name] = ensure_tool(name, pinned=self._pinned, version=self.release)
        try:
            self._started = Processes()
            self._boot()
        except BaseException as error:
            self.stop()
            if isinstance(error, OSError):
                raise GitopsError(f"cannot start the sandbox: {error}") from error
            raise
        return self

    def stop(self) -> None:
        processes, self._started = self._started, None
        self._forwards.clear()
        if processes:
            processes.close()

    def stop_api_server(self) -> None:
        """Kill the API server, as an outage would. `restart_api_server` brings it back."""
        self._processes.kill("kube-apiserver")

    def restart_api_server(self) -> None:
        """Kill the API server if it runs, and wait for a new one on the same port."""
        flags = configuration.api_server_flags(
            self._port, audit=self._audit, webhooks=self._webhooks
        )
        self._run("kube-apiserver", flags)
        self._wait("kube-apiserver", lambda: self._answers("/readyz"))

    def forward(self, namespace: str, pod: str, pod_port: int, local_port: int | None) -> None:
        """Make port-forwards to this pod's port reach a loopback port; None undoes it.

        `pod` may be a glob. No manifest can set this: it could aim at another user's port.
        """
        key = f"{namespace}/{pod}/{pod_port}"
        self._forwards.pop(key, None)
        if local_port is not None:
            self._forwards[key] = local_port
        configuration.write_json(self.folder / configuration.FORWARDS_FILE, self._forwards)

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        patch: str = "merge-patch+json",
    ) -> bytes:
        """One request as the owner."""
        tls = ssl.create_default_context(cafile=self.ca_file)
        connection = http.client.HTTPSConnection("127.0.0.1", self._port, context=tls, timeout=30)
        media = f"application/{patch}" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.owner_token}", "Content-Type": media}
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise GitopsError(f"cannot reach the sandbox: {error}") from error
        finally:
            connection.close()
        if response.status >= 300:
            said = f"the sandbox answered {method} {path} with {response.status}"
            raise SandboxRefusal(
                response.status, f"{said}: {content.decode(errors='replace')[:500]}"
            )
        return content

    @property
    def _processes(self) -> Processes:
        if self._started is None:
            raise GitopsError("the sandbox is not running")
        return self._started

    def _boot(self) -> None:
        self._report("Starting the API server")
        configuration.write_server_files(self.folder, self._tokens)
        self._run("etcd", configuration.etcd_flags())
        self._wait("etcd", (self.folder / "etcd:1").exists)
        self._start_api_server()
        self._report("Starting the controllers")
        self._write_client_files()
        self._run("kube-controller-manager", configuration.controller_flags())
        self._run_simulator()
        self._wait("simulator", (self.folder / configuration.READY_FILE).exists)
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self._wait("kube-controller-manager", lambda: self._answers(account))

    def _start_api_server(self) -> None:
        for tries_left in (2, 1, 0):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self._port = probe.getsockname()[1]
            try:
                return self.restart_api_server()
            except GitopsError as error:
                # Another program can take the port between the probe and the start.
                if not tries_left or "address already in use" not in str(error):
                    raise
        return None

    def _write_client_files(self) -> None:
        ca = self.ca_file.read_bytes()
        for path, user in (
            (self.kubeconfig, configuration.ADMIN),
            (self.folder / "controllers.kubeconfig", configuration.CONTROLLERS),
        ):
            content = configuration.kubeconfig(self.url, ca, user, self._tokens[user])
            configuration.write_json(path, content)
        token = self._tokens[configuration.SIMULATOR]
        configuration.write_json(self.folder / configuration.FORWARDS_FILE, {})
        configuration.write_json(
            self.folder / configuration.SIMULATOR_FILE,
            {"url": self.url, "token": token, "reach_loopback": self._webhooks},
        )

    def _run(self, name: str, flags: list[str]) -> None:
        # None of the user's proxies, credentials or ETCD_* settings are passed on.
        env = {
            "HOME": str(self.folder),
            "PATH": os.environ.get("PATH", os.defpath),
            # Trusting the sandbox's authority lets the simulator answer for conversion webhooks.
            "SSL_CERT_FILE": str(self.ca_file),
            "SSL_CERT_DIR": os.devnull,
        }
        if name == "etcd" and os.uname().machine in ("aarch64", "arm64"):
            env["ETCD_UNSUPPORTED_ARCH"] = "arm64"  # etcd 3.4 refuses to start without it
        self._processes.run(name, [str(self._programs[name]), *flags], env)

    def _run_simulator(self) -> None:
        argv = [sys.executable, "-m", "core.sandbox.simulator", str(self.folder)]
        self._processes.run("simulator", argv, dict(os.environ), IMPORT_ROOT)

    def _answers(self, path: str) -> bool:
        try:
            self.request("GET", path)
        except GitopsError:
            return False
        return True

    def _wait(self, name: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            self._processes.check()
            if time.monotonic() > deadline:
                raise GitopsError(
                    f"the sandbox's {name} was not ready after {_START_SECONDS} s: "
                    + self._processes.last_words(name)
                )
            time.sleep(0.1)

    def _report(self, label: str) -> None:
        if self._on_step:
            self._on_step(label)
