"""A chart of our own ends as it does under the real Helm, 3 and 4."""

from tests.helm.differential import differences
from tests.support.charts import KEPT_PASSWORD, facts, helm_hook, write_chart
from tests.support.manifests import job, workload
from tests.support.site import config_map, definition, secret

GROUP = "differential.example.com"


def test_two_syncs_equal_an_install_and_an_upgrade(kube, repo, either_helm):
    has = '.Capabilities.APIVersions.Has "{}"'.format
    seen = facts(
        install=".Release.IsInstall",
        revision=".Release.Revision",
        version=".Capabilities.KubeVersion.Version",
        served=has("apps/v1/Deployment"),
        removed=has("batch/v1beta1"),
        size=".Values.size",
    )
    # A Job without labels would get its pods', but ours always has the project's.
    migrate = job("migrate") | {"metadata": {"name": "migrate", "labels": {"app": "migrate"}}}
    repo.write("crds/widget.yaml", definition(GROUP))
    write_chart(repo, facts("below", revision=".Release.Revision"), folder="charts/db", name="db")
    write_chart(
        repo,
        seen,
        KEPT_PASSWORD,
        workload("Deployment", "web"),
        "{{ if .Release.IsInstall }}\n" + facts("at-first", a="1") + "{{ end }}",
        helm_hook(secret("token", key="x{{ randAlphaNum 9 }}"), "pre-install"),
        helm_hook(config_map("z"), "pre-install,pre-upgrade", weight=-1, policy="hook-succeeded"),
        helm_hook(migrate, "pre-upgrade"),
        helm_hook(config_map("settings"), "pre-upgrade"),
        helm_hook(config_map("done"), "post-install,post-upgrade"),
        helm_hook(config_map("never"), "test,pre-delete"),
    )
    found, (install, upgrade) = differences(kube, repo, either_helm, "--set", "size=large")
    assert found == []
    assert install.hooks == ["ConfigMap/z", "Secret/token", "ConfigMap/done"]
    assert upgrade.hooks == ["ConfigMap/z", "Job/migrate", "ConfigMap/settings", "ConfigMap/done"]
    assert upgrade.objects["ConfigMap/below"]["data.revision"] == "2"
