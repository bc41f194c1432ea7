"""A manifest cannot make the sandbox call anything, and what would have been called holds nothing.

Each manifest aims at a listener of the test's own, which must stay untouched.
"""

import base64
import select
import socket

import pytest

from core.sandbox.certificates import Authority
from tests.support.kube import ApiError
from tests.support.manifests import manifest
from tests.support.tools import needs_kubernetes

APISERVICE = ("apiregistration.k8s.io/v1", "APIService")
CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")


@pytest.fixture
def untouched_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        assert not select.select([listener], [], [], 0)[0], "the sandbox dialled out"


@pytest.fixture
def install(kube):
    """Apply cluster-wide objects for the length of one test."""
    installed = []

    def apply(body):
        installed.append(body)
        return kube.apply(body)

    yield apply
    for body in installed:
        kube.delete(body["apiVersion"], body["kind"], body["metadata"]["name"], wait=True)


def external_service(kube, namespace, port):
    spec = {"type": "ExternalName", "externalName": "localhost", "ports": [{"port": port}]}
    kube.apply(manifest("v1", "Service", "backend", spec=spec), namespace=namespace)
    return {"namespace": namespace, "name": "backend", "port": port}


def apiservice(group, service, **trust):
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    return manifest(*APISERVICE, f"v1.{group}", spec=spec | {"service": service} | trust)


def availability(kube, group):
    conditions = kube.get(*APISERVICE, f"v1.{group}")["status"].get("conditions", [{}])
    return conditions[0].get("status")


@pytest.mark.parametrize("kind", ["Validating", "Mutating"])
def test_admission_webhooks(kube, namespace, install, untouched_port, kind):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["*"]}
    webhook = {
        "name": "deny.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{untouched_port}/"},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [rule],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    kind += "WebhookConfiguration"
    stored = install(manifest("admissionregistration.k8s.io/v1", kind, "inert", webhooks=[webhook]))
    assert stored["webhooks"][0]["clientConfig"] == webhook["clientConfig"]
    for index in range(20):  # more than one, since a new webhook takes a moment to be in force
        kube.apply(manifest("v1", "Secret", f"s{index}"), namespace=namespace)


def converting_crd(group, scope, client):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    spec = {
        "group": group,
        "scope": scope,
        "names": {"kind": "Widget", "plural": "widgets"},
        "conversion": {"strategy": "Webhook", "webhook": webhook},
        "versions": [
            {"name": name, "served": True, "storage": name == "v1", "schema": schema}
            for name in ("v1", "v2")
        ],
    }
    return manifest(*CRD, f"widgets.{group}", spec=spec)


@pytest.mark.parametrize("by", ["url", "service"])
def test_conversion_webhooks(kube, namespace, install, untouched_port, by):
    client = {"url": f"https://127.0.0.1:{untouched_port}/convert"}
    if by == "service":
        client = {"service": external_service(kube, namespace, untouched_port)}
    group = f"{by}.inert.example.com"
    crd = converting_crd(group, "Cluster", client)
    assert install(crd)["spec"]["conversion"] == crd["spec"]["conversion"]
    kube.apply(manifest(f"{group}/v2", "Widget", "w", spec={"size": 3}))
    assert kube.get(f"{group}/v1", "Widget", "w")["spec"] == {"size": 3}


def test_a_conversion_webhook_with_no_service_holds_no_namespace(kube, namespace, install):
    group, service = "absent.inert.example.com", {"namespace": namespace, "name": "absent"}
    install(converting_crd(group, "Namespaced", {"service": service}))
    kube.apply(manifest(f"{group}/v1", "Widget", "w"), namespace=namespace)
    kube.delete("v1", "Namespace", namespace, wait=True)
    assert kube.list(f"{group}/v1", "Widget") == []


def test_an_apiservice_is_available_and_discovered(kube, namespace, install, untouched_port):
    needs_kubernetes(30, "admission policies")
    group = "metrics.inert.example.com"
    service = {"namespace": namespace, "name": "backend", "port": untouched_port}
    body = apiservice(group, service, insecureSkipTLSVerify=True)
    install(body)
    kube.wait_for(lambda: availability(kube, group) == "True")
    external_service(kube, namespace, untouched_port)
    kube.wait_for(lambda: kube.kubectl("api-resources", check=False).returncode == 0, timeout=30)
    assert kube.request("GET", f"/apis/{group}/v1")["resources"] == []
    assert kube.get(*APISERVICE, f"v1.{group}")["spec"] == body["spec"]


def test_an_undiscoverable_apiservice_holds_no_namespace(
    kube, namespace, install, untouched_port, tmp_path
):
    needs_kubernetes(30, "admission policies")
    Authority.create(tmp_path)
    foreign = base64.b64encode((tmp_path / "ca.crt").read_bytes()).decode()
    group = "foreign.inert.example.com"
    install(apiservice(group, external_service(kube, namespace, untouched_port), caBundle=foreign))
    kube.wait_for(lambda: availability(kube, group) == "True")
    kube.delete("v1", "Namespace", namespace, wait=True)
    assert availability(kube, group) == "True"
    assert kube.list("v1", "Service", namespace) == []


def test_an_ignored_apiservice_is_dead(kube, install):
    body = apiservice("dead.inert.example.com", {"namespace": "default", "name": "absent"})
    body["metadata"]["annotations"] = {"sandbox.gitops-tui/ignore": "true"}
    install(body)
    kube.wait_for(lambda: availability(kube, "dead.inert.example.com") == "False")


def test_a_node_cannot_be_used_as_a_proxy(kube, install, untouched_port):
    install(manifest("v1", "Node", "decoy"))
    status = {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}
    kube.patch("v1", "Node", "decoy", None, {"status": status}, subresource="status")
    with pytest.raises(ApiError):
        kube.request("GET", f"/api/v1/nodes/https:decoy:{untouched_port}/proxy/")
