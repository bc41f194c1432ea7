"""Remote bases, files on the web, and charts. Every server is on loopback."""

import functools
import http.server
import subprocess
import threading

import pytest

from core.build.kustomize.remote_urls import parse_repository
from core.model.errors import InputError
from tests.build.kustomize.peer import FAILS, build, ours, theirs, write
from tests.support.tools import offline

K = "kustomization.yaml"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "values.yaml": "db: {host: a, ports: [1, 2]}\nsize: 1\n",
    "crds/crd.yaml": "{apiVersion: x/v1, kind: Definition, metadata: {name: d}}\n",
    "templates/map.yaml": MAP + "data:\n"
    "  release: {{ .Release.Name }} in {{ .Release.Namespace }}\n"
    "  values: {{ toJson .Values | quote }}\n",
}


@pytest.fixture
def web(tmp_path):
    """A folder, and the address at which it is served."""
    folder = tmp_path / "web"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("github.com/o/r/a/b?ref=v1", ("https://github.com/o/r", "v1", "a/b")),
        ("https://host/g/sub/r//a?version=v1&timeout=9", ("https://host/g/sub/r", "v1", "a")),
        ("git::https://host/g/sub/r.git/a", ("https://host/g/sub/r.git", None, "a")),
        ("git@host:o/r.git//a?ref=x/y", ("git@host:o/r.git", "x/y", "a")),
        ("ssh://git@github.com/o/r", ("git@github.com:o/r", None, "")),
        ("ssh://git@host:22/o/r/a", ("ssh://git@host:22/o/r", None, "a")),
        ("https://host/o/p/_git/r/a", ("https://host/o/p/_git/r", None, "a")),
        ("file:///srv/git/r//a", ("file:///srv/git/r", None, "a")),
        ("../base", None),
        ("host.com/o/r", None),
    ],
)
def test_forms_of_a_repository_address(text, expected):
    assert parse_repository(text) == expected


def test_a_remote_base_equals_kustomize(tool, tmp_path):
    files = {f"prod/{K}": "resources: [../base]", f"base/{K}": "resources: [a]", "base/a": MAP}
    remote = write(tmp_path / "remote", files)
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-qb", "v1"], ["add", "."], [*identity, "commit", "-qm", "a"]):
        subprocess.run(["git", "-C", remote, *command], check=True)
    fields = {
        "resources": [f"file://{remote}//prod?ref=v1"],
        "buildMetadata": ["originAnnotations"],
    }
    root = write(tmp_path / "app", {K: fields})

    def fetch(url, ref):
        assert (url, ref) == (f"file://{remote}", "v1")
        return remote

    assert ours(root, fetch=fetch) == theirs(tool("kustomize"), root) != FAILS
    assert build(root, fetch=fetch).manifests[0].origin.file == f"file://{remote}//base/a"
    assert ours(root, fetch=fetch, confined=True) == FAILS


def test_a_remote_base_reads_nothing_outside_its_repository(tmp_path):
    write(tmp_path, {f"remote/{K}": "resources: [../other]", f"other/{K}": "resources: []"})
    root = write(tmp_path / "app", {K: "resources: ['https://me:token@host/o/r']"})
    with pytest.raises(InputError, match=f"^https://host/o/r//{K}:1: .* outside the repository"):
        build(root, fetch=lambda url, ref: tmp_path / "remote")


def test_a_file_on_the_web(tool, tmp_path, web):
    folder, address = web
    write(folder, {"a.yaml": MAP, "o/r/plain": MAP.replace("name: a", "name: b")})
    root = write(
        tmp_path / "app", {K: {"resources": [f"{address}/a.yaml", f"{address}/o/r/plain"]}}
    )
    assert ours(root) == theirs(tool("kustomize"), root) != FAILS
    (folder / "a.yaml").unlink()
    with pytest.raises(InputError, match=f"{K}:2: cannot download .*not found"):
        build(root)


@pytest.mark.parametrize(
    "chart",
    [
        {"valuesInline": {"db": {"ports": [3], "host": None}}, "includeCRDs": True},
        {"valuesInline": {"size": 2, "new": 1}, "valuesMerge": "merge", "namespace": "own"},
        {"valuesFile": "v.yaml", "additionalValuesFiles": ["w.yaml"], "releaseName": "r"},
    ],
)
def test_a_local_chart_equals_kustomize(chart, tool, tools_on_path, tmp_path):
    write(tmp_path / "base/charts/shop", CHART)
    files = {
        K: "resources: [base]\nnamespace: outer\nnamePrefix: p-",
        f"base/{K}": {"helmCharts": [{"name": "shop", **chart}]},
        "base/v.yaml": "size: 5\nv: 1",
        "base/w.yaml": "size: 6",
    }
    write(tmp_path, files)
    assert ours(tmp_path) == theirs(tool("kustomize"), tmp_path, "--enable-helm") != FAILS
    built = build(tmp_path)
    origin = built.locate(built.manifests[0], ("data", "values"))
    assert origin.file == "base/charts/shop/templates/map.yaml"


def test_a_pulled_chart_is_cached_outside_the_repository(tool, tools_on_path, tmp_path, web):
    folder, address = web
    for command in (["package", write(tmp_path / "shop", CHART)], ["repo", "index", "."]):
        subprocess.run([tool("helm"), *command], cwd=folder, check=True, capture_output=True)
    chart = {"name": "shop", "repo": address, "version": "1.0.0", "valuesInline": {"size": 2}}
    root = write(tmp_path / "app", {K: {"helmCharts": [chart]}})
    first = ours(root)
    assert [path.name for path in root.iterdir()] == [K]
    assert (
        first
        == theirs(
            tool("kustomize"),
            write(tmp_path / "peer", {K: {"helmCharts": [chart]}}),
            "--enable-helm",
        )
        != FAILS
    )
    (folder / "index.yaml").unlink()
    assert ours(root) == first


def test_a_missing_helm_is_named(tmp_path, monkeypatch):
    write(tmp_path / "charts/shop", CHART)
    monkeypatch.setenv("PATH", str(tmp_path))
    with offline(), pytest.raises(InputError, match=f"{K}:2: .*needs helm"):
        build(write(tmp_path, {K: "helmCharts:\n- name: shop"}))
