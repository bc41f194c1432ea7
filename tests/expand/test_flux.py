"""Kustomizations beside the real `flux build`, and HelmReleases."""

import json
import subprocess

import pytest
import yaml

from core.build.flux.envsubst import substituted
from core.config.values import Selection
from core.model.errors import InputError
from core.secrets.redactor import Redactor
from core.session.configs import read_config
from tests.expand.declaring import (
    built,
    declared,
    discovered,
    kustomization,
    objects,
    release,
    settings,
    write_chart,
)
from tests.support.manifests import workload
from tests.support.projects import config_of

FORMS = [
    *("${a}", "$a", "$${a}", "$$a", "${unset}x", "${unset:=d}", "${unset:-${a}}", "${a:=d}"),
    *("${a^}", "${a^^}", "${B,,}", "${#a}", "${a:2}", "${a:1:3}", "${a#*.}", "${a##*.}"),
    *("${a%.*}", "${a%%.*}", "${a/./-}", "${a//./-}", "${a/#one/1}", "${a/%three/3}"),
    *("${unset:+x}", "${a:+x}", "${unset=d}", "a\\\\b ${a}"),
]
VALUES = {"a": "one.two.three", "B": "LOUD", "num": "3", "yes": "true"}
_PATCH = "- {op: add, path: /spec/paused, value: true}"
CASES = {
    "generated": {"path": "./loose"},
    "edited": {
        "path": "./overlay",
        "targetNamespace": "shop",
        "namePrefix": "new-",
        "images": [{"name": "web", "newTag": "2"}],
        "components": ["../part"],
        "patches": [{"target": {"kind": "Deployment"}, "patch": _PATCH}],
        "commonMetadata": {"labels": {"team": "a"}, "annotations": {"note": "b"}},
    },
    "substituted": {"path": "./variables", "postBuild": {"substitute": VALUES}},
    "no-variables": {"path": "./variables"},
}


@pytest.fixture
def files(repo):
    web = workload("Deployment", "web", 1)
    web["spec"]["template"]["spec"]["containers"][0]["image"] = "web:0"
    repo.write("overlay/web.yaml", web)
    repo.write("outside.env", "key=value\n")
    repo.write(
        "overlay/kustomization.yaml",
        {
            "resources": ["web.yaml"],
            "namespace": "old",
            "images": [{"name": "web", "newName": "mirror/web", "newTag": "1"}],
            "configMapGenerator": [{"name": "made", "envs": ["../outside.env"]}],
        },
    )
    repo.write("part/kustomization.yaml", {"kind": "Component", "resources": ["more.yaml"]})
    repo.write("part/more.yaml", settings("more"))
    for path in ("one.yaml", "sub/two.yml", "whole/three.yaml", "whole/unlisted.yaml"):
        repo.write(f"loose/{path}", settings(path.split("/")[-1].partition(".")[0]))
    repo.write("loose/whole/kustomization.yaml", {"resources": ["three.yaml"], "nameSuffix": "-x"})
    repo.write("loose/never.json", json.dumps(settings("json")))
    exempt = settings("exempt", key="${a}")
    exempt["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
    spec = {
        "count": "${num}",
        "on": "${yes}",
        "text": "${num}: x",
        "lines": "${num}\n",
        "${B}": "${none}",
    }
    typed = declared("example.com/v1", "Widget", "typed", "shop", spec)
    forms = settings("forms", **{f"k{n}": f"v{form}" for n, form in enumerate(FORMS)})
    repo.write("variables/all.yaml", [exempt, typed, forms])
    return repo


@pytest.mark.parametrize("name", CASES)
def test_a_kustomization_equals_flux_build(files, tool, name):
    file = files.write("cluster/all.yaml", kustomization(name, **CASES[name]))
    ours = objects(files, name)
    command = [tool("flux"), "build", "kustomization", name, "--dry-run"]
    command += ["--path", CASES[name]["path"], "--kustomization-file", file]
    done = subprocess.run(command, cwd=files.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    theirs = {body["metadata"]["name"]: body for body in yaml.safe_load_all(done.stdout) if body}
    for metadata in (body["metadata"] for body in theirs.values()):
        for mark in ("name", "namespace"):
            del metadata["labels"][f"kustomize.toolkit.fluxcd.io/{mark}"]
        if not metadata["labels"]:
            del metadata["labels"]
    assert len(ours) >= 3 and ours == theirs


@pytest.mark.parametrize("text", ["${", "${a", "${a b}", "${}", "${a:-" * 30])
def test_a_malformed_variable_is_an_error(text):
    with pytest.raises(Exception, match="malformed"):
        substituted(text, lambda name, has_default, shape: shape(""))


def test_ignored_files_are_left_out(files):
    files.write("cluster/all.yaml", kustomization("loose"))
    files.write(".sourceignore", "sub/\n*.yaml\n")
    files.write("loose/.sourceignore", "!one.yaml\n")
    assert list(objects(files, "loose")) == ["one"]


def test_an_artifact_is_built_from_its_copies_with_origins_in_git(files):
    copies = [
        {"from": "@git/overlay/**", "to": "@artifact/apps/web/"},
        {"from": "@git/outside.env", "to": "@artifact/apps/"},
        {"from": "@git/loose", "to": "@artifact/", "exclude": ["**/whole/**", "*.yml"]},
    ]
    spec = {
        "sources": [{"alias": "git", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "all", "copy": copies}],
    }
    group = "source.extensions.fluxcd.io/v1beta1"
    maker = declared(group, "ArtifactGenerator", "maker", "flux-system", spec)
    user = kustomization("all", "./", sourceRef={"kind": "ExternalArtifact", "name": "all"})
    files.write("cluster/all.yaml", [user, maker])
    files.commit()
    for ref in (None, "main"):
        origins = sorted(each.origin.file for each in built(files, "all", ref=ref).manifests)
        assert origins == ["loose/one.yaml", "overlay/kustomization.yaml", "overlay/web.yaml"]


def test_nested_projects_wait_for_what_flux_waits_for(repo):
    write_chart(repo)
    needs = {"dependsOn": [{"name": "base"}]}
    circle = [kustomization(a, "./web", dependsOn=[{"name": b}]) for a, b in ("pq", "qp")]
    top = [kustomization("web", **needs), kustomization("base", wait=True), *circle]
    repo.write("cluster/all.yaml", top)
    repo.write(
        "base/all.yaml", [release("web"), kustomization("account", "./web", serviceAccountName="a")]
    )
    repo.write("web/one.yaml", settings("one"))
    found = discovered(repo)
    assert found["kustomization/web"].project.depends_on == ("base", "helmrelease/web", "account")
    assert found["helmrelease/web"].project.depends_on == ("base",)
    assert "dependency cycle" in found["p"].problem
    assert "serviceAccountName" in found["account"].problem


def test_a_release_takes_values_in_order_and_is_post_rendered(repo):
    write_chart(repo)
    patch = {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /data/added, value: x}"}
    web = release(
        "web",
        targetNamespace="prod",
        values={"c": "inline", "d": "${word}"},
        valuesFrom=[
            {"kind": "ConfigMap", "name": "first"},
            {"kind": "Secret", "name": "second", "valuesKey": "k", "targetPath": "db.password"},
            {"kind": "ConfigMap", "name": "first", "valuesKey": "absent", "optional": True},
        ],
        postRenderers=[{"kustomize": {"patches": [patch]}}],
    )
    first = settings("first", "shop", **{"values.yaml": "{b: map, c: map}"})
    post = {"substituteFrom": [{"kind": "Secret", "name": "words"}]}
    repo.write("cluster/all.yaml", [kustomization("apps", postBuild=post), kustomization("data")])
    repo.write(
        "apps/all.yaml", [web, first, settings("second", "shop", "Secret", k="hunter2-hunter2")]
    )
    repo.write("data/all.yaml", settings("words", "flux-system", "Secret", word="xyzzy-plugh-42"))
    build = built(repo, "web")
    (body,) = (each.body for each in build.manifests)
    assert (body["metadata"]["name"], body["data"]["namespace"]) == ("prod-web", "prod")
    assert body["data"]["added"] == "x"
    assert json.loads(body["data"]["values"]) == {
        "a": "chart",
        "b": "map",
        "c": "inline",
        "d": "xyzzy-plugh-42",
        "db": {"password": "hunter2-hunter2"},
    }
    shown = str(Redactor.of(build).object(body))
    assert "hunter2" not in shown and "xyzzy" not in shown


def test_a_variable_that_only_the_cluster_has_is_never_taken_for_empty(repo):
    post = {"substituteFrom": [{"kind": "ConfigMap", "name": "live", "optional": True}]}
    repo.write("cluster/all.yaml", kustomization("apps", postBuild=post))
    repo.write("apps/all.yaml", [settings("one", key="${x}"), kustomization("inner", "./${x}")])
    with pytest.raises(InputError, match=r"\$\{x\} may be in ConfigMap flux-system/live"):
        built(repo, "apps")
    assert "may be in" in discovered(repo)["inner"].problem
    top = {"paths": [{"glob": "cluster/*"}], "expand": True, "substitute": {"x": "given"}}
    repo.write("gitops-tui.yaml", config_of(top))
    assert objects(repo, "apps")["one"]["data"] == {"key": "given"}


def test_a_bootstrapped_folder_is_its_own_kustomization_whose_patches_reach_the_others(repo):
    patch = "- {op: add, path: /spec/namePrefix, value: new-}"
    own = kustomization(
        "flux-system", "./cluster", patches=[{"target": {"name": "web"}, "patch": patch}]
    )
    repo.write("cluster/flux-system/gotk-sync.yaml", own)
    repo.write("cluster/all.yaml", [kustomization("web"), settings("top")])
    repo.write("web/one.yaml", settings("one"))
    config = read_config(Selection(str(repo.path), expand=True))
    assert [each.name for each in config.projects] == ["flux-system", "web"]
    assert list(objects(repo, "web")) == ["new-one"]


def test_a_part_of_a_secret_variable_is_secret(repo):
    post = {"substituteFrom": [{"kind": "Secret", "name": "words"}]}
    words = settings("words", "flux-system", "Secret", word="xyzzy42:plugh42")
    repo.write("cluster/all.yaml", [kustomization("apps", postBuild=post), words])
    repo.write("apps/all.yaml", settings("one", part="${word#*:}", loud="is ${word^^}"))
    build = built(repo, "apps")
    assert build.manifests[0].body["data"] == {"part": "plugh42", "loud": "is XYZZY42:PLUGH42"}
    shown = Redactor.of(build).object(build.manifests[0].body)
    assert shown["data"] == {"part": "(hidden)", "loud": "is (hidden)"}
