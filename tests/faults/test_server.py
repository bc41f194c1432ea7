"""An API server that restarts, and extensions of it that fail, in a sandbox of their own."""

import base64
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.sandbox import Sandbox
from tests.support.kube import Kube
from tests.support.manifests import manifest, pod
from tests.support.site import Site, annotated, config_map, definition, hook, secret

ADMISSION = "admissionregistration.k8s.io/v1"


@pytest.fixture(scope="module")
def own_kube(tools_on_path):
    with Sandbox(webhooks=True) as sandbox:
        yield Kube(sandbox)


@pytest.fixture
def site(repo, own_kube):
    return Site(repo, own_kube.create_namespace(), own_kube)


class _Denier(BaseHTTPRequestHandler):
    """Refuses, and quotes the whole object as careless webhooks do."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        data = request["object"].get("data", {})
        quoted = [data, [base64.b64decode(value).decode() for value in data.values()]]
        status = {"message": f"no way: {quoted}"}
        review["response"] = {"uid": request["uid"], "allowed": False, "status": status}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

    def log_message(self, *_):
        pass


def guard_secrets(site, port):
    authority = base64.b64encode(site.kube.sandbox.ca_file.read_bytes()).decode()
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "resources": ["secrets"],
        "operations": ["CREATE"],
    }
    webhook = {
        "name": "guard.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{port}/", "caBundle": authority},
        "rules": [rule],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": site.namespace}},
        "sideEffects": "None",
        "timeoutSeconds": 1,
        "admissionReviewVersions": ["v1"],
    }
    site.kube.apply(
        manifest(ADMISSION, "ValidatingWebhookConfiguration", site.namespace, webhooks=[webhook])
    )
    site.commit(config_map("new"), secret("s", password="canary-41de", pin="77"))
    site.kube.wait_for(lambda: site.actions()["Secret/s"] == "blocked")


def test_a_denying_webhook_blocks_and_leaks_nothing(site):
    site.deploy(config_map("old"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site.kube.sandbox.folder / "apiserver.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Denier) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        guard_secrets(site, server.server_port)
        said = site.sync(code=1).text
        server.shutdown()
    assert "no way" in said
    assert not any(value in said for value in ("canary-41de", "Y2FuYXJ5LTQxZGU=", "'77'", "Nzc="))
    assert (site.get("ConfigMap", "new"), bool(site.get("ConfigMap", "old"))) == (None, True)


def test_a_dead_webhook_is_named(site):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        guard_secrets(site, unanswered.getsockname()[1])
        assert 'failed calling webhook "guard.example.com"' in site.sync(code=1).err


def test_a_dead_aggregated_api_makes_its_own_group_unknown(site, own_kube):
    group, api = f"{site.namespace}.example", "apiregistration.k8s.io/v1"
    crd = own_kube.apply(definition(group))
    own_kube.list(f"{group}/v1", "Widget")
    site.deploy(config_map("c"), manifest(f"{group}/v1", "Widget", "w"))
    site.commit(config_map("c"))
    service = {"name": "none", "namespace": site.namespace}
    spec = {
        "group": group,
        "version": "v2",
        "service": service,
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    }
    dead = manifest(api, "APIService", f"v2.{group}", spec=spec)
    own_kube.apply(annotated(dead, {"sandbox.gitops-tui/ignore": "true"}))
    try:
        own_kube.delete(crd["apiVersion"], crd["kind"], crd["metadata"]["name"], wait=True)
        own_kube.wait_for(lambda: site.actions() == {"Widget/w": "unknown"})
        site.commit(config_map("c", a="new"))
        site.sync(code=1)
        site.sync("--only", "cm/c")
        assert f"{site.namespace}_w_{group}_Widget" in site.inventory()
    finally:
        own_kube.delete(api, "APIService", f"v2.{group}")


def test_a_sync_outlives_a_restart_of_the_api_server(site, own_kube):
    site.deploy(config_map("old"))
    site.commit(
        hook("migrate"), pod("gate", ignore="true"), annotated(config_map("late"), sync_wave=1)
    )
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        uid = site.uid("Job", "migrate")
        own_kube.sandbox.restart_api_server()
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(120) == 0
    assert (site.actions("--no-hooks"), site.uid("Job", "migrate")) == ({}, uid)
