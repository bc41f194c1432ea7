"""Taking over a release that the real helm installed."""

from tests.helm.helm3 import find_helm3
from tests.support.charts import KEPT_PASSWORD, facts, helm, helm_hook, password, write_chart
from tests.support.manifests import workload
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
