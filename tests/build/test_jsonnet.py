"""Which jsonnet is built, what it may import, and how it fails."""

import re

import pytest

from core.build import tools
from core.model.errors import InputError, SourceError
from tests.support.projects import build, config_map, config_of, names, news_for, open_project

MAP = "function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}"


def makes(name, lib="map.libsonnet"):
    return f"(import '{lib}')({name!r})"


@pytest.fixture(autouse=True)
def _library(repo):
    repo.write("map.libsonnet", MAP)


def configure(repo, glob, **jsonnet):
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": glob}], "jsonnet": jsonnet}))


def test_a_folder_of_jsonnet_is_built(repo):
    repo.write("jsonnetfile.json", '{"version": 1}')
    repo.write("vendor/pkg/example.jsonnet", "error 'not an entry'")
    repo.write("vendor/pkg/crd.yaml", config_map("vendored"))
    repo.write("vendor/pkg/main.libsonnet", MAP)
    repo.write("a.jsonnet", makes("a", "pkg/main.libsonnet"))
    repo.write(
        "b.jsonnet",
        """
        local map = import 'map.libsonnet';
        {group: {one: map('b'), off: null, hidden:: 1}, list: [[map('c')]],
         z: {apiVersion: 'v1', kind: 'List', items: [map('d')]}}
        """,
    )
    repo.commit()
    built = build(repo.url)
    assert (names(built), built.notices) == (["a", "b", "c", "d"], ())
    assert built.manifests[1].origin.file == "b.jsonnet"


def test_beside_manifests_it_takes_a_glob(repo):
    repo.write("a.jsonnet", makes("a"))
    repo.write("b.yaml", config_map("b"))
    with pytest.raises(InputError, match=r"is the jsonnet meant \(a.jsonnet\), or b.yaml, or both"):
        build(repo.path)
    configure(repo, "**/*.yaml")
    assert names(build(repo.path)) == ["b"]
    configure(repo, "*.{yaml,jsonnet,libsonnet}")
    assert names(build(repo.path)) == ["b", "a"]


def test_environments_are_not_merged(repo):
    for name in ("dev", "prod"):
        repo.write(f"environments/{name}/main.jsonnet", makes(name, "../../map.libsonnet"))
    with pytest.raises(InputError, match="which environment is meant"):
        build(repo.path)
    assert names(build(repo.path / "environments/prod")) == ["prod"]


def test_a_sparse_checkout_is_no_smaller_project(repo):
    for name in "ab":
        repo.write(f"{name}/main.jsonnet", makes(name, "../map.libsonnet"))
    repo.commit()
    repo.git("sparse-checkout", "set", "a")
    with pytest.raises(SourceError, match=r"leaves out b/main\.jsonnet"):
        build(repo.path)


def test_libraries_variables_and_arguments(repo):
    repo.write("first/word.txt", "first")
    repo.write("last/word.txt", "last")
    repo.write(
        "app/main.jsonnet",
        """
        function(size) (import '../map.libsonnet')(
          '%s-%s-%d' % [importstr 'word.txt', std.extVar('env'), size + 1])
        """,
    )
    options = {"libs": ["first", "last"], "ext_vars": {"env": "prod"}, "tlas": {"size": 2}}
    configure(repo, "app/main.jsonnet", **options)
    project = open_project(repo.path)
    assert names(project.build(project.snapshot())) == ["last-prod-3"]
    has_news = news_for(project)
    repo.write("last/word.txt", "edited")
    assert has_news()


@pytest.mark.parametrize("name", ["../outside.txt", "ABSOLUTE", "link.txt", ".git/HEAD"])
def test_imports_stay_inside_the_repository(repo, name):
    outside = repo.write("../outside.txt", "outside")
    (repo.path / "link.txt").symlink_to(outside)
    repo.write("a.jsonnet", f"\nimportstr '{name.replace('ABSOLUTE', str(outside))}'")
    with pytest.raises(InputError, match=r"^a\.jsonnet:2: .*leads outside the repository"):
        build(repo.path)


FAULTS = {
    "{\na: 'canary' 'canary'}": "2: Expected a comma",
    "{\na: 1 + ('canary' 'canary')}": "2: Expected token",
    "std.assertEqual('canary', 1)": "1: Assertion failed",
    "import 'lib/bad.libsonnet'": None,
    "\nimport 'gone.libsonnet'": '2: the import "gone.libsonnet" is not there',
    "std.extVar('env')": "1: Undefined external variable: env; set it under `jsonnet.ext_vars`",
    "function(env) []": " .*env.*; set it under `jsonnet.tlas`",
    "{config: {password: 'canary'}}": "1: the result.config.password is no Kubernetes object",
    "{kind: 'Secret', metadata: {name: 'a'}}": "1: apiVersion is missing",
    "local f(n) = 1 + f(n); f(1)": "1: max stack frames exceeded",
}


@pytest.mark.parametrize("binding", ["_gojsonnet", "_jsonnet"])
def test_faults_name_file_line_and_cause(repo, monkeypatch, binding):
    pytest.importorskip(binding)
    monkeypatch.setattr("core.build.builders.jsonnet._BINDINGS", (binding,))
    repo.write("lib/bad.libsonnet", "\n\nerror 'no size'")
    for index, source in enumerate(FAULTS):
        repo.write(f"{index}.jsonnet", source)
    with pytest.raises(InputError) as raised:
        build(repo.path)
    for index, cause in enumerate(FAULTS.values()):
        expected = f"{index}.jsonnet:{cause}" if cause else "lib/bad.libsonnet:3: no size"
        assert re.search(f"^{expected}", str(raised.value), re.I | re.M)
    assert "canary" not in repr(raised.value.problems)


def test_an_endless_program_is_stopped(repo, monkeypatch):
    monkeypatch.setattr(tools, "DEADLINE", 0.5)
    repo.write("a.jsonnet", "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(100)")
    with pytest.raises(InputError, match=r"jsonnet did not finish a\.jsonnet"):
        build(repo.path)
