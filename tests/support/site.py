"""A repository and the namespace that it is synced to, driven through the command line."""

import contextlib
import io
import json
import signal
import subprocess

from msgspec import Struct

from tests.support.cli import COMMAND, environment
from tests.support.manifests import job, manifest
from tui.cli.main import main

API_VERSIONS = {
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet"), "apps/v1"),
    "Job": "batch/v1",
    "Lease": "coordination.k8s.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "Role": "rbac.authorization.k8s.io/v1",
}
ARGO = "argocd.argoproj.io"


def config_map(name, **data):
    return manifest("v1", "ConfigMap", name, data=data or {"key": "value"})


def secret(name, **values):
    return manifest("v1", "Secret", name, stringData=values)


def annotated(body, annotations=None, **argo):
    """Keywords are Argo CD's annotations: sync_wave="1"."""
    added = {f"{ARGO}/{name.replace('_', '-')}": str(value) for name, value in argo.items()}
    known = body["metadata"].get("annotations", {})
    metadata = {**body["metadata"], "annotations": {**known, **added, **(annotations or {})}}
    return {**body, "metadata": metadata}


def placed(body, namespace):
    return {**body, "metadata": {**body["metadata"], "namespace": namespace}}


def hook(name, phase="PreSync", policy=None, **script):
    policies = {"hook_delete_policy": policy} if policy else {}
    return annotated(job(name, **script), hook=phase, **policies)


def definition(group, kind="Widget", scope="Namespaced", schema=None, status=False):
    plural = f"{kind.lower()}s"
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": schema or anything}
    if status:
        version["subresources"] = {"status": {}}
    names = {"kind": kind, "plural": plural}
    spec = {"group": group, "scope": scope, "names": names, "versions": [version]}
    kind = "CustomResourceDefinition"
    return manifest(API_VERSIONS[kind], kind, f"{plural}.{group}", spec=spec)


class Result(Struct):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def expect(self, code):
        assert self.code == code, self.text
        assert "internal error" not in self.text, self.text
        return self


class Site:
    def __init__(self, repo, namespace, kube, kubeconfig=None):
        self.repo, self.namespace, self.kube = repo, namespace, kube
        self.kubeconfig = kubeconfig or kube.sandbox.kubeconfig
        self.flags = ["-n", namespace]

    def commit(self, *bodies):
        """Make these objects the whole content of the repository."""
        self.repo.write("objects.yaml", list(bodies))
        return self.repo.commit()

    def configure(self, **settings):
        project = {"default_namespace": self.namespace, **settings}
        self.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [project]}})

    def words(self, command, *args, kubeconfig=None):
        source = [] if command == "restart" else [self.repo.path]
        chosen = [] if command == "diff" else ["--kubeconfig", kubeconfig or self.kubeconfig]
        return list(map(str, [command, *source, *self.flags, *chosen, *args]))

    def run(self, command, *args, kubeconfig=None):
        """In this process, which saves a second of start-up each time."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        hang_up = signal.getsignal(signal.SIGHUP)
        try:
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                code = main(self.words(command, *args, kubeconfig=kubeconfig))
        finally:
            signal.signal(signal.SIGHUP, hang_up)
        return Result(code, *(stream.buffer.getvalue().decode() for stream in (out, err)))

    @contextlib.contextmanager
    def spawn(self, command, *args, env=None, kubeconfig=None):
        """In a process of its own. `process.said()` is its output so far."""
        log = self.repo.path.parent / f"output-{len(list(self.repo.path.parent.iterdir()))}"
        words = [*COMMAND, *self.words(command, *args, kubeconfig=kubeconfig)]
        with log.open("wb") as sink:
            process = subprocess.Popen(
                words, env=environment(env), stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
        process.said = log.read_text
        process.says = lambda text: self.kube.wait_for(lambda: text in log.read_text(), what=text)
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            print(log.read_text())  # pytest shows this when the test has failed

    def sync(self, *args, code=0, **options):
        return self.run("sync", "--yes", "--timeout", "90s", *args, **options).expect(code)

    def deploy(self, *bodies):
        self.commit(*bodies)
        return self.sync()

    def plan(self, *args, code=None, **options):
        result = self.run("plan", "-o", "json", *args, **options)
        assert result.out, result.err
        if code is not None:
            result.expect(code)
        return json.loads(result.out)["projects"][0]

    def tasks(self, *args, **options):
        """The plan's tasks by KIND/NAME."""
        return {f"{t['kind']}/{t['name']}": t for t in self.plan(*args, **options)["tasks"]}

    def actions(self, *args, **options):
        """What the plan would do, by KIND/NAME, without the unchanged."""
        tasks = self.tasks(*args, **options)
        return {name: t["action"] for name, t in tasks.items() if t["action"] != "unchanged"}

    def changes(self, name, *args, **options):
        found = self.tasks(*args, **options)[name]["changes"]
        return [(change["path"], change["live"], change["desired"]) for change in found]

    def history(self):
        found = json.loads(self.run("history", "-o", "json").expect(0).out)
        return found["projects"][0]["history"]

    def get(self, kind, name):
        return self.kube.get(API_VERSIONS.get(kind, "v1"), kind, name, self.namespace)

    def list(self, kind, **filters):
        return self.kube.list(API_VERSIONS.get(kind, "v1"), kind, self.namespace, **filters)

    def uid(self, kind, name):
        return self.get(kind, name)["metadata"]["uid"]

    def edit(self, kind, name, patch, manager="kubectl-edit", **options):
        place = (API_VERSIONS.get(kind, "v1"), kind, name, self.namespace)
        return self.kube.patch(*place, patch, manager=manager, **options)

    def inventory(self):
        """The keys of every inventory in the namespace."""
        found = self.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")
        return {key for each in found for key in each.get("data", ())}

    def writes(self, audit, **wanted):
        """The product's writes to anything but its own records."""
        found = audit.writes(user=self.kube.sandbox.user, **wanted)
        own = ("leases", "events")
        return [
            each
            for each in found
            if each.resource not in own and not (each.name or "").startswith("gitops-tui-")
        ]
