"""Chart versions are promoted wherever they are written. The charts come from loopback."""

import functools
import http.server
import threading

import pytest

from tests.edit.shop import application, changes, chart, flux_overlays, kustomized
from tests.support.charts import helm
from tests.support.repo import Repo

TRUSTED = ("--trust-host", "127.0.0.1")


@pytest.fixture(scope="module")
def url(tmp_path_factory, tools_on_path):
    """Each version of the chart has an image of its own."""
    folder, source = tmp_path_factory.mktemp("charts"), Repo(tmp_path_factory.mktemp("web"))
    chart(source)
    for version in ("1.0.0", "1.1.0"):
        helm(
            "package",
            source.path / "chart",
            "--version",
            version,
            "--app-version",
            version,
            "-d",
            folder,
        )
    helm("repo", "index", folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def in_config(repo, url, versions):
    helms = {n: {"chart": "web", "repository": url, "version": v} for n, v in versions.items()}
    projects = [{"name": name, "helm": helm} for name, helm in helms.items()]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    return "gitops-tui.yaml", "version"


def in_applications(repo, url, versions):
    apps = [
        application(repo, n, repoURL=url, chart="web", targetRevision=v)
        for n, v in versions.items()
    ]
    repo.write("apps/all.yaml", apps)
    return "apps/all.yaml", "targetRevision"


def in_kustomizations(repo, url, versions):
    for name, version in versions.items():
        entry = {"name": "web", "repo": url, "releaseName": "web", "version": version}
        repo.write(f"{name}/kustomization.yaml", {"helmCharts": [entry]})
    return "prod/kustomization.yaml", "version"


@pytest.mark.parametrize("write", [in_config, in_applications, in_kustomizations])
def test_the_version_is_edited_and_the_image_that_comes_with_it_is_not_pinned(
    repo, promote, url, write
):
    file, key = write(repo, url, {"dr": "1.0.0", "staging": "1.1.0", "prod": "1.0.0"})
    repo.commit()
    before = (repo.path / file).read_text()
    promote("staging", "prod", *TRUSTED)
    assert list(changes(repo)) == [file]
    assert (repo.path / file).read_text() == f"{key}: 1.1.0".join(before.rsplit(f"{key}: 1.0.0", 1))


def test_a_dependency_comes_with_its_lock(repo, promote, url):
    for name, version in (("staging", "1.1.0"), ("prod", "1.0.0")):
        dependencies = [{"name": "web", "repository": url, "version": version}]
        repo.write(
            f"{name}/Chart.yaml",
            {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": dependencies},
        )
        repo.write(f"{name}/values.yaml", {"web": {"image": {"tag": name}}})
        helm("dependency", "update", repo.path / name)
        (repo.path / name / f"charts/web-{version}.tgz").unlink()
    repo.commit()
    promote("staging", "prod", *TRUSTED)
    assert changes(repo)["prod/values.yaml"] == ["-    tag: prod", "+    tag: staging"]
    for file in ("Chart.yaml", "Chart.lock"):
        assert (repo.path / "prod" / file).read_text() == (repo.path / "staging" / file).read_text()


def test_an_expanded_helm_release(repo, promote, url):
    source = {"kind": "HelmRepository", "spec": {"url": url}}
    flux_overlays(
        repo,
        source,
        {"chart": "web", "version": "1.0.0"},
        {"chart": {"spec": {"version": "1.1.0"}}},
    )
    promote("apps/staging", "apps/prod", "--expand", *TRUSTED)
    assert list(changes(repo)) == ["apps/prod/kustomization.yaml"]
    spec = kustomized(repo.path / "apps/prod", "HelmRelease")["spec"]
    assert spec["chart"]["spec"]["version"] == "1.1.0" and "values" not in spec
