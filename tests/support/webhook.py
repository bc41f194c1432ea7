"""An admission webhook on loopback, for one namespace."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.kube import ApiError
from tests.support.manifests import manifest

ADMISSION = ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration")
_PROBE = "webhook-probe"


class Denied(Exception):
    pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        body, answer = request["object"], {"uid": request["uid"], "allowed": True}
        try:
            if body["metadata"].get("name") == _PROBE:
                raise Denied(_PROBE)
            answer["warnings"] = self.server.admit(body) or []
            patch = [{"op": "add", "path": f"/{k}", "value": v} for k, v in body.items()]
            answer["patch"] = base64.b64encode(json.dumps(patch).encode()).decode()
            answer["patchType"] = "JSONPatch"
        except Denied as denial:
            answer |= {"allowed": False, "status": {"message": str(denial)}}
        reply = json.dumps(review | {"response": answer}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def webhook(site, resources, admit):
    """`admit(body)` may change the object, return warnings, or raise Denied."""
    kube = site.kube
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(kube.sandbox.folder / "apiserver.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket, server.admit = tls.wrap_socket(server.socket, server_side=True), admit
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
        authority = base64.b64encode(kube.sandbox.ca_file.read_bytes()).decode()
        url = f"https://127.0.0.1:{server.server_port}/"
        hook = {
            "name": "sweep.example.com",
            "clientConfig": {"url": url, "caBundle": authority},
            "rules": [rule | {"resources": ["podtemplates", *resources]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": site.namespace}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        kube.apply(manifest(*ADMISSION, site.namespace, webhooks=[hook]))
        try:
            kube.wait_for(lambda: _in_force(site), what="the webhook")
            yield
        finally:
            kube.delete(*ADMISSION, site.namespace)
            server.shutdown()


def _in_force(site):
    path = site.kube.path("v1", "PodTemplate", namespace=site.namespace)
    try:
        site.kube.request("POST", path, manifest("v1", "PodTemplate", _PROBE), dryRun="All")
    except ApiError as error:
        return f"denied the request: {_PROBE}" in str(error)
