import pytest

from tests.edit.shop import (
    WEB,
    Folder,
    application,
    changes,
    chart,
    container,
    in_container,
    kustomized,
    overlays,
    tagged,
)
from tests.support.site import config_map, secret


@pytest.fixture
def prod(site):
    return Folder(site, "prod")


def test_a_hot_fix_goes_into_the_overlay_and_nothing_into_the_cluster(prod, repo, audit):
    overlays(repo, tagged("v1"))
    prod.sync("--no-wait")
    assert "No hand edits" in prod.capture().out
    env = [{"name": "COLOUR", "$patch": "delete"}, {"name": "POOL", "value": "20"}]
    prod.edit_web(
        in_container(
            image="shop/web:v2", args=["--fast"], env=env, resources={"limits": {"memory": "1Gi"}}
        )
    )
    prod.edit_web({"spec": {"replicas": 4}})
    prod.edit_web({"metadata": {"annotations": {"seen": "yes"}}}, manager="some-operator")
    written = len(audit.writes(user=prod.kube.sandbox.user))
    assert "6 fields in 1 file" in prod.capture("--read-only", "--commit").out
    assert len(audit.writes(user=prod.kube.sandbox.user)) == written
    assert repo.git("show", "--format=", "--name-only") == "prod/kustomization.yaml"
    prod.plan(code=0)
    built, live = kustomized(repo.path / "prod"), prod.get("Deployment", "web")
    assert (
        container(built).items() <= container(live).items()
        and "annotations" not in built["metadata"]
    )
    assert built["spec"]["replicas"] == 4


def test_what_git_changed_since_the_sync_is_no_hand_edit(prod, repo):
    repo.write("prod/web.yaml", WEB)
    repo.commit()
    prod.sync("--no-wait")
    repo.write("prod/web.yaml", WEB.replace("web:1", "web:2") + "        - {name: NEW, value: x}\n")
    repo.commit()
    prod.edit_web(in_container(env=[{"name": "MODE", "$patch": "delete"}]))
    prod.edit_web({"spec": {"replicas": 3}})
    prod.capture()
    assert changes(repo)["prod/web.yaml"] == [
        "-  replicas: 1  # enough for most",
        "+  replicas: 3  # enough for most",
        "-        - {name: MODE, value: calm}",
    ]


def test_secret_values_are_named_and_never_written(prod, repo):
    repo.write("prod/web.yaml", WEB)
    repo.write("prod/secret.yaml", secret("db", password="old-pa55word"))
    repo.commit()
    prod.sync("--no-wait")
    foreign = secret("foreign", key="hush-f0reign-1")
    prod.kube.apply(foreign | {"metadata": {"name": "foreign", "namespace": prod.namespace}})
    prod.edit("Secret", "db", {"stringData": {"password": "hush-r0tated-2"}})
    values = {
        "A": "hush-f0reign-1",
        "B": "x hush-r0tated-2",
        "API_TOKEN": "hush-3",
        "URL": "db://me:hush-4@db",
    }
    env = [{"name": name, "value": value} for name, value in values.items()]
    env.append(
        {"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}
    )
    prod.edit_web(in_container(env=env, args=["--password", "hush-5"]))
    said = prod.capture(code=1).text
    assert "hush" not in said + repo.git("diff") and "data.password" in said
    assert list(changes(repo)) == ["prod/web.yaml"] and "secretKeyRef" in repo.git("diff")
    assert "--password" not in repo.git("diff")


def test_a_reference_stays_when_the_literal_in_its_place_is_refused(prod, repo):
    reference = "{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: a}}}"
    repo.write("prod/web.yaml", f"{WEB}        - {reference}\n")
    repo.commit()
    prod.sync("--no-wait")
    prod.edit_web(in_container(env=[{"name": "DB_PASSWORD", "value": "hush", "valueFrom": None}]))
    assert "it gave way to" in prod.capture(code=1).out and not changes(repo)


def test_a_map_is_removed_whole_and_another_order_is_named(prod, repo):
    repo.write("prod/web.yaml", f"{WEB}        livenessProbe: {{httpGet: {{port: 80}}}}\n")
    repo.commit()
    prod.sync("--no-wait")
    at = "/spec/template/spec/containers/0"
    moved = {"op": "move", "from": f"{at}/env/1", "path": f"{at}/env/0"}
    prod.edit(
        "Deployment", "web", [moved, {"op": "remove", "path": f"{at}/livenessProbe"}], type="json"
    )
    assert "another order" in prod.capture(code=1).out
    assert (repo.path / "prod/web.yaml").read_text() == WEB


def test_a_file_in_a_shared_config_map_is_patched(prod, repo):
    overlays(repo)
    repo.write("base/web.yaml", config_map("app", conf="one\ntwo\n"))
    repo.commit()
    prod.sync()
    for text in ("one\nthree\n", "one\nfour\n"):
        prod.edit("ConfigMap", "app", {"data": {"conf": text}})
        prod.capture("--commit")
        assert kustomized(repo.path / "prod", "ConfigMap")["data"] == {"conf": text}
        prod.plan(code=0)
    assert repo.git("show", "--format=", "--numstat") == "1\t1\tprod/kustomization.yaml"


def test_an_application_that_shares_its_folder_is_edited_itself(site, repo):
    overlays(repo)
    for name in ("live", "dr"):
        body = application(repo, name, path="prod", kustomize={"images": ["shop/web:v1"]})
        body["spec"]["destination"]["namespace"] = site.namespace
        repo.write(f"apps/{name}.yaml", body)
    repo.commit()
    live = Folder(site, ".", "--project", "live")
    live.sync("--no-wait")
    live.edit_web(in_container(image="shop/web:v2"))
    live.edit_web({"spec": {"replicas": 3}})
    live.capture()
    assert list(changes(repo)) == ["apps/live.yaml"]
    live.plan(code=0)


def test_only_and_a_deleted_object(prod, repo):
    repo.write("prod/all.yaml", [config_map(name) for name in "abc"])
    repo.commit()
    prod.sync()
    for name in "ab":
        prod.edit("ConfigMap", name, {"data": {"key": f"new {name}"}})
    prod.kube.delete("v1", "ConfigMap", "c", prod.namespace)
    prod.capture("--only", "configmap/b")
    assert changes(repo) == {"prod/all.yaml": ["-  key: value", "+  key: new b"]}
    assert "deleted in the cluster" in prod.capture(code=1).out


def test_a_generated_config_map_is_edited_at_its_sources(prod, repo):
    generator = {"name": "app", "literals": ["A=1"], "envs": ["app.env"], "files": ["app.conf"]}
    repo.write("prod/kustomization.yaml", {"configMapGenerator": [generator]})
    repo.write("prod/app.env", "# sizes\nB=1\n")
    repo.write("prod/app.conf", "one\ntwo\n")
    repo.commit()
    prod.sync()
    name = kustomized(repo.path / "prod", "ConfigMap")["metadata"]["name"]
    prod.edit("ConfigMap", name, {"data": {"A": "2", "B": "3", "app.conf": "one\nthree\n"}})
    assert "gets a new name" in prod.capture().out
    assert changes(repo) == {
        "prod/app.conf": ["-two", "+three"],
        "prod/app.env": ["-B=1", "+B=3"],
        "prod/kustomization.yaml": ["-  - A=1", "+  - A=2"],
    }


def test_a_chart_is_edited_in_the_recorded_values_file(site, repo):
    chart(repo, prod="replicaCount: 2  # busy\n", staging="replicaCount: 1\n")
    prod = Folder(site, "chart")
    prod.sync("--no-wait", "-f", repo.path / "chart/values-prod.yaml")
    prod.edit_web({"spec": {"replicas": 5}})
    prod.edit_web(in_container(image="shop/web:1.1", resources={"limits": {"cpu": "2"}}))
    prod.capture()
    assert list(changes(repo)) == ["chart/values-prod.yaml"]
    prod.plan(code=0)
    prod.edit_web(in_container(args=["--slow", "--quiet"]))
    assert "no value of the chart" in prod.capture(code=1).out


def test_the_defaults_of_a_chart_that_has_other_values_files_are_left(site, repo):
    chart(repo, prod="image: {tag: '1'}\n")
    dev = Folder(site, "chart")
    dev.sync("--no-wait")
    dev.edit_web({"spec": {"replicas": 5}})
    assert "values-prod.yaml" in dev.capture(code=1).out and not changes(repo)
    repo.git("rm", "-q", "chart/values-prod.yaml")
    repo.commit()
    dev.capture()
    assert changes(repo) == {"chart/values.yaml": ["-replicaCount: 1", "+replicaCount: 5"]}


def test_a_project_that_is_read_from_a_commit_is_refused(prod, repo):
    overlays(repo)
    assert "not from the files on disk" in prod.capture("--ref", "main", code=2).err
