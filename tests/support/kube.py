"""A small blocking client for arranging and checking a cluster. It shares no code with core."""

import http.client
import json
import secrets
import ssl
import subprocess
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlencode

import yaml
from msgspec import Struct

from core.sandbox import configuration
from tests.support.tools import find_tool, needs_kubernetes

RBAC = "rbac.authorization.k8s.io"
PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "json": "application/json-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "apply": "application/apply-patch+yaml",
}


def wait_for(predicate, timeout=60, what=None):
    """Poll until the predicate returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or predicate}"
        time.sleep(0.05)
    return result


class ApiError(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status


class Account(Struct, frozen=True):
    """A ServiceAccount's credentials. It can be used as the path of its kubeconfig."""

    path: Path
    user: str
    token: str

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__


class Kube:
    """An administrator, and another user than the one in `sandbox.kubeconfig`."""

    user = configuration.OWNER
    wait_for = staticmethod(wait_for)

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.tls = ssl.create_default_context(cafile=sandbox.ca_file)
        self._resources = {}

    def request(self, method, path, body=None, media="application/json", **query):
        """The decoded JSON reply, or its text. Raises ApiError."""
        host = self.sandbox.url.removeprefix("https://")
        connection = http.client.HTTPSConnection(host, context=self.tls, timeout=90)
        headers = {"Authorization": f"Bearer {self.sandbox.owner_token}", "Content-Type": media}
        if query := {key: value for key, value in query.items() if value is not None}:
            path += "?" + urlencode(query)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        if response.status >= 300:
            raise ApiError(response.status, text)
        return json.loads(text) if "json" in response.getheader("Content-Type", "") else text

    def await_line(self, path, text, fields):
        """Watches until an object, as it is now or later, holds the text."""
        host = self.sandbox.url.removeprefix("https://")
        query = urlencode({"watch": "true", "fieldSelector": fields})
        with closing(http.client.HTTPSConnection(host, context=self.tls, timeout=600)) as link:
            headers = {"Authorization": f"Bearer {self.sandbox.owner_token}"}
            link.request("GET", f"{path}?{query}", headers=headers)
            assert any(f'"{text}"'.encode() in line for line in link.getresponse())

    def path(self, api_version, kind, name=None, namespace=None, subresource=None):
        if kind.startswith("ValidatingAdmissionPolicy"):
            needs_kubernetes(30, "admission policies")
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        # A new CRD takes a moment to be served.
        resource = wait_for(lambda: self._resource(root, kind), 15, f"{api_version} {kind}")
        if resource["namespaced"] and (namespace or name):
            root += f"/namespaces/{namespace or 'default'}"
        return "/".join(filter(None, [root, resource["name"], quote(name or ""), subresource]))

    def _resource(self, root, kind):
        if (root, kind) not in self._resources:
            for resource in (self._or_none("GET", root) or {}).get("resources", []):
                if "/" not in resource["name"]:
                    self._resources[root, resource["kind"]] = resource
        return self._resources.get((root, kind))

    def _or_none(self, *request):
        try:
            return self.request(*request)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def get(self, api_version, kind, name, namespace=None):
        """The object, or None."""
        return self._or_none("GET", self.path(api_version, kind, name, namespace))

    def list(self, api_version, kind, namespace=None, labels=None, fields=None):
        path = self.path(api_version, kind, None, namespace)
        found = self.request("GET", path, labelSelector=labels, fieldSelector=fields)
        return [{"apiVersion": api_version, "kind": kind, **item} for item in found["items"]]

    def apply(self, body, manager="test", namespace=None, force=True):
        """Server-side apply of a dict, or of one YAML document."""
        body = yaml.safe_load(body) if isinstance(body, str) else body
        metadata = body["metadata"]
        namespace = metadata.get("namespace", namespace)
        path = self.path(body["apiVersion"], body["kind"], metadata["name"], namespace)
        media = PATCH_TYPES["apply"]
        return self.request("PATCH", path, body, media, fieldManager=manager, force=force)

    def patch(
        self,
        api_version,
        kind,
        name,
        namespace=None,
        body=None,
        *,
        manager="test",
        type="merge",
        subresource=None,
    ):
        assert body is not None, "patch(api_version, kind, name, namespace, body) needs a body"
        path = self.path(api_version, kind, name, namespace, subresource)
        return self.request("PATCH", path, body, PATCH_TYPES[type], fieldManager=manager)

    def delete(self, api_version, kind, name, namespace=None, wait=False):
        """An object that is gone already is no error."""
        path = self.path(api_version, kind, name, namespace)
        self._or_none("DELETE", path, {"propagationPolicy": "Background"})
        if wait:
            wait_for(lambda: self._or_none("GET", path) is None, what=f"the end of {path}")

    def create_namespace(self):
        name = f"test-{secrets.token_hex(4)}"
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        # Pods are refused until the account exists.
        wait_for(lambda: self.get("v1", "ServiceAccount", "default", name))
        wait_for(lambda: self.get("v1", "ConfigMap", "kube-root-ca.crt", name))
        return name

    def kubectl(self, *args, input=None, check=True):
        """Run the pinned kubectl, and return the CompletedProcess."""
        kubeconfig = self._write_kubeconfig(self.user, self.sandbox.owner_token)
        cache = self.sandbox.folder / "kubectl-cache"
        command = [find_tool("kubectl"), f"--kubeconfig={kubeconfig}", f"--cache-dir={cache}"]
        done = subprocess.run([*command, *args], input=input, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def kubeconfig_for(self, rules, namespace=None):
        """An Account with just these rights, in one namespace or in all.

        `rules` is a list of RBAC rules, or the name of a ClusterRole such as "view".
        """
        name = f"account-{secrets.token_hex(4)}"
        home = "kube-system"  # not in the test's namespace, whose content the test may count
        self.apply(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}},
            namespace=home,
        )
        common = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": name}}
        role = rules if isinstance(rules, str) else name
        if role == name:
            self.apply({**common, "kind": "ClusterRole", "rules": list(rules)})
        binding = {
            **common,
            "kind": "RoleBinding" if namespace else "ClusterRoleBinding",
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": home}],
        }
        self.apply(binding, namespace=namespace)
        user = f"system:serviceaccount:{home}:{name}"
        wait_for(lambda: self._in_force(user, role, namespace), what=f"the rights of {user}")
        path = self.path("v1", "ServiceAccount", name, home, "token")
        token = self.request("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"]
        return Account(self._write_kubeconfig(name, token), user, token)

    def _in_force(self, user, role, namespace):
        """The authorizer reads from a cache, which lags behind the binding."""
        found = self.get(f"{RBAC}/v1", "ClusterRole", role)
        rule = next((rule for rule in found.get("rules") or [] if rule.get("resources")), None)
        if rule is None:
            return "aggregationRule" not in found
        attributes = {
            "namespace": namespace,
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule.get("resourceNames", [""])[0],
        }
        review = {"spec": {"user": user, "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.request("POST", path, review)["status"]["allowed"]

    def _write_kubeconfig(self, user, token):
        path = self.sandbox.folder / f"{user}.kubeconfig"
        if not path.exists():
            ca = self.sandbox.ca_file.read_bytes()
            content = configuration.kubeconfig(self.sandbox.url, ca, user, token)
            configuration.write_json(path, content)
        return path
