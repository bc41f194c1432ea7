"""Folders that mix kustomizations, charts and plain files."""

import pytest

from core.build.files import FileCache
from core.build.layout import lay_out
from core.build.walk import find_matches
from core.config.globs import Glob
from core.config.values import DEFAULT_GLOB
from core.model.errors import Ambiguous, InputError
from core.secrets.redactor import Redactor
from tests.support.projects import build, config_map, config_of, names, open_project
from tests.support.tools import offline

pytestmark = pytest.mark.usefixtures("tools_on_path")
CHART = {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}


def overlay(repo, name):
    repo.write("base/web.yaml", config_map("web"))
    repo.write("base/kustomization.yaml", {"resources": ["web.yaml"]})
    repo.write(f"{name}/patch.yaml", config_map("web", name))
    fields = {"resources": ["../base"], "namePrefix": f"{name}-"}
    repo.write(f"{name}/kustomization.yaml", fields | {"patches": [{"path": "patch.yaml"}]})


def configure(repo, *globs, **settings):
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": g} for g in globs], **settings}))


def test_one_overlay_is_built_beside_plain_files(repo):
    overlay(repo, "prod")
    repo.write("extra.yaml", config_map("extra"))
    repo.write("prod/forgotten.yaml", config_map("forgotten"))
    built = build(repo.path)
    assert names(built) == ["extra", "prod-web"]
    assert "no kustomization lists: prod/forgotten.yaml" in built.notices[1]
    assert built.locate(built.manifests[1], ("data", "key")).file == "prod/patch.yaml"


def test_two_overlays_of_one_base_are_a_question(repo):
    overlay(repo, "prod")
    overlay(repo, "dev")
    with pytest.raises(InputError, match=r"which overlay is meant\? Found dev, prod\."):
        build(repo.path)


def test_overlays_that_define_one_object_are_a_question_too(repo):
    for folder, name in (("dev", "web"), ("prod", "web"), ("tools", "tools")):
        repo.write(f"{folder}/object.yaml", config_map(name))
        repo.write(f"{folder}/kustomization.yaml", {"resources": ["object.yaml"]})
    with pytest.raises(Ambiguous, match=r"Found dev, prod, of which several define .*web"):
        build(repo.path)
    configure(repo, "dev/*", "prod/*")
    with pytest.raises(InputError, match="duplicate object"):
        build(repo.path)


@pytest.mark.parametrize(
    ("globs", "expected"),
    [
        (["prod/**"], ["prod-web"]),
        (["prod/kustomization.yaml"], ["prod-web"]),
        (["{base,prod}/*.yaml"], ["prod-web"]),
        (["prod/*", "dev/*"], ["dev-web", "prod-web"]),
    ],
)
def test_globs_choose_overlays(repo, globs, expected):
    overlay(repo, "prod")
    overlay(repo, "dev")
    configure(repo, *globs)
    assert names(build(repo.path)) == expected


def test_a_patch_is_never_a_loose_manifest(repo):
    overlay(repo, "prod")
    configure(repo, "prod/p*.yaml")
    with pytest.raises(InputError, match=r"prod/patch\.yaml: not a manifest but a part of"):
        build(repo.path)


def test_a_wide_glob_never_takes_the_files_of_a_base(repo):
    overlay(repo, "prod")
    configure(repo, "**/web.yaml", "prod/kustomization.yaml")
    assert names(build(repo.path)) == ["prod-web"]


def test_unrelated_kustomizations_are_all_built(repo):
    for name in "ab":
        repo.write(f"apps/{name}/cm.yaml", config_map(name))
        repo.write(f"apps/{name}/Kustomization", {"resources": ["cm.yaml"]})
    assert names(build(repo.path)) == ["a", "b"]


def test_a_cycle_is_not_an_empty_build(repo):
    repo.write("a/kustomization.yaml", {"resources": ["../b"]})
    repo.write("b/kustomization.yaml", {"resources": ["../a"]})
    with pytest.raises(InputError):
        build(repo.path)


def test_a_chart_with_values_hooks_and_crds(repo):
    repo.write("Chart.yaml", CHART)
    repo.write("values.yaml", {"size": "small"})
    repo.write("a, b.yaml", {"size": "large"})
    repo.write("crds/crd.yaml", config_map("crd"))
    template = config_map("{{ .Release.Name }}", "{{ .Values.size }} {{ .Release.Namespace }}")
    repo.write("templates/web.yaml", template)
    hook = "hook\n  annotations: {helm.sh/hook: pre-install}"
    repo.write("templates/hook.yaml", config_map(hook))
    assert names(build(repo.path)) == ["crd", "shop", "hook"]
    configure(repo, helm={"release_name": "eu", "values_files": ["a, b.yaml"]})
    built = build(repo.path, namespace="store")
    assert (names(built)[1], built.manifests[1].body["data"]) == ("eu", {"key": "large store"})
    assert built.manifests[1].origin.file == "templates/web.yaml"
    assert built.notices == ()


def test_a_chart_that_is_random_is_reported(repo):
    repo.write("chart/Chart.yaml", CHART)
    repo.write("chart/templates/a.yaml", config_map("a", "{{ randAlphaNum 20 }}"))
    assert "renders differently each time (ConfigMap a)" in build(repo.path).notices[0]


def test_a_chart_among_other_files_is_a_question(repo):
    repo.write("chart/Chart.yaml", CHART)
    repo.write("chart/templates/a.yaml", config_map("a"))
    repo.write("plain/b.yaml", config_map("b"))
    with pytest.raises(InputError, match="which chart or folder"):
        build(repo.path)
    configure(repo, "chart/**", "plain/*")
    assert names(build(repo.path)) == ["b", "a"]


def test_a_template_is_never_a_loose_manifest(repo):
    repo.write("chart/Chart.yaml", CHART)
    repo.write("chart/templates/a.yaml", config_map("a", "{{ .Values.a }}"))
    configure(repo, "chart/templates/*")
    with pytest.raises(InputError, match=r"a part of chart/Chart\.yaml"):
        build(repo.path)


def test_helm_failing_or_missing(repo, monkeypatch):
    repo.write("Chart.yaml", CHART)
    repo.write("templates/a.yaml", '{{ required "set a size" .Values.size }}')
    with pytest.raises(InputError, match=r"helm failed.*templates/a\.yaml.*set a size"):
        build(repo.path)
    monkeypatch.setattr("shutil.which", lambda name, **_: None if name == "helm" else name)
    with offline(), pytest.raises(InputError, match="needs helm, which is not on PATH"):
        build(repo.path)


def test_plugins_run_only_with_consent(repo, tmp_path):
    ran = tmp_path / "ran"
    repo.write("made.txt", config_map("made"))
    repo.write("make.sh", f"#!/bin/sh\ntouch {ran}\ncat {repo.path}/made.txt\n").chmod(0o755)
    function = {"config.kubernetes.io/function": "exec: {path: ./make.sh}"}
    metadata = {"name": "maker", "annotations": function}
    repo.write(
        "maker.yaml", {"apiVersion": "example.com/v1", "kind": "Maker", "metadata": metadata}
    )
    repo.write("kustomization.yaml", {"generators": ["maker.yaml"]})
    configure(repo, builder="kustomize")
    with pytest.raises(InputError, match="--allow-exec"):
        build(repo.path)
    assert not ran.exists()
    assert names(build(repo.path, allow_exec=True)) == ["made"]
    assert names(build(repo.path / "gitops-tui.yaml")) == ["made"]


LOCAL = {"annotations": {"config.kubernetes.io/local-config": "true"}}
DB = {"name": "db", "options": LOCAL}


@pytest.mark.parametrize(
    "base",
    [
        {"secretGenerator": [DB | {"literals": ["pin=c4n"]}]},
        {"secretGenerator": [DB | {"envs": ["db.env"]}]},
        {"secretGenerator": [DB | {"files": ["pin=pin.txt"]}]},
        {"generators": ["generator.yaml"]},
        {"resources": ["secret.yaml"]},
    ],
)
def test_the_real_kustomize_keeps_a_value_secret_whose_secret_is_left_out(repo, base):
    generator = {"apiVersion": "builtin", "kind": "SecretGenerator", "metadata": {"name": "db"}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"} | LOCAL}
    repo.write("base/generator.yaml", generator | {"options": LOCAL, "envs": ["db.env"]})
    repo.write("base/secret.yaml", secret | {"data": {"pin": "YzRu"}})
    repo.write("base/db.env", "pin=c4n\n")
    repo.write("base/pin.txt", "c4n")
    repo.write("base/kustomization.yaml", base)
    target = {"select": {"kind": "ConfigMap"}, "fieldPaths": ["data.pin"]}
    copy = {"source": {"kind": "Secret", "fieldPath": "data.pin"}, "targets": [target]}
    web = {"name": "web", "literals": ["pin=none", "other=plain"]}
    top = {"resources": ["base"], "configMapGenerator": [web], "replacements": [copy]}
    repo.write("kustomization.yaml", top)
    configure(repo, builder="kustomize")
    built = build(repo.path, allow_exec=True)
    (body,), redactor = (each.body for each in built.manifests), Redactor.of(built)
    assert body["data"]["pin"] == "YzRu"
    shown = redactor.value(body, redactor.copies_in(body))
    assert shown["data"] == {"other": "plain", "pin": "(hidden)"}


@pytest.mark.parametrize("name", ["kustomization.YAML", "Kustomization.yaml"])
def test_a_kustomization_in_capitals_keeps_its_patches(repo, name):
    overlay(repo, "prod")
    for folder in (repo.path / "base", repo.path / "prod"):
        (folder / "kustomization.yaml").rename(folder / name)
    snapshot, files = open_project(repo.path).snapshot(), FileCache()
    layout = lay_out(snapshot, find_matches(snapshot, [Glob(DEFAULT_GLOB)], files), files)
    assert (layout.kustomizations, layout.loose) == ([snapshot.root / "prod"], [])
