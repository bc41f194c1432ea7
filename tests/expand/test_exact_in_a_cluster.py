"""The rules of Argo CD and Flux that only a sync shows, and what is read from the cluster."""

import json

import pytest

from tests.expand.declaring import (
    HERE,
    URL,
    app_project,
    application,
    declared,
    kustomization,
    release,
    settings,
    source,
    write_chart,
)
from tests.support import argo_cd, flux
from tests.support.manifests import job, workload
from tests.support.site import annotated, placed

FLUX = "kustomize.toolkit.fluxcd.io"
GIT = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}


@pytest.fixture
def declare(site):
    """Commits one declaration, named web, which the site's commands then choose."""
    site.flags += ["--project", "web"]

    def commit(body, *others):
        if body["kind"] == "Application":
            body["spec"]["destination"] = {"server": HERE, "namespace": site.namespace}
        else:
            body = placed(body, site.namespace)
        if body["kind"] == "Kustomization":
            body["spec"] |= {"targetNamespace": site.namespace, "sourceRef": GIT}
        site.repo.write("cluster/all.yaml", [body, *others])
        site.repo.commit()

    return commit


def test_force_counts_on_an_object_alone(site, declare):
    site.repo.write("web/one.yaml", web := workload("Deployment", "web", 1))
    declare(application("web", syncPolicy={"syncOptions": ["Force=true", "Replace=true"]}))
    site.sync("--no-wait")
    web["spec"]["template"]["spec"]["containers"][0]["image"] = "example.invalid/web:2"
    site.repo.write("web/one.yaml", web)
    assert site.actions() == {"Deployment/web": "update"}


def test_a_watcher_leaves_a_manual_application(site, declare):
    site.repo.write("web/one.yaml", settings("one"))
    declare(application("web"))
    with site.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("no automatic sync")
    assert site.get("ConfigMap", "one") is None


def test_a_charts_capabilities_hold_in_a_sync(site, declare):
    write_chart(site.repo, "web")
    seen = '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a.io/v1" }}'
    site.repo.write(
        "web/templates/shown.yaml", json.dumps(settings("one", k="SEEN")).replace("SEEN", seen)
    )
    declare(
        application(
            "web", source("web", helm={"kubeVersion": "1.21.0", "apiVersions": ["a.io/v1"]})
        )
    )
    site.sync()
    assert site.get("ConfigMap", "one")["data"] == {"k": "21 true"}


def test_an_app_project_that_only_the_cluster_has(site, declare):
    argo_cd.install_kinds(site.kube)
    name = site.namespace
    window = {
        "kind": "deny",
        "schedule": "* * * * *",
        "duration": "1h",
        "applications": ["{a,web}"],
    }
    site.kube.apply(app_project(name, syncWindows=[window]))
    site.repo.write("web/one.yaml", settings("one"))
    site.repo.write("empty/none.txt", "")
    declare(application("web", project=name), application("empty"))
    assert "frozen" in site.sync(code=1).err
    assert "frozen" in site.run("sync", "--yes", "--project", "empty").text
    site.kube.apply(app_project(name, namespaceResourceBlacklist=[{"group": "", "kind": "*"}]))
    assert "does not permit ConfigMap" in site.sync(code=1).err
    assert site.get("ConfigMap", "one") is None


def test_a_live_object_that_flux_is_told_to_leave(site, declare):
    site.repo.write("web/all.yaml", [settings("one", k="git"), settings("two")])
    declare(kustomization("web"))
    site.sync()
    mark = {"metadata": {"annotations": {f"{FLUX}/reconcile": "disabled"}}}
    site.edit("ConfigMap", "one", mark | {"data": {"k": "hot fix"}})
    site.edit("ConfigMap", "two", mark)
    site.repo.write("web/all.yaml", [settings("one", k="git"), settings("three")])
    assert site.actions() == {"ConfigMap/three": "create", "ConfigMap/two": "keep"}
    site.sync()
    assert site.get("ConfigMap", "one")["data"] == {"k": "hot fix"} and site.get("ConfigMap", "two")


def test_a_helm_hook_is_an_ordinary_object_under_a_kustomization(site, declare):
    once = annotated(job("once"), {"helm.sh/hook": "pre-install"})
    site.repo.write("web/all.yaml", [once, settings("one")])
    declare(kustomization("web"))
    assert site.actions()["Job/once"] == "create"
    site.sync()
    assert site.actions(code=0) == {}
    site.repo.write("web/all.yaml", settings("one"))
    assert site.actions() == {"Job/once": "prune"}


def test_a_placeholder_that_the_cluster_fills_feeds_its_live_value(site, declare):
    placeholder = annotated(
        settings("vars", site.namespace, k="changeme"), {f"{FLUX}/ssa": "IfNotPresent"}
    )
    site.repo.write("web/one.yaml", settings("one", k="${k}"))
    post = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    declare(kustomization("web", postBuild=post), placeholder)
    site.kube.apply(settings("vars", site.namespace, k="filled"))
    site.sync()
    assert site.get("ConfigMap", "one")["data"] == {"k": "filled"}


def test_drift_is_ignored_and_a_change_in_git_is_not(site, declare):
    write_chart(site.repo)
    web = json.dumps(workload("Deployment", "web", "COUNT")).replace(
        '"COUNT"', "{{ .Values.count }}"
    )
    site.repo.write("chart/templates/web.yaml", web)
    quiet = {"disableWait": True}
    spec = {
        "driftDetection": {"ignore": [{"paths": ["/spec/replicas"]}]},
        "install": quiet,
        "upgrade": quiet,
    }
    declare(release("web", values={"count": 1}, **spec))
    site.sync()
    site.edit("Deployment", "web", {"spec": {"replicas": 2}})
    assert site.actions(code=0) == {}
    declare(release("web", values={"count": 3}, **spec))
    assert site.changes("Deployment/web") == [("spec.replicas", 2, 3)]
    site.sync()
    declare(release("web", values={"count": 1}, **spec))
    assert site.changes("Deployment/web") == [("spec.replicas", 3, 1)]


def test_disable_wait(site, declare):
    write_chart(site.repo)
    stuck = workload(
        "Deployment",
        "web",
        1,
        spec={"nodeSelector": {"no": "such"}, "schedulingGates": [{"name": "a.io/b"}]},
    )
    site.repo.write("chart/templates/web.yaml", stuck)
    declare(release("web", install={"disableWait": True}))
    site.sync()
    assert not site.get("Deployment", "web")["status"].get("readyReplicas")


def test_declarations_are_expanded_with_the_clusters_variables_and_sources(site, declare):
    flux.install_kinds(site.kube)
    repo, namespace = site.repo, site.namespace
    write_chart(repo)
    own = {"url": URL, "interval": "1h", "ref": {"branch": "main"}}
    site.kube.apply(
        declared("source.toolkit.fluxcd.io/v1", "GitRepository", "live", namespace, own)
    )
    site.kube.apply(settings("vars", namespace, folder="inner", x="named"))
    inner = kustomization("inner", "./${folder}", targetNamespace=namespace)
    inner["spec"]["sourceRef"]["name"] = "live"
    repo.write("web/all.yaml", [inner, release("chart", releaseName="${x:=probe}")])
    repo.write("inner/one.yaml", settings("one"))
    declare(
        kustomization("web", postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]})
    )
    site.sync("--expand")
    assert site.get("ConfigMap", "one") and site.get("ConfigMap", "named")
