"""Input that would take for ever, or all memory, is built or refused like any other."""

import pytest

from core.model.errors import InputError
from tests.expand.declaring import discovered, kustomization
from tests.support.projects import build, config_of, names
from tests.support.site import config_map

pytestmark = pytest.mark.timeout(60)


def test_no_pattern_backtracks(repo):
    name = "a" * 60
    repo.write("a.yaml", [config_map(name), config_map("web-config")])
    patch = "- {op: add, path: /data/patched, value: 'yes'}"
    patches = [{"target": {"name": "([a-z]+-?)+-config"}, "patch": patch}]
    repo.write("kustomization.yaml", {"resources": ["a.yaml"], "patches": patches})
    patched = {
        m.body["metadata"]["name"]: "patched" in m.body["data"] for m in build(repo.path).manifests
    }
    assert patched == {name: False, "web-config": True}


def substituting(repo, *texts, **variables):
    repo.write("gitops-tui.yaml", config_of({"substitute": variables}))
    repo.write("a.yaml", [config_map(f"c{n}", key=text) for n, text in enumerate(texts)])
    return build(repo.path)


@pytest.mark.parametrize(
    "texts",
    [
        ["${a//x/" * 12 + "${a}" + "}" * 12],
        ["${a//x/${a//x/${a}}}" * 20],
        ["${a//x/${a//x/${a}}}\n"] * 200,
        ["${a//x/${a//x/${a}}}${a:-" + "${a//x/${a//x/${a}}}" * 9 + "}"],
    ],
    ids=["nested", "in a row", "in many objects", "in an argument"],
)
def test_variables_cannot_multiply_without_end(repo, texts):
    with pytest.raises(InputError, match=r"a.yaml:\d+: .*variables add more than"):
        substituting(repo, *texts, a="x" * 100)


def test_a_variable_that_the_config_does_not_set_is_an_error(repo):
    with pytest.raises(InputError, match=r"a.yaml:1: \$\{WORKDIR\} is not set"):
        substituting(repo, "rm -rf ${WORKDIR}/*", a="1")
    built = substituting(repo, "rm $${WORKDIR} ${a} ${b:-2} ${c:=}.", a="1")
    assert (
        names(built) == ["c0"] and built.manifests[0].body["data"]["key"] == "rm ${WORKDIR} 1 2 ."
    )


def test_flux_leaves_an_unset_variable_empty_and_that_is_said(repo):
    repo.write("cluster/app.yaml", kustomization("app", postBuild={"substitute": {"a": "1"}}))
    repo.write("app/a.yaml", config_map("c", key="rm -rf ${WORKDIR}/*"))
    built = build(repo.path, project="app")
    assert built.manifests[0].body["data"]["key"] == "rm -rf /*"
    assert any("${WORKDIR} in app/a.yaml:1" in notice for notice in built.notices)


def test_a_project_cannot_declare_itself_under_ever_new_names(repo):
    def declaring(name):
        return kustomization(name, "./loop", postBuild={"substitute": {"name": name}})

    repo.write("cluster/top.yaml", declaring("top"))
    repo.write("loop/more.yaml", [declaring("${name}-a"), declaring("${name}-b")])
    problems = [each.problem for each in discovered(repo).values() if each.problem]
    assert len(problems) == 8 and all("declares itself again" in each for each in problems)
