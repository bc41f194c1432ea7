"""The real Argo CD, on a sandbox: its controller, its repo server, and on request its API."""

import base64
import json
import os
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack

import yaml

from tests.support.loopback_only import is_isolated
from tests.support.manifests import manifest
from tests.support.site import definition, placed
from tests.support.tools import find_tool, tools_path

API = "argoproj.io/v1alpha1"
ANYTHING = {
    "sourceRepos": ["*"],
    "destinations": [{"server": "*", "namespace": "*"}],
    "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
}


class Refusal(Exception):
    pass


def install_kinds(kube):
    """They take any field, so that no copy of Argo CD's CRDs is needed."""
    for kind in ("Application", "ApplicationSet", "AppProject"):
        crd = definition("argoproj.io", kind)
        crd["spec"]["versions"][0]["name"] = "v1alpha1"
        kube.apply(crd)
    kube.apply(manifest("v1", "Namespace", "argocd"))


def labelled(body, labels):
    return body | {"metadata": body["metadata"] | {"labels": labels}}


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ArgoCD(ExitStack):
    def __init__(self, kube, home):
        super().__init__()
        assert is_isolated(), "run this with `make argo-cd`"
        self.kube, self.home, self.pids = kube, home, []
        self._redis, self._repos, self._api = (_free_port() for _ in range(3))
        self._common = [f"--redis=127.0.0.1:{self._redis}"]
        self._towards = [f"--repo-server=127.0.0.1:{self._repos}", "--repo-server-plaintext"]

    def start(self):
        install_kinds(self.kube)
        key = {"server.secretkey": base64.b64encode(os.urandom(32)).decode()}
        for body in (
            manifest("v1", "ConfigMap", "argocd-cm"),
            manifest("v1", "ConfigMap", "argocd-rbac-cm"),
            manifest("v1", "Secret", "argocd-secret", stringData=key),
            manifest(API, "AppProject", "default", spec=ANYTHING),
        ):
            self.kube.apply(
                placed(labelled(body, {"app.kubernetes.io/part-of": "argocd"}), "argocd")
            )
        config = yaml.safe_load(self.kube.sandbox.kubeconfig.read_text())
        config["contexts"][0]["context"]["namespace"] = "argocd"
        # As another user than the product's, so that the audit log tells them apart.
        config["users"][0]["user"] = {"token": self.kube.sandbox.owner_token}
        (self.home / "kubeconfig").write_text(json.dumps(config))
        self._run("redis-server", "--bind", "127.0.0.1", "--port", str(self._redis), "--save", "")
        self._run("argocd-repo-server", *self._listening(self._repos), "--disable-tls")
        self.kube.wait_for(lambda: _listens(self._repos), what="Argo CD's repo server")
        unused = [f"--metrics-port={_free_port()}", f"--commit-server=127.0.0.1:{_free_port()}"]
        self._run("argocd-application-controller", *self._common, *self._towards, *unused)

    def start_api(self):
        flags = [*self._listening(self._api), *self._towards, "--insecure", "--disable-auth"]
        self._run("argocd-server", *flags)
        self.kube.wait_for(lambda: _listens(self._api), what="Argo CD's API")

    def ask(self, path, body=None):
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{self._api}/{path}", data, headers)
        try:
            with urllib.request.urlopen(request) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            raise Refusal(error.read().decode()) from None

    def application(self, name):
        return self.kube.get(API, "Application", name, "argocd")

    def edit(self, name, patch):
        return self.kube.patch(API, "Application", name, "argocd", patch)

    def sync(self, name, **options):
        """As Argo CD's own user would. Gives the operation's last state."""
        operation = {"initiatedBy": {"username": "admin"}, "sync": {"prune": True, **options}}
        self.edit(name, {"operation": operation, "status": {"operationState": None}})
        self.kube.wait_for(lambda: "operation" not in self.application(name), 120, f"{name}'s sync")
        return self.application(name)["status"]["operationState"]

    def _listening(self, port):
        places = ["--address=127.0.0.1", "--metrics-address=127.0.0.1", f"--port={port}"]
        return [*places, f"--metrics-port={_free_port()}", *self._common]

    def _run(self, name, *arguments):
        home = str(self.home)
        environment = os.environ | {
            "ARGOCD_BINARY_NAME": name,
            "PATH": os.pathsep.join([tools_path(), os.environ["PATH"]]),  # kustomize and helm
            "KUBECONFIG": f"{home}/kubeconfig",
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_SYNC_WAVE_DELAY": "0",
            **dict.fromkeys(("TMPDIR", "ARGOCD_PLUGINSOCKFILEPATH", "ARGOCD_SSH_DATA_PATH"), home),
        }
        log = self.enter_context((self.home / f"{name}.log").open("w"))
        command = [find_tool("argocd" if name.startswith("argocd") else name), *arguments]
        process = subprocess.Popen(command, env=environment, cwd=home, stdout=log, stderr=log)
        self.pids.append(process.pid)
        self.callback(process.wait)
        self.callback(process.kill)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
