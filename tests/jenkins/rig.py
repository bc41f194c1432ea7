"""One operator-made controller on the real API server, with a stand-in for Jenkins."""

import base64
import secrets
import time

from core.cluster.connection import connect
from core.cluster.kubeconfig import load_target
from core.config.values import Config, Selection
from core.jenkins.monitor import JenkinsMonitor
from core.model.times import format_time
from core.sandbox.demo_jenkins.simulation import Simulation

API = "jenkins.io/v1alpha2"
RBAC = "rbac.authorization.k8s.io/v1"


class Monitors:
    """Opens monitors, and closes their connections."""

    def __init__(self, sandbox):
        self.sandbox, self.clients = sandbox, []
        self.ahead = 0  # seconds that their clocks are set forward

    def __call__(self, *entries, kubeconfig=None, named=True, namespaces=(), **selection):
        target = load_target(str(kubeconfig or self.sandbox.kubeconfig), None)
        client = connect(target, read_only=selection.get("read_only", False))
        client.transport.server_time = lambda: time.time() + self.ahead
        self.clients.append(client)
        config = Config((), jenkins=entries, named_by_user=named)
        return JenkinsMonitor(client, config, Selection(**selection), lambda: namespaces)

    async def close(self):
        for client in self.clients:
            await client.transport.close()


class Seen:
    """A controller's report, with its checks by id."""

    def __init__(self, view):
        (self.report,) = view.controllers
        self.checks = {check.id: check for check in self.report.checks}

    def __getitem__(self, name):
        return self.checks[name]

    def having(self, *verdicts):
        return {name for name, check in self.checks.items() if check.verdict in verdicts}

    def says(self, name, verdict, *phrases):
        check = self[name]
        assert check.verdict == verdict, check
        for phrase in phrases:
            assert phrase in f"{check.evidence} {check.remedy}", check


class Rig(Simulation):
    def __init__(self, kube, jenkins, namespace, monitors, name=None):
        super().__init__(kube.sandbox, jenkins, namespace, name or f"j{secrets.token_hex(3)}")
        self.kube, self.monitors = kube, monitors
        *self.objects, self.operator = self.objects
        self.spec, self.master = self.resource["spec"], self.resource["spec"]["master"]
        self.container = self.master["containers"][0]
        self.pod_spec = self.pod["spec"]
        self.pod_container = self.pod_spec["containers"][0]
        self.pod_name = f"jenkins-{self.name}"
        self.secret_name = f"jenkins-operator-credentials-{self.name}"
        self.monitor = monitors(namespace=namespace)

    def start(self):
        self.install()
        self.create_pod()
        self.finish_start()
        return self

    def without(self, *words):
        """Leaves out each object whose "KIND NAME" has one of these in it."""
        self.objects = [
            body
            for body in self.objects
            if not any(word in f"{body['kind']} {body['metadata']['name']}" for word in words)
        ]

    def set_env(self, name, value):
        self.container["env"].append({"name": name, "value": value})
        self.pod_container["env"].insert(-1, {"name": name, "value": value})

    def use_prefix(self, prefix):
        self.set_env("JENKINS_OPTS", f"--prefix={prefix}")
        self.pod_container["readinessProbe"]["httpGet"]["path"] = f"{prefix}/login"
        self.jenkins.prefix = prefix

    async def look(self, monitor=None):
        return Seen(await (monitor or self.monitor).inspect(f"{self.namespace}/{self.name}"))

    async def health(self, monitor=None):
        return await (monitor or self.monitor).health(self.live())

    def live(self):
        return self.kube.get(API, "Jenkins", self.name, self.namespace)

    def live_pod(self):
        return self.kube.get("v1", "Pod", self.pod_name, self.namespace)

    def edit(self, **spec):
        return self.kube.patch(API, "Jenkins", self.name, self.namespace, {"spec": spec})

    def status(self, **status):
        self._set_status(self.resource, **status)

    def pod_status(self, **status):
        self._set_status(self.pod, **status)

    def container_state(self, state, **more):
        status = {"name": "jenkins-master", "image": "x", "imageID": "", "restartCount": 0}
        self.pod_status(containerStatuses=[status | {"ready": False, "state": state}], **more)

    def set_secret(self, **values):
        data = {k: v and base64.b64encode(v.encode()).decode() for k, v in values.items()}
        self.kube.patch("v1", "Secret", self.secret_name, self.namespace, {"data": data})

    def secret(self, key):
        secret = self.kube.get("v1", "Secret", self.secret_name, self.namespace)
        return base64.b64decode(secret["data"][key]).decode()

    def delete_pod(self, grace=0):
        path = self.kube.path("v1", "Pod", self.pod_name, self.namespace)
        self.kube.request("DELETE", path, {"gracePeriodSeconds": grace})

    def event(self, kind, name, message, type="Warning", ago=0, part=None, **fields):
        about = {"kind": kind, "name": name, "namespace": self.namespace, "fieldPath": part}
        event = {
            "metadata": {"name": f"{name}.{secrets.token_hex(4)}"},
            "involvedObject": about,
            "message": message,
            "type": type,
            "lastTimestamp": format_time(time.time() - ago),
        }
        self.kube.request("POST", f"/api/v1/namespaces/{self.namespace}/events", event | fields)

    def restart_events(self, cause, *ages):
        for ago in ages:
            message = f"Jenkins master pod restarted by operator: {cause}"
            self.event("Jenkins", self.name, message, "Normal", ago)


def record_requests(jenkins):
    requests = []
    jenkins.intercept = requests.append
    return requests
