"""Taking over a release that the real helm installed."""

from tests.expand.declaring import release
from tests.helm.helm3 import find_helm3
from tests.support.charts import KEPT_PASSWORD, facts, helm, helm_hook, password, write_chart
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, secret

ADOPT = ("--inventory-policy", "adopt_if_no_inventory")


def test_no_restart_no_new_password_and_helm_can_be_made_to_forget(site):
    web = workload("Deployment", "web", revision="{{ .Release.Revision }}")
    token = helm_hook(secret("token", password="x{{ randAlphaNum 20 }}"), "pre-install")
    write_chart(site.repo, KEPT_PASSWORD, web, token, facts(upgrade=".Release.IsUpgrade"))
    for command in ("install", "upgrade"):
        helm(command, "eu", site.repo.path, site=site, program=find_helm3())
    site.flags += ["--release-name", "eu"]

    def state():
        template = site.get("Deployment", "web")["spec"]["template"]
        return password(site), password(site, "token"), template, site.uid("Deployment", "web")

    before = state()
    assert "it belongs to Helm release eu" in site.sync(code=1).text
    assert "`helm uninstall` would delete" in site.sync(*ADOPT).text
    assert state() == before
    assert "`helm uninstall` would delete" in site.run("plan").expect(0).text
    digest = site.plan("--forget-helm-release")["digest"]
    site.run("sync", "--forget-helm-release", "--approve", digest).expect(0)
    assert "not found" in helm("uninstall", "eu", site=site, check=False).stderr
    assert len(site.list("Secret", labels="name=eu")) == 2
    assert "uninstall" not in site.run("plan").expect(0).text
    assert state() == before


def test_plain_manifests_that_adopt_a_release_are_warned_too(site, neighbour):
    write_chart(neighbour.repo, config_map("app"))
    helm("install", "old", neighbour.repo.path, site=site)
    site.commit(config_map("app"))
    assert f"release {site.namespace}/old, so `helm uninstall`" in site.run("plan", *ADOPT).text
    site.sync(*ADOPT, "--forget-helm-release")
    assert helm("uninstall", "old", site=site, check=False).returncode
    assert site.get("ConfigMap", "app")


def test_a_flux_release_is_found_where_flux_keeps_its_records(site):
    token = helm_hook(secret("token", password="x{{ randAlphaNum 20 }}"), "pre-install")
    write_chart(site.repo, config_map("app"), token, folder="chart")
    helm("install", "eu", site.repo.path / "chart", site=site)
    storage = f"{site.namespace}-flux"
    site.kube.apply(manifest("v1", "Namespace", storage))
    (record,) = site.list("Secret", labels="name=eu")
    kept = {name: record["metadata"][name] for name in ("name", "labels")}
    place = {"metadata": kept | {"namespace": storage}}
    site.kube.apply(record | place | {"apiVersion": "v1", "kind": "Secret"})
    site.kube.delete("v1", "Secret", kept["name"], site.namespace)
    declared = release("eu", storage, releaseName="eu", targetNamespace=site.namespace)
    site.repo.write("cluster/release.yaml", declared)
    site.repo.commit()
    before, chosen = password(site, "token"), ("--project", "eu", "--expand", *ADOPT)
    assert "`helm uninstall` would delete" in site.sync(*chosen).text
    assert password(site, "token") == before
    site.sync(*chosen, "--forget-helm-release")
    assert (
        site.kube.get("v1", "Secret", kept["name"], storage)["metadata"]["labels"]["owner"]
        != "helm"
    )
