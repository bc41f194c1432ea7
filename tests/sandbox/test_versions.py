"""--kubernetes-version."""

import pytest

from core.model.errors import GitopsError
from core.tools.kubernetes_versions import RELEASES, release_for
from tests.support.manifests import manifest
from tests.support.tools import lend_kubernetes


@pytest.mark.parametrize("written", ["1.30", "v1.30", "1.30.3", "v1.30.9-eks-1a2b", "1.30.1+k3s1"])
def test_a_version_may_be_written_as_a_cluster_reports_it(written):
    assert release_for(written) == "1.30.3"


@pytest.mark.parametrize("written", ["", "1.3", "1.300", "1.30.", "latest", "1.30/../x"])
def test_an_unknown_version_lists_the_known_ones(written):
    with pytest.raises(GitopsError, match=r"known versions: 1\.25, .*1\.34$"):
        release_for(written)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["sandbox"], "unknown Kubernetes version '1.2'; known versions: 1.25"),
        (["sync", "--yes"], "--kubernetes-version needs --sandbox"),
    ],
)
def test_a_wrong_use_starts_nothing(cli, words, said):
    done = cli(*words, "--kubernetes-version", "1.2")
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert said in line


def test_a_rehearsal_runs_the_version_named_and_not_the_one_on_path(cli, repo):
    lend_kubernetes(RELEASES[0])
    api = "autoscaling/v2beta2"  # gone since 1.26
    target = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 2}
    repo.write("hpa.yaml", [manifest(api, "HorizontalPodAutoscaler", "web", spec=target)])
    repo.commit()
    done = cli("sync", repo.path, "--yes", "--sandbox", "--kubernetes-version", "1.25")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "the sandbox runs Kubernetes 1.25.3" in done.stderr
    assert "autoscaling/v2beta2 HorizontalPodAutoscaler is deprecated" in done.stdout + done.stderr
