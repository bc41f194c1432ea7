"""Beside Flux, on its real CRDs. Its controllers are not to be had, so the tests write for them."""

import json
import subprocess
import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.expand.declaring import declared, kustomization, release, write_chart
from tests.support import flux
from tests.support.argo_cd import labelled
from tests.support.fault_proxy import BODY, is_write
from tests.support.site import annotated, config_map, placed
from tests.support.team import Team

GROUP = "kustomize.toolkit.fluxcd.io"
APIS = {
    "Kustomization": f"{GROUP}/v1",
    "HelmRelease": "helm.toolkit.fluxcd.io/v2",
    "GitRepository": "source.toolkit.fluxcd.io/v1",
}
ASKED = "reconcile.fluxcd.io/requestedAt"


class Flux(Team):
    """One Kustomization or HelmRelease. It and its source are named as their namespace is."""

    kind = "Kustomization"

    def commit(self, **folders):
        commit = super().commit(**folders)
        self.repo.git("update-server-info")
        return commit

    def start(self, *bodies):
        name, git = self.namespace, {"kind": "GitRepository", "name": self.namespace}
        top = {"expand": True, "inventory_namespace": self.namespace}
        self.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [top]}})
        commit = self.commit(web=list(bodies))
        spec = {"url": self.url, "interval": "1h"}
        source = spec | {"ref": {"branch": "main"}}
        self.kube.apply(declared(APIS[git["kind"]], git["kind"], name, self.namespace, source))
        if self.kind == "Kustomization":
            body = kustomization(name, "./web", sourceRef=git, targetNamespace=self.namespace)
        else:
            body = release(name, chart={"spec": {"chart": "./chart", "sourceRef": git}})
        self.kube.apply(placed(body, self.namespace))
        self.fetch(commit)
        self.reconcile(commit, *bodies)
        return commit

    @property
    def live(self):
        return self.kube.get(APIS[self.kind], self.kind, self.namespace, self.namespace)

    def report(self, kind, ready="True", message="done", **status):
        place = (APIS[kind], kind, self.namespace, self.namespace)
        metadata = self.kube.get(*place)["metadata"]
        condition = {"type": "Ready", "status": ready, "reason": "Test", "message": message}
        condition |= {"lastTransitionTime": metadata["creationTimestamp"]}
        status |= {"conditions": [condition], "observedGeneration": metadata["generation"]}
        status["lastHandledReconcileAt"] = metadata.get("annotations", {}).get(ASKED)
        self.kube.patch(*place, {"status": status}, subresource="status")

    def fetch(self, commit):
        artifact = {"revision": f"main@sha1:{commit}", "path": "a", "url": "http://127.0.0.1/a"}
        artifact |= {"digest": "sha256:" + "0" * 64, "lastUpdateTime": "2026-01-01T00:00:00Z"}
        self.report("GitRepository", artifact=artifact)

    def reconcile(self, commit, *bodies):
        marks = {f"{GROUP}/name": self.namespace, f"{GROUP}/namespace": self.namespace}
        for body in bodies:
            self.kube.apply(labelled(body, marks), "kustomize-controller", self.namespace)
        ids = [f"{self.namespace}_{each['metadata']['name']}__ConfigMap" for each in bodies]
        status = {"inventory": {"entries": [{"id": each, "v": "v1"} for each in ids]}}
        if self.kind == "Kustomization":
            revision, then = f"main@sha1:{commit}", "2026-01-01T00:00:00Z"
            run = {"digest": "sha256:0", "firstReconciled": then, "lastReconciled": then}
            run |= {"lastReconciledDuration": "1.5s", "totalReconciliations": 1}
            run |= {"lastReconciledStatus": "ReconciliationSucceeded"}
            history = [run | {"metadata": {"revision": revision}}]
            status |= {"lastAppliedRevision": revision, "history": history}
        self.report(self.kind, **status)

    def await_request(self, run):
        self.kube.wait_for(lambda: run.poll() is not None or "asked to reconcile" in run.said())
        assert ASKED in self.live["metadata"]["annotations"]


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def site(repo, namespace, kube):
    """Flux's CRD takes no file: URL, so the repository is served."""
    flux.install_kinds(kube)
    own = Flux(repo, namespace, kube)
    own.flags = ["-n", namespace]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=repo.path.parent)) as git:
        (repo.path.parent / "shop.git").symlink_to(repo.path / ".git")
        own.url = f"http://127.0.0.1:{git.server_port}/shop.git"
        repo.git("remote", "add", "origin", own.url)
        threading.Thread(target=git.serve_forever, args=[0.01]).start()
        yield own
        git.shutdown()


FROM_CLUSTER = ("--from-cluster", "--trust-host", "127.0.0.1")
BY_FLUX = (*FROM_CLUSTER, "--by-controller", "--yes", "--timeout", "60s")


def test_a_kustomization_is_listed_planned_and_reconciled(site, audit):
    spared = annotated(config_map("spared"), {f"{GROUP}/prune": "disabled"})
    first = site.start(config_map("one"), config_map("old"), spared)
    listed = site.listed()[site.namespace]
    assert (listed["deployed_by"], listed["revision"]) == ("flux", first)
    assert listed["repository"].endswith("/shop") and listed["path"] == "web"
    assert site.actions(*FROM_CLUSTER, code=0) == {}
    commit = site.commit(web=[new := config_map("one", key="2")])
    expected = {"ConfigMap/one": "update", "ConfigMap/old": "prune", "ConfigMap/spared": "keep"}
    assert site.actions(*FROM_CLUSTER) == expected
    assert f"which is {first[:7]}" in site.run("sync", *BY_FLUX).expect(1).err
    site.fetch(commit)
    assert "a part" in site.run("sync", *BY_FLUX, "--only", "ConfigMap/one").expect(1).err
    assert "revert the commit" in site.run("rollback", *BY_FLUX).expect(1).err
    assert site.writes(audit) == []
    with site.spawn("sync", *BY_FLUX) as run:
        site.await_request(run)
        site.kube.delete("v1", "ConfigMap", "old", site.namespace)
        site.reconcile(commit, new)
        assert run.wait(60) == 0
    assert [each.resource for each in site.writes(audit)] == ["kustomizations"]


@pytest.mark.parametrize(
    "outcome, said", [("fails", "no such kind"), ("does less", "not what was approved")]
)
def test_a_reconciliation_that_goes_wrong_fails_the_run(site, outcome, said):
    site.start(old := config_map("one"))
    site.fetch(commit := site.commit(web=[config_map("one", key="2")]))
    with site.spawn("sync", *BY_FLUX) as run:
        site.await_request(run)
        if outcome == "fails":
            site.report("Kustomization", "False", "no such kind")
        else:
            site.reconcile(commit, old)
        assert run.wait(60) == 1 and said in run.said()


def test_adoption_waits_until_flux_is_suspended(site):
    site.start(config_map("one"))
    folder, adopt = site.at("web", *site.flags), ("--inventory-policy", "adopt_if_no_inventory")
    assert "would undo this" in folder.sync(*adopt, code=1).err
    site.run("suspend", *FROM_CLUSTER, "--yes").expect(0)
    folder.sync(*adopt)
    assert site.owner("ConfigMap", "one")


@pytest.mark.parametrize("kind", ["Kustomization", "HelmRelease"])
def test_the_requests_are_those_of_the_flux_command(site, proxy, tool, kind):
    write_chart(site.repo)
    site.kind, site.kubeconfig, sent = kind, proxy.kubeconfig, []
    site.start(*[config_map("one")] * (kind == "Kustomization"))
    site.fetch(site.commit(web=[config_map("one", key="2")]))

    def note(request):
        if is_write(request) and "toolkit.fluxcd.io" in request.path:
            body = json.loads(request[BODY])
            if marks := body.get("metadata", {}).get("annotations"):
                assert datetime.fromisoformat(marks[ASKED]).tzinfo
                marks[ASKED] = "now"
            sent.append((request.method, request.path, request.content_type, body))

    def by_flux(verb):
        words = [verb, kind.lower(), site.namespace, "-n", site.namespace, "--timeout=2s"]
        more = ["--wait=false"] * (verb == "resume")
        command = [tool("flux"), *words, *more, f"--kubeconfig={proxy.kubeconfig}"]
        print(subprocess.run(command, capture_output=True, text=True).stderr)

    proxy.after = note
    site.run("suspend", *FROM_CLUSTER, "--yes").expect(0)
    site.run("resume", *FROM_CLUSTER, "--yes").expect(0)
    assert "has not finished" in site.run("sync", *BY_FLUX, "--timeout", "1s").expect(1).err
    ours, sent[:] = list(sent), []
    for verb in ("suspend", "resume", "reconcile"):
        by_flux(verb)
    assert len(ours) == 3 and ours == sent
