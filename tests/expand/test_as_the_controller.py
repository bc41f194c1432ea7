"""What Argo CD and Flux make of a field, where that differs from the plain reading."""

import base64
import json
import subprocess

import pytest
import yaml

from core.build.argo.globs import matches
from core.build.flux.set_value import set_values
from core.config.values import IgnoreRule
from core.model.errors import InputError
from core.model.keys import ObjectKey
from core.model.kinds import OWNER_ANNOTATION, PROJECT_LABEL
from core.plan.compare.fingerprint import Fingerprint
from core.plan.compare.ignore import respect_ignored
from core.projects.argo.permissions import not_permitted
from core.projects.argo.sync_windows import windows_for
from core.projects.values import ApplicationSource
from tests.expand.declaring import (
    app_project,
    application,
    built,
    discovered,
    kustomization,
    objects,
    release,
    settings,
    source,
    write_chart,
)
from tests.support.argo_cd import ANYTHING
from tests.support.manifests import manifest, workload
from tests.support.site import annotated

DENY = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}


def values_of(repo, name):
    return json.loads(objects(repo, name)[name]["data"]["values"])


@pytest.mark.parametrize("namespace", ["argocd", "team"])
def test_an_app_project_that_a_sibling_deploys_gives_its_windows(repo, namespace):
    web = application("web", project="p")
    web["metadata"]["namespace"] = namespace
    repo.write("apps/all.yaml", [web, application("rules")])
    repo.write("rules/p.yaml", app_project("p", syncWindows=[DENY]))
    repo.write("web/one.yaml", settings("one"))
    assert [each.schedule for each in discovered(repo)["web"].project.sync_windows] == ["* * * * *"]


@pytest.mark.parametrize(
    "pattern, name, expected",
    [
        ("{a,b}", "b", True),
        ("{a,b}", "c", False),
        ("web-{eu,us-*}", "web-us-1", True),
        ("[!a]?", "bc", True),
        ("a.b", "axb", False),
        ("a,b}", "a,b}", True),
    ],
)
def test_a_window_matches_as_in_argo_cd(pattern, name, expected):
    assert matches(pattern, name) is expected
    assert bool(windows_for([DENY | {"applications": [pattern]}], name, {})) is expected


@pytest.mark.parametrize(
    "written, schedule", [("0 22 ? * 1", "0 22 * * 1"), ("0 0 */2 * */1", "0 0 1-31/2 * */1")]
)
def test_a_windows_schedule(written, schedule):
    assert windows_for([DENY | {"schedule": written}], "web", {})[0].schedule == schedule


@pytest.mark.parametrize(
    "rules, refused",
    [
        ({}, None),
        ({"sourceRepos": ["https://git.example.com/platform/*"]}, None),
        ({"sourceRepos": ["https://git.example.com/*"]}, "the source"),
        ({"sourceRepos": ["*", "!https://git.example.com/**"]}, "the source"),
        ({"destinations": [{"name": "in-cluster", "namespace": "w*"}]}, None),
        ({"destinations": [{"server": "*", "namespace": "other"}]}, 'namespace "web"'),
        (
            {"destinations": [*ANYTHING["destinations"], {"server": "*", "namespace": "!web"}]},
            "web",
        ),
        ({"clusterResourceWhitelist": []}, "Namespace web"),
        ({"clusterResourceBlacklist": [{"group": "", "kind": "*", "name": "w*"}]}, "Namespace web"),
        ({"namespaceResourceWhitelist": [{"group": "apps", "kind": "*"}]}, "ConfigMap web/one"),
        ({"namespaceResourceBlacklist": [{"group": "", "kind": "Config*"}]}, "ConfigMap web/one"),
        ({"sourceNamespaces": ["other"]}, "Applications in the namespace team"),
    ],
)
def test_what_an_app_project_permits(rules, refused):
    project = ANYTHING | {"sourceNamespaces": ["/^te/"]} | rules
    own = ApplicationSource(
        application=application("web"), app_project=project, foreign_namespace="team"
    )
    keys = [ObjectKey("", "ConfigMap", "web", "one"), ObjectKey("", "Namespace", "", "web")]
    said = list(not_permitted(own, keys))
    assert refused in said[0] if refused else not said


def test_an_application_that_is_switched_off_or_skipped(repo):
    off = application("web", syncPolicy={"automated": {"enabled": False, "prune": False}})
    on = application("on", source("web"), syncPolicy={"automated": {"prune": True}})
    repo.write("apps/all.yaml", [off, on, annotated(application("no", source("web")), hook="Skip")])
    repo.write("web/one.yaml", settings("one"))
    found = {name: each.project for name, each in discovered(repo).items()}
    assert list(found) == ["apps", "web", "on"]
    assert [(found[n].prune, found[n].found.is_manual) for n in ("web", "on")] == [
        (False, True),
        (True, False),
    ]


def test_an_ignored_image_follows_its_container():
    live = workload("Deployment", "web")
    live["spec"]["template"]["spec"]["containers"][0]["image"] = "web:live"
    wanted = workload("Deployment", "web")
    wanted["spec"]["template"]["spec"]["containers"].insert(0, {"name": "side", "image": "side:1"})
    marks = {"annotations": {OWNER_ANNOTATION: "x"}, "labels": {PROJECT_LABEL: "x"}}
    wanted["metadata"] |= marks
    rule = IgnoreRule(json_pointers=("/spec/template/spec/containers/*/image",))
    sent = respect_ignored(wanted, live, [rule], Fingerprint())
    assert [c["image"] for c in sent["spec"]["template"]["spec"]["containers"]] == [
        "side:1",
        "web:live",
    ]


@pytest.mark.parametrize(
    "path, text, inline, expected",
    [
        (
            "auth.password",
            "real",
            {"auth": {"password": "changeme"}},
            {"auth": {"password": "real"}},
        ),
        ("password", "real", {"password": "inline"}, {"password": "inline"}),
        ("word", "a\\,b", {}, {"word": "a,b"}),
        ("word", '"007"', {}, {"word": "007"}),
        ("hosts[0].name", "a", {"hosts": [{"port": 1}]}, {"hosts": [{"port": 1, "name": "a"}]}),
    ],
)
def test_a_target_path(repo, path, text, inline, expected):
    write_chart(repo)
    entry = {"kind": "Secret", "name": "s", "valuesKey": "k", "targetPath": path}
    web = release("web", values=inline, valuesFrom=[entry])
    repo.write("apps/all.yaml", [web, settings("s", "shop", "Secret", k=text)])
    assert values_of(repo, "web") == {"a": "chart"} | expected


SET_TEXTS = [
    *("b=a\\,b", "b=a,c=d", "b={x,1,true}", "b={}", "b=", "b=007", "b=-5", "b=TRUE", "b=x=y"),
    *("b\\.c.d=1", "b[1]=x", "b[0].c=x", "b[0][1]=2", "b=a\\\\b", "b=1.5", "b=a,b", "b={x", "b=a,"),
]


@pytest.mark.parametrize("text", SET_TEXTS)
def test_set_equals_helms(repo, tool, text):
    write_chart(repo)
    command = [tool("helm"), "template", repo.path / "chart", f"--set={text}"]
    done = subprocess.run(command, capture_output=True, text=True)
    values = {"a": "chart"}
    if done.returncode:
        with pytest.raises(ValueError):
            set_values(values, text, as_strings=False)
    else:
        set_values(values, text, as_strings=False)
        assert values == json.loads(yaml.safe_load(done.stdout)["data"]["values"])


def test_a_pattern_that_brings_a_folder_back_brings_its_files(repo):
    repo.write("cluster/all.yaml", kustomization("k"))
    repo.write(".sourceignore", "*\n!k/\n")
    repo.write("k/one.yaml", settings("one"))
    assert list(objects(repo, "k")) == ["one"]


def test_a_tag_without_quotes_under_flux(repo):
    repo.write("cluster/all.yaml", kustomization("k"))
    repo.write("k/web.yaml", workload("Deployment", "web"))
    images = [{"name": "example.invalid/web", "newTag": 2}]
    repo.write("k/kustomization.yaml", {"resources": ["web.yaml"], "images": images})
    (container,) = objects(repo, "k")["web"]["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "example.invalid/web:2"


def test_flux_decrypts_only_what_it_is_told_to(repo, tool, monkeypatch):
    key = subprocess.run([tool("age-keygen")], capture_output=True, text=True, check=True).stdout
    monkeypatch.setenv("SOPS_AGE_KEY", key)
    recipient = key.partition("public key: ")[2].split()[0]

    def encrypted(path, content, *flags):
        file = repo.write(path, content)
        subprocess.run([tool("sops"), "-e", "-i", f"--age={recipient}", *flags, file], check=True)
        return file.read_bytes()

    sops = {"decryption": {"provider": "sops"}}
    repo.write("cluster/all.yaml", [kustomization("k", **sops), kustomization("bare", "./k")])
    encrypted(
        "k/plain.yaml",
        settings("plain", kind="Secret", k="hunter2"),
        "--encrypted-regex=^stringData$",
    )
    exempt = annotated(
        settings("exempt", k="hunter3"), {"kustomize.toolkit.fluxcd.io/decrypt": "Disabled"}
    )
    encrypted("k/exempt.yaml", exempt, "--encrypted-regex=^data$")
    inner = base64.b64encode(encrypted("inner.yaml", {"word": "hunter4"})).decode()
    repo.write("k/outer.yaml", manifest("v1", "Secret", "outer", data={"values.yaml": inner}))
    found = objects(repo, "k")
    assert found["plain"]["stringData"] == {"k": "hunter2"}
    assert found["exempt"]["data"]["k"].startswith("ENC[") and "sops" in found["exempt"]
    assert base64.b64decode(found["outer"]["data"]["values.yaml"]) == b"word: hunter4\n"
    assert "hunter4" in built(repo, "k").secret_values
    with pytest.raises(InputError, match=r"k/plain.yaml:1: .* has no `decryption"):
        built(repo, "bare")
