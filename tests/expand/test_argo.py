"""Applications and ApplicationSets. `make argo-cd` compares the same cases with Argo CD."""

import json

import pytest

from core.config.values import ContextSettings
from core.projects.argo.application import pointer_of
from core.projects.argo.destinations import Destination, Destinations
from tests.expand.argo_cases import APPLICATIONS, SETS, generated, write_files
from tests.expand.declaring import (
    HERE,
    application,
    application_set,
    discovered,
    objects,
    settings,
    source,
)


def summary(body):
    data = body.get("data", {})
    return json.loads(data["values"]) if "values" in data else None


def test_each_source_type_with_its_overrides(repo):
    write_files(repo)
    repo.write(
        "apps/all.yaml", [application(name, each) for name, (each, _) in APPLICATIONS.items()]
    )
    for name, (_, expected) in APPLICATIONS.items():
        assert {key: summary(body) for key, body in objects(repo, name).items()} == expected, name
    web = objects(repo, "edited")["new-web"]
    assert web["spec"]["replicas"] == 4 and web["metadata"]["labels"] == {"app-name": "edited"}
    assert web["spec"]["template"]["spec"]["containers"][0]["image"] == "mirror/web:2"
    web = objects(repo, "retagged")["old-web"]
    assert web["spec"]["template"]["spec"]["containers"][0]["image"] == "mirror/web:1"


def test_false_and_zero_survive_in_a_generators_own_template(repo):
    (made,) = generated(repo, SETS["own template"][0])
    assert made["spec"]["source"]["helm"]["valuesObject"] == {"on": False, "count": 0}
    assert made["spec"]["syncPolicy"] == {"automated": {"enabled": False}}


@pytest.mark.parametrize("name", SETS)
def test_generators(repo, name):
    write_files(repo)
    body, expected = SETS[name]
    assert sorted(each["metadata"]["name"] for each in generated(repo, body)) == expected


def test_a_pinned_tag_is_honoured_and_a_branch_means_the_files_at_hand(repo):
    repo.write("web/one.yaml", settings("old"))
    repo.commit()
    repo.git("tag", "v1")
    repo.write("web/one.yaml", settings("new"))
    pins = {"tag": "v1", "branch": "main", "unknown": "v2"}
    apps = [application(name, source("web", targetRevision=pin)) for name, pin in pins.items()]
    repo.write("apps/all.yaml", apps)
    assert (list(objects(repo, "tag")), list(objects(repo, "branch"))) == (["old"], ["new"])
    assert '"v2"' in discovered(repo)["unknown"].problem


@pytest.mark.parametrize("branch", ["main", "refs/heads/main"])
def test_only_a_branch_that_is_not_at_hand_gets_a_notice(repo, branch):
    repo.write("web/one.yaml", settings("one"))
    repo.write("apps/all.yaml", application("web", source("web", targetRevision=branch)))
    repo.commit()
    assert discovered(repo)["web"].project.found.notices == ()
    repo.git("checkout", "-qb", "work")
    (notice,) = discovered(repo)["web"].project.found.notices
    assert notice == "the branch main is declared, and the checkout at hand (work) is used"


def test_an_app_of_apps_that_declares_itself_ends_and_keeps_its_waves(repo):
    first, second = application("first", source("web")), application("second", source("web"))
    second["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "1"}
    repo.write("apps/all.yaml", [application("top", source("apps")), application("team")])
    repo.write("team/all.yaml", [first, second])
    repo.write("web/one.yaml", settings("one"))
    needs = {name: each.project.depends_on for name, each in discovered(repo).items()}
    assert needs == {
        "apps": (),
        "top": (),
        "team": ("top",),
        "first": ("team",),
        "second": ("team", "first"),
    }


def test_what_is_not_supported_is_a_problem_of_that_project_alone(repo):
    cases = {
        "plugin": ({"source": source("web", plugin={})}, "plugin is not supported"),
        "typo": ({"source": source("web", helm={"valuesFile": []})}, "helm.valuesFile is not"),
        "hydrator": ({"sourceHydrator": {}}, "spec.sourceHydrator is not supported"),
        "escape": ({"source": source("../web")}, "leads out of the repository"),
        "option": ({"syncPolicy": {"syncOptions": ["New=true"]}}, "option New=true"),
        "far": ({"destination": {"name": "mars"}}, '"mars" is no kubeconfig context'),
        "shape": ({"destination": "mars"}, "spec.destination is missing, or has the wrong type"),
        "absent": ({"source": source("nowhere")}, "nowhere"),
    }
    apps = [application(name, source("web"), **spec) for name, (spec, _) in cases.items()]
    pulls = application_set([{"pullRequest": {}}], "x")
    repo.write("apps/all.yaml", [*apps, pulls, application("web")])
    repo.write("web/one.yaml", settings("one"))
    found = discovered(repo)
    for name, (_, problem) in cases.items():
        assert problem in found[name].problem
    assert "pullRequest is not supported" in found["set"].problem
    assert found["web"].problem is None


KUBE = {
    "eu": ("eu-cluster", "https://eu.example.com"),
    "us": ("us", "https://us.example.com"),
    "us-admin": ("us", "https://us.example.com"),
    "lab": ("lab", "https://lab.example.com"),
}


@pytest.mark.parametrize(
    "destination, only, context",
    [
        (HERE, None, "home"),
        ("in-cluster", "lab", "home"),
        ("eu", None, "eu"),
        ("eu-cluster", None, "eu"),
        ("https://eu.example.com:443/", None, "eu"),
        ("https://10.0.0.1", None, "lab"),
        ("https://us.example.com", None, None),
        ("https://other.example.com", None, None),
        ("eu", "lab", None),
    ],
)
def test_destinations(destination, only, context):
    known = (ContextSettings("la*", argo_destinations=("https://10.0.0.1",)),)
    found = Destinations(known, lambda: KUBE, only).resolve(destination, Destination("home"))
    if context:
        assert found == Destination(context)
    else:
        assert found.unknown and found.context not in (None, "home", *KUBE)


@pytest.mark.parametrize(
    "expression, pointer",
    [
        (".spec.replicas", "/spec/replicas"),
        (".webhooks[]?.clientConfig.caBundle", "/webhooks/*/clientConfig/caBundle"),
        ('.metadata.annotations["a/b"]', "/metadata/annotations/a~1b"),
        (".items[0].x", "/items/0/x"),
        ('.items[] | select(.name == "a")', None),
    ],
)
def test_jq_paths(expression, pointer):
    assert pointer_of(expression) == pointer
