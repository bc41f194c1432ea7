"""The differential check on public charts: make helm-charts CHECKOUTS=FOLDER [ARGS="-k redis"].

FOLDER holds clones, named OWNER+REPOSITORY. A dependency is taken from them too, in the version
that is checked out, or left out if they lack it, so nothing is downloaded.
"""

import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.helm.differential import HelmFailed, differences

CHARTS = {
    "bitnami+charts/bitnami": """postgresql redis mariadb mongodb rabbitmq nginx etcd kafka
        wordpress cert-manager""",
    "jenkinsci+helm-charts/charts": "jenkins",
    "prometheus-community+helm-charts/charts": """alertmanager kube-state-metrics prometheus
        prometheus-node-exporter prometheus-blackbox-exporter prometheus-operator-admission-webhook
        kube-prometheus-stack""",
    "grafana+helm-charts/charts": "promtail rollout-operator agent-operator",
}


def copy_with_dependencies(source, target, checkouts):
    shutil.copytree(source, target, dirs_exist_ok=True)
    header = yaml.safe_load((target / "Chart.yaml").read_text())
    homes = [source.parent, *(checkouts / folder for folder in CHARTS if "bitnami" not in folder)]
    wanted, header["dependencies"] = header.get("dependencies") or (), []
    for dependency in wanted:
        place = target / "charts" / dependency["name"]
        found = [home / place.name for home in homes if (home / place.name / "Chart.yaml").exists()]
        if found and not place.exists():
            copy_with_dependencies(found[0], place, checkouts)
        if place.exists():
            header["dependencies"].append(dependency | {"version": ">=0.0.0-0"})
    (target / "Chart.yaml").write_text(yaml.safe_dump(header))
    (target / "Chart.lock").unlink(missing_ok=True)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("chart", [f"{f}/{name}" for f in CHARTS for name in CHARTS[f].split()])
def test_a_public_chart(chart, kube, repo, either_helm):
    checkouts = Path(os.environ["CHECKOUTS"])
    copy_with_dependencies(checkouts / chart, repo.path, checkouts)
    try:
        found, stages = differences(kube, repo, either_helm)
    except HelmFailed as error:
        pytest.skip(f"Helm itself fails: {error}")
    print(f"{len(stages[1].objects)} objects, hooks {[len(stage.hooks) for stage in stages]}")
    assert stages[1].objects
    assert not found, "\n".join(line[:300] for line in found)
