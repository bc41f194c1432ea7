"""Declared projects on a real API server, alone and beside their controller."""

import json

import pytest

from tests.expand.declaring import (
    HERE,
    application,
    kustomization,
    release,
    settings,
    source,
    write_chart,
)


def plans(site, *args, code):
    found = json.loads(site.run("plan", "-o", "json", *args).expect(code).out)["projects"]
    return {each["name"]: each for each in found}


def test_applications_sync_and_one_that_leaves_git_goes_only_by_a_plan(site):
    repo, made = site.repo, f"{site.namespace}-made"
    web = application(
        "web",
        destination={"server": HERE, "namespace": made},
        syncPolicy={"syncOptions": ["CreateNamespace=true"]},
    )
    old = application("old", destination={"name": "in-cluster", "namespace": site.namespace})
    far = application("far", source("web"), destination={"name": "mars"})
    repo.write("apps/all.yaml", [web, old])
    repo.write("web/one.yaml", settings("one", key="1"))
    repo.write("old/two.yaml", settings("two", key="2"))
    repo.commit()
    site.sync("--expand")
    assert site.kube.get("v1", "ConfigMap", "one", made) and site.get("ConfigMap", "two")
    assert list(plans(site, "--expand", code=0)) == ["apps", "web", "old"]

    repo.write("apps/all.yaml", [web, far])
    repo.remove("old/two.yaml")
    repo.commit()
    said = site.run("plan", "--expand").expect(2).err
    assert "application/argocd/old has left Git" in said and '"mars" is no kubeconfig' in said
    gone = ("prune", "--project", "application/argocd/old", "--yes")
    site.run(*gone).expect(1)
    assert site.get("ConfigMap", "two")
    site.run(*gone, "--allow-dangerous").expect(0)
    assert site.get("ConfigMap", "two") is None
    assert "has left Git" not in site.run("plan", "--expand").err

    repo.write("apps/all.yaml", [far])
    repo.commit()
    assert "retire --project application/argocd/web" in site.run("plan", "--expand").err
    site.run("retire", "--project", "application/argocd/web", "--yes").expect(0)
    assert site.kube.get("v1", "ConfigMap", "one", made) is None
    assert "has left Git" not in site.run("plan", "--expand").err


def test_one_environments_branch_is_not_synced_from_anothers(site):
    repo, here = site.repo, {"name": "in-cluster", "namespace": site.namespace}
    web = application("web", source("web", targetRevision="prod"), destination=here)
    repo.write("apps/all.yaml", web)
    repo.write("web/one.yaml", settings("one", key="prod"))
    repo.commit()
    repo.git("branch", "prod")
    repo.write("web/one.yaml", settings("one", key="staging"))
    repo.commit()
    assert "declared at the branch prod" in site.sync("--project", "web", code=1).err
    assert site.get("ConfigMap", "one") is None
    repo.git("checkout", "-q", "--detach", "prod")
    site.sync("--project", "web")
    assert site.get("ConfigMap", "one")["data"] == {"key": "prod"}


def test_flux_objects_sync_with_variables_from_the_cluster(site):
    repo, namespace = site.repo, site.namespace
    write_chart(repo)
    post = {"substituteFrom": [{"kind": "Secret", "name": "live"}]}
    git = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    top = [
        kustomization("apps", postBuild=post, targetNamespace=namespace, sourceRef=git),
        kustomization("paused", targetNamespace=namespace, suspend=True, sourceRef=git),
    ]
    for each in top:
        each["metadata"]["namespace"] = namespace
    skipped = settings("skipped")
    skipped["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}
    repo.write("cluster/all.yaml", top)
    repo.write(
        "apps/all.yaml",
        [settings("one", key="${word}"), skipped, release("web", values={"a": "${word}"})],
    )
    repo.write("paused/all.yaml", settings("paused"))
    repo.commit()
    site.kube.apply(settings("live", namespace, "Secret", word="xyzzy-plugh-42"))
    assert "xyzzy" not in site.sync("--expand").text
    assert site.get("ConfigMap", "one")["data"] == {"key": "xyzzy-plugh-42"}
    assert "xyzzy-plugh-42" in site.get("ConfigMap", "web")["data"]["values"]
    assert site.get("ConfigMap", "skipped") is None and site.get("ConfigMap", "paused") is None
    plans(site, "--project", "apps", "--expand", code=0)


@pytest.mark.parametrize("manager", ["argocd-controller", "kustomize-controller"])
def test_beside_a_controller_only_true_changes_show_and_a_write_needs_adoption(
    site, audit, manager
):
    live = settings("one", site.namespace, key="1")
    tracked = {"argocd.argoproj.io/tracking-id": f"web:/ConfigMap:{site.namespace}/one"}
    labelled = {f"kustomize.toolkit.fluxcd.io/{each}": "web" for each in ("name", "namespace")}
    live["metadata"] |= {"annotations": tracked} if "argo" in manager else {"labels": labelled}
    site.kube.apply(live, manager=manager)
    site.commit(settings("one", key="1"))
    assert site.actions(code=0) == {}
    site.sync()
    site.commit(settings("one", key="1"), settings("new"))
    assert "deploys objects of this project" in site.sync(code=1).text
    site.commit(settings("one", key="2"))
    assert site.changes("ConfigMap/one", code=1) == [("data.key", "1", "2")]
    site.sync(code=1)
    assert site.writes(audit) == []
    assert "would undo this" in site.sync("--inventory-policy", "adopt_if_no_inventory").text
    assert site.get("ConfigMap", "one")["data"] == {"key": "2"}
