"""Charts and dependencies from a real OCI registry and an HTTP repository, both on loopback."""

import base64
import functools
import http.server
import random
import re
import shutil
import socket
import subprocess
import threading

import pytest
import yaml

from core.folders import cache_folder
from core.model.errors import InputError
from tests.expand import declaring
from tests.support.charts import facts, helm, write_chart
from tests.support.kube import wait_for
from tests.support.projects import build, config_of
from tests.support.repo import Repo
from tests.support.site import config_map

USER, PASSWORD = "reader", "s3cret-login"
BCRYPTED = "$2b$04$CsdEPlXH5HYBAngpI6zeJeVAzc4jMU0cdyWd/xGetWhSgAm6wO.TC"
LOGIN = ("--username", USER, "--password", PASSWORD)
TRUSTED = {"trusted_hosts": ("127.0.0.1",)}


@pytest.fixture(scope="module")
def archives(tmp_path_factory, tools_on_path):
    """The chart db, in three versions."""
    folder, source = tmp_path_factory.mktemp("charts"), Repo(tmp_path_factory.mktemp("db"))
    write_chart(source, facts("db", version=".Chart.Version", size=".Values.size"), name="db")
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        helm("package", source.path, "--version", version, "--destination", folder)
    helm("repo", "index", folder)
    return folder


@pytest.fixture(scope="module")
def registry(archives, tmp_path_factory):
    """Its host and port. It asks for a login."""
    if not (program := shutil.which("docker-registry")):
        pytest.skip("docker-registry is not installed")
    folder = tmp_path_factory.mktemp("registry")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    (folder / "users").write_text(f"{USER}:{BCRYPTED}\n")
    config = {
        "version": 0.1,
        "storage": {"inmemory": {}},
        "http": {"addr": host},
        "auth": {"htpasswd": {"realm": "tests", "path": str(folder / "users")}},
    }
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [program, "serve", folder / "config.yml"], stdout=log, stderr=log
        ) as server,
    ):
        try:
            wait_for(lambda: "listening on" in (folder / "log").read_text())
            for archive in archives.glob("*.tgz"):
                helm("push", archive, f"oci://{host}/stable", "--plain-http", *LOGIN)
            yield host
        finally:
            server.kill()


@pytest.fixture
def web(archives, tmp_path):
    """An HTTP repository. What lies under /private asks for a login."""
    folder = shutil.copytree(archives, tmp_path / "web")
    shutil.copytree(archives, folder / "private")
    expected = f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/private") and self.headers["Authorization"] != expected:
                return self.send_error(401)
            return super().do_GET()

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.folder, server.url = folder, f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def pulling(repo, repository, version, chart="db", **more):
    options = {"chart": chart, "repository": repository, "version": version, **more}
    repo.write("gitops-tui.yaml", config_of({"helm": options}))
    return repo.path


def data(built):
    return [manifest.body["data"] for manifest in built.manifests]


def test_an_oci_chart_with_helms_login(repo, registry, either_helm):
    address = f"oci://{registry}/stable"
    pulling(repo, address, "1.x", values={"size": "large"})
    with pytest.raises(InputError, match=f"log in with `helm registry login {registry}`"):
        build(repo.path, **TRUSTED)
    helm("registry", "login", registry, "--plain-http", *LOGIN, program=either_helm)
    built = build(repo.path, **TRUSTED)
    assert data(built) == [{"version": "1.1.0", "size": "large"}]
    assert built.notices == (f"chart db 1.1.0 (the newest of 1.x) from {address}",)
    assert built.manifests[0].origin.file == "db-1.1.0/templates/0.yaml"
    with pytest.raises(InputError, match=r"no login was sent; pass --trust-host 127\.0\.0\.1"):
        build(repo.path)
    with pytest.raises(InputError, match=r"chart db 9\.0\.0 from .*check the chart's name and"):
        build(pulling(repo, address, "9.0.0"), **TRUSTED)


def test_an_http_chart_with_helms_login_is_pulled_once(repo, web):
    pulling(repo, f"{web.url}/private", "1.0.0")
    with pytest.raises(InputError, match="log in with `helm repo add"):
        build(repo.path, **TRUSTED)
    helm("repo", "add", "ours", f"{web.url}/private", *LOGIN)
    first = data(build(repo.path, **TRUSTED))
    shutil.rmtree(web.folder)
    assert data(build(repo.path, **TRUSTED)) == first == [{"version": "1.0.0", "size": "small"}]


def test_a_cold_a_warm_and_a_damaged_cache_give_one_plan(site, web):
    projects = [
        {"name": "git", "id": site.repo.url, "paths": [{"glob": "app/*.yaml"}]},
        {"name": "chart", "helm": {"chart": "db", "repository": web.url, "version": "1.0.0"}},
    ]
    for name in "abc":
        site.repo.write(f"app/{name}.yaml", config_map(name))
    site.repo.write("gitops-tui.yaml", config_of(*projects))
    site.repo.commit()
    flags = ("--trust-host", "127.0.0.1")
    site.sync(*flags)

    def plan():
        return site.run("plan", "-o", "json", *flags).expect(0).out

    def cached():
        files = sorted(each for each in cache_folder().rglob("*") if each.is_file())
        return [file for file in files if "tools" not in file.relative_to(cache_folder()).parts]

    warm, dice = plan(), random.Random(7)
    shutil.rmtree(cache_folder())
    assert plan() == warm
    for turn in range(6):
        manifests = [file for file in cached() if re.fullmatch(r"[abc0]\.yaml", file.name)]
        assert len(manifests) == 4
        for file in {*dice.sample(cached(), 4), manifests[turn % 4]}:
            content = file.read_bytes()
            file.unlink()
            if (
                left := dice.choice([None, content[: len(content) // 2], b"#" * len(content)])
            ) is not None:
                file.write_bytes(left)
        assert plan() == warm


@pytest.mark.parametrize(
    ("path", "chart", "version"), [("", "db", "3.x"), ("", "dbb", "1.0.0"), ("/no", "db", "1.0.0")]
)
def test_what_is_missing_is_named(repo, web, path, chart, version):
    named = f"cannot pull the chart {chart} {version} from {web.url}{path} .check the chart's name"
    with pytest.raises(InputError, match=named):
        build(pulling(repo, web.url + path, version, chart))


def test_the_digest_binds_the_resolved_version(site, web):
    site.configure(helm={"chart": "db", "repository": web.url, "version": ">=1.0.0"})
    site.repo.commit()
    digest = site.plan()["digest"]
    (web.folder / "db-2.0.0.tgz").unlink()
    shutil.rmtree(web.folder / "private")
    helm("repo", "index", web.folder)
    refused = site.run("sync", "--approve", digest).expect(1).text
    assert "chart db 1.1.0" in refused
    assert site.get("ConfigMap", "db") is None


def test_dependencies_come_from_the_lock_and_never_into_the_work_tree(repo, web):
    def app(version):
        remote = {"name": "db", "version": version, "repository": web.url, "alias": "store"}
        local = {"name": "lib", "version": "1.0.0", "repository": "file://../lib"}
        values = {"store": {"size": "large"}}
        write_chart(repo, folder="app", values=values, dependencies=[remote, local])
        return remote, local

    write_chart(repo, facts("lib", size=".Values.size"), folder="lib", name="lib")
    remote, local = app("1.x")
    repo.write("app/Chart.lock", {"dependencies": [remote | {"version": "1.0.0"}, local]})
    repo.commit()
    built = build(repo.path / "app")
    assert data(built) == [{"size": "small"}, {"version": "1.0.0", "size": "large"}]
    origins = [manifest.origin.file for manifest in built.manifests]
    assert origins == ["lib/templates/0.yaml", "db-1.0.0/templates/0.yaml"]
    assert repo.git("status", "--porcelain", "--ignored") == ""
    app("2.x")
    with pytest.raises(InputError, match=r"app/Chart\.yaml: .*run `helm dependency update`"):
        build(repo.path / "app")


def test_a_dependency_may_not_lead_out_of_a_commit(repo, tmp_path):
    write_chart(Repo(tmp_path / "outside"), name="lib")
    write_chart(repo, dependencies=[{"name": "lib", "repository": f"file://{tmp_path}/outside"}])
    with pytest.raises(InputError, match="the dependency lib is outside the repository"):
        build(repo.path, ref="main")


def test_declared_charts_are_pulled_with_values_from_another_repository(
    repo, web, registry, tmp_path
):
    values = Repo(tmp_path / "values")
    values.write("db.yaml", {"size": "shared"})
    values.commit()
    helm("registry", "login", registry, "--plain-http", *LOGIN)
    chart = {"repoURL": web.url, "chart": "db", "targetRevision": "1.x"}
    chart["helm"] = {"valueFiles": ["values.yaml", "$other/db.yaml"]}
    group, ref = "source.toolkit.fluxcd.io/v1", {"kind": "HelmRepository", "name": "web"}
    image = {"url": f"oci://{registry}/stable/db", "ref": {"tag": "1.0.0"}}
    from_image = declaring.release("from-image", chartRef={"kind": "OCIRepository", "name": "db"})
    del from_image["spec"]["chart"]
    repo.write(
        "all.yaml",
        [
            declaring.application("argo", [chart, {"repoURL": values.url, "ref": "other"}]),
            declaring.declared(group, "HelmRepository", "web", "shop", {"url": web.url}),
            declaring.release("from-web", chart={"spec": {"chart": "db", "sourceRef": ref}}),
            declaring.declared(group, "OCIRepository", "db", "shop", image),
            from_image,
        ],
    )
    names = ("argo", "from-web", "from-image")
    assert [data(declaring.built(repo, name, **TRUSTED)) for name in names] == [
        [{"version": "1.1.0", "size": "shared"}],
        [{"version": "2.0.0", "size": "small"}],
        [{"version": "1.0.0", "size": "small"}],
    ]
