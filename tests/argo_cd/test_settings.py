"""With argocd-cm set, the plan is still what the real Argo CD does."""

import pytest
import yaml

from tests.support.charts import facts, write_chart
from tests.support.manifests import manifest
from tests.support.site import config_map

SETTINGS = {
    "resource.exclusions": yaml.safe_dump([{"apiGroups": [""], "kinds": ["Endpoints"]}]),
    "resource.customizations.ignoreDifferences.ConfigMap": "jsonPointers: [/data/tuned]",
    "application.resourceTrackingMethod": "annotation+label",
    "application.instanceLabelKey": "example.com/app",
    "kustomize.buildOptions": "--enable-helm --load-restrictor LoadRestrictionsNone",
}


@pytest.fixture
def configured(argo):
    def set_to(data):
        argo.kube.patch("v1", "ConfigMap", "argocd-cm", "argocd", {"data": data})

    set_to(SETTINGS)
    yield
    set_to(None)


def test_the_plan_follows_argo_cds_settings(configured, app):
    def write(value):
        one = config_map("one", key=value, tuned="git")
        one["metadata"]["labels"] = {"example.com/app": "from-git"}
        app.repo.write("shared.yaml", [one, manifest("v1", "Endpoints", "left-out")])

    write("1")
    chart = {"name": "shop", "releaseName": "shop"}
    app.repo.write(
        "web/kustomization.yaml", {"resources": ["../shared.yaml"], "helmCharts": [chart]}
    )
    seen = facts(
        version=".Capabilities.KubeVersion.Version",
        argo='.Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application"',
    )
    write_chart(app.repo, seen, folder="web/charts/shop")
    app.kube.apply(app.declaration())
    assert app.argo.sync(app.name)["phase"] == "Succeeded"
    assert app.get("Endpoints", "left-out") is None
    assert app.get("ConfigMap", "facts")["data"]["argo"] == "true"
    assert app.get("ConfigMap", "one")["metadata"]["labels"]["example.com/app"] == app.name
    app.edit("ConfigMap", "one", {"data": {"tuned": "by hand"}})
    said = app.run("plan").expect(0).text
    assert "left-out is skipped" in said and "incomplete" not in said
    write("2")
    app.repo.commit()
    assert app.changes("ConfigMap/one") == [("data.key", "1", "2")]
    app.drive("sync")
    assert app.get("ConfigMap", "one")["data"] == {"key": "2", "tuned": "by hand"}
