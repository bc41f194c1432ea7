"""`--start-at`, `--crds-from`, the repository's own CRDs, and stand-ins."""

import json

import pytest

from core.config.values import Selection
from core.model.errors import GitopsError
from core.operations.sandbox import Rehearsal
from core.sandbox.crds import NOT_VALIDATED
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, definition

STRICT = {"type": "object", "properties": {"spec": {"type": "integer"}}}


def custom(group, kind, version="v1"):
    return manifest(f"{group}/{version}", kind, kind.lower(), spec="no integer")


def test_an_upgrade_with_crds_from_every_place(repo, kube, cli, tmp_path):
    kube.apply(definition("rehearsed.example.com", "Live", schema=STRICT))
    (tmp_path / "crds").mkdir()
    (tmp_path / "crds/given.json").write_text(
        json.dumps(definition("a.example", "Given", schema=STRICT))
    )
    repo.write(
        "elsewhere/a-patch.yaml",
        manifest(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "owns.a.example",
            spec={"group": "a.example", "names": {"kind": "Own"}},
        ),
    )
    repo.write("elsewhere/crd.yaml", definition("a.example", "Own", schema=STRICT))
    repo.write("elsewhere/template.yaml", "kind: CustomResourceDefinition\n{{ a.example }}: [")
    unknown = custom("gateway.networking.k8s.io", "Unknown", "v1beta2")
    repo.write("app/objects.yaml", [workload("Deployment", "web", 1), config_map("old"), unknown])
    first = repo.commit()
    kinds = [custom("a.example", "Given"), custom("a.example", "Own")]
    kinds += [
        custom("rehearsed.example.com", "Live"),
        custom("networking.k8s.io", "Ingress", "v1beta1"),
    ]
    repo.write(
        "app/objects.yaml", [workload("Deployment", "web", 3), unknown | {"spec": 1}, *kinds]
    )
    sources = ("--crds-from", tmp_path / "crds", "--crds-from", kube.sandbox.context)
    done = cli("plan", repo.path / "app", "--sandbox", "--start-at", first, *sources, "-o", "json")
    kube.delete(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "lives.rehearsed.example.com"
    )
    assert done.returncode == 1, done.stderr
    (plan,) = json.loads(done.stdout)["projects"]
    tasks = {task["kind"]: task for task in plan["tasks"]}
    assert {kind: task["action"] for kind, task in tasks.items()} == {
        "Deployment": "update",
        "Unknown": "update",
        "ConfigMap": "prune",
        **dict.fromkeys(("Given", "Own", "Live", "Ingress"), "blocked"),
    }
    assert all("expected numeric" in tasks[kind]["reason"] for kind in ("Given", "Own", "Live"))
    assert (tasks["Unknown"]["warnings"], plan["dangers"]) == ([NOT_VALIDATED], [])
    assert "no CRD was found for Unknown.gateway.networking.k8s.io;" in done.stderr


def test_the_start_passes_rules_and_lacks_a_later_project(site):
    def configure(*names):
        projects = [{"name": n, "id": f"./{n}", "default_namespace": site.namespace} for n in names]
        contexts = [{"name": "*", "protected": True}]
        config = {"gitops": {"manifest_projects": projects, "contexts": contexts}}
        site.repo.write(f"{names[-1]}/objects.yaml", config_map(names[-1]))
        return site.repo.write("gitops-tui.yaml", config), site.repo.commit()

    configure("old")
    file, _ = configure("old", "new")
    site.repo.git("rm", "--cached", file)
    site.repo.git("commit", "-m", "Keep the config outside Git")
    selection = Selection(str(site.repo.path), str(file), read_only=True, sandbox=True)
    notices = list(Rehearsal(selection, "HEAD~2").set_up(site.kube.sandbox))
    assert "new is not in HEAD~2, so it starts empty" in notices
    assert site.get("ConfigMap", "old") and not site.get("ConfigMap", "new")


@pytest.mark.parametrize("layout", ["by its address", "declared"])
def test_the_start_is_the_same_project_however_it_is_found(site, tmp_path, layout):
    origin, source, flags = "https://git.example.invalid/shop.git", site.repo.path, {}
    if layout == "declared":
        site.repo.git("remote", "add", "origin", origin)
        destination = {"server": "https://kubernetes.default.svc", "namespace": site.namespace}
        spec = {"source": {"repoURL": origin, "path": "app"}, "destination": destination}
        site.repo.write(
            "argo/app.yaml",
            manifest(
                "argoproj.io/v1alpha1", "Application", "app", spec=spec | {"project": "default"}
            ),
        )
        site.flags, flags = ["--project", "app", "--context", "sandbox"], {"project": "app"}
    else:
        project = {"id": site.repo.url, "default_namespace": site.namespace}
        source = tmp_path / "config.yaml"
        source.write_text(json.dumps({"gitops": {"manifest_projects": [project]}}))
    site.repo.write("app/a.yaml", config_map("a"))
    first = site.repo.commit()
    site.repo.write("app/a.yaml", config_map("a", key="new"))
    site.repo.commit()
    list(Rehearsal(Selection(str(source), sandbox=True, **flags), first).set_up(site.kube.sandbox))
    assert site.actions(*([] if flags else ["-c", source])) == {"ConfigMap/a": "update"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"start_at": "nowhere"}, "--start-at nowhere: "),
        ({"crds_from": ["nowhere"]}, "--crds-from nowhere: "),
        ({"crds_from": ["."]}, "there is no CRD in it"),
    ],
)
def test_a_fault_shows_before_a_sandbox_starts(repo, monkeypatch, given, said):
    repo.write("objects.yaml", config_map("a"))
    repo.commit()
    monkeypatch.chdir(repo.path)
    with pytest.raises(GitopsError, match=said):
        Rehearsal(Selection(), **given)


@pytest.mark.parametrize("flag", ["--start-at", "--crds-from"])
def test_neither_flag_can_reach_a_real_cluster(cli, flag):
    assert f"{flag} needs --sandbox" in cli("sync", "--yes", flag, "x").stderr
