"""Does in the sandbox what the operator and a kubelet would do for one Jenkins resource."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Template

import yaml

from core.model.errors import GitopsError
from core.model.keys import Json, dig
from core.model.times import format_time
from core.sandbox.control_plane import Sandbox, SandboxRefusal
from core.sandbox.demo_jenkins.stand_in import StandIn

_FILES = Path(__file__).parent
_POLL_SECONDS = 0.3


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


class Simulation:
    """`objects` may be edited before `install`, and `pod` before any `create_pod`."""

    def __init__(self, sandbox: Sandbox, jenkins: StandIn, namespace: str, name: str) -> None:
        self.jenkins, self.namespace, self.name = jenkins, namespace, name
        self.operator_version = "v0.8.1"
        self._sandbox = sandbox
        text = Template((_FILES / "controller.yaml").read_text()).substitute(
            name=name, namespace=namespace, password=jenkins.password
        )
        # Through JSON, so that no two objects share a part.
        self.resource, self.pod, *self.objects = json.loads(
            json.dumps(yaml.load(text, yaml.CSafeLoader))
        )

    def install(self) -> None:
        """Everything but the pod."""
        if self._send("GET", "/apis/jenkins.io/v1alpha2") is None:
            crd = yaml.load((_FILES / "crd.yaml").read_text(), yaml.CSafeLoader)
            self._apply(crd, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/")
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}
        self._apply(namespace, "/api/v1/namespaces/")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._apply, (*self.objects, self.resource)))
        self._sandbox.forward(self.namespace, f"jenkins-{self.name}", 8080, self.jenkins.port)

    def create_pod(self) -> None:
        """A pod that runs and is not ready, with an empty home folder."""
        self.jenkins.starting = True
        self.jenkins.tokens.clear()
        self.jenkins.plugins.clear()
        self._apply(self.pod)
        self._set_status(
            self.resource,
            operatorVersion=self.operator_version,
            provisionStartTime=format_time(time.time()),
            userAndPasswordHash=_digest(self.jenkins.user + self.jenkins.password),
            baseConfigurationCompletedTime=None,
            userConfigurationCompletedTime=None,
            appliedGroovyScripts=None,
        )
        self._report_pod(ready=False)

    def finish_start(self) -> None:
        master = dig(self._send("GET", self._path(self.resource)), "spec", "master") or {}
        for plugin in (*master.get("basePlugins", ()), *master.get("plugins", ())):
            self.jenkins.install(plugin["name"], plugin["version"])
        self.jenkins.starting = False
        self._report_pod(ready=True)
        made = format_time(time.time(), micro=True)
        token = {"token": self.jenkins.new_token(), "tokenCreationTime": made}
        secret = next(body for body in self.objects if body["kind"] == "Secret")
        self._send("PATCH", self._path(secret), {"stringData": token})
        source = f"jenkins-operator-base-configuration-{self.name}"
        scripts = next(body["data"] for body in self.objects if body["metadata"]["name"] == source)
        origin = {"configurationType": "base-groovy", "source": source}
        self._set_status(
            self.resource,
            appliedGroovyScripts=[
                origin | {"name": key, "hash": _digest(key + text)} for key, text in scripts.items()
            ],
            baseConfigurationCompletedTime=format_time(time.time()),
            userConfigurationCompletedTime=format_time(time.time()),
        )

    @contextlib.contextmanager
    def operating(self, start_seconds: float) -> Iterator[None]:
        """Meanwhile, a pod that is deleted comes back, and is ready after this long."""
        stopped = threading.Event()

        def operate() -> None:
            while not stopped.wait(_POLL_SECONDS):
                with contextlib.suppress(GitopsError):  # an outage; the next turn tries again
                    if self._send("GET", self._path(self.pod)) is None:
                        self.create_pod()
                    if self.jenkins.starting and not stopped.wait(start_seconds):
                        self.finish_start()

        thread = threading.Thread(target=operate, name="simulated Jenkins operator", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()

    def _report_pod(self, *, ready: bool) -> None:
        now = format_time(time.time())
        state = {"ready": ready, "restartCount": 0, "state": {"running": {"startedAt": now}}}
        self._set_status(
            self.pod,
            phase="Running",
            conditions=[{"type": "Ready", "status": str(ready), "lastTransitionTime": now}],
            containerStatuses=[
                state | {"name": container["name"], "image": container["image"], "imageID": ""}
                for container in self.pod["spec"]["containers"]
            ],
        )

    def _set_status(self, body: Json, **status: object) -> None:
        self._send("PATCH", f"{self._path(body)}/status", {"status": status})

    def _path(self, body: Json) -> str:
        root = "/api/v1" if body["apiVersion"] == "v1" else f"/apis/{body['apiVersion']}"
        plural = body["kind"].lower().removesuffix("s") + "s"
        return f"{root}/namespaces/{self.namespace}/{plural}/{body['metadata']['name']}"

    def _apply(self, body: Json, collection: str = "") -> None:
        # An apply, since the API server holds a create for two seconds while its CRD is new.
        path = collection + body["metadata"]["name"] if collection else self._path(body)
        path += "?fieldManager=simulated-operator&force=true"
        deadline = time.monotonic() + 30
        while self._send("PATCH", path, body, "apply-patch+yaml") is None:
            if time.monotonic() > deadline:
                raise GitopsError(f"the sandbox does not serve {body['kind']}")
            time.sleep(0.02)

    def _send(
        self, method: str, path: str, body: Json | None = None, style: str = "merge-patch+json"
    ) -> Json | None:
        """None for a 404."""
        try:
            return dict(json.loads(self._sandbox.request(method, path, body, style)))
        except SandboxRefusal as refusal:
            if refusal.status != 404:
                raise
            return None
