import pytest

from core.config.values import Ref, Selection
from core.model.errors import InputError, SourceError
from core.projects.loading import load_config
from tests.support.projects import build, config_map, config_of, names
from tests.support.repo import Repo

AGENT = ".gitlab/agents/{}/config.yaml"


def load(source, **flags):
    return load_config(Selection(source=str(source), **flags))


def test_without_a_config_the_context_decides_the_namespace(repo):
    config = load(repo.path)
    assert (config.file, config.projects[0].default_namespace) == (None, None)


@pytest.mark.parametrize("file", ["gitops-tui.yaml", AGENT.format("prod")])
def test_a_config_is_found_or_named(repo, file, monkeypatch, tmp_path):
    repo.write(file, config_of({"paths": [{"glob": "/apps/*"}]}))
    repo.write(AGENT.format("ci"), {"ci_access": {}})
    repo.write("apps/a.yaml", config_map("a"))
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    for source, named in ((repo.path, False), (repo.url, False), (repo.path / file, True)):
        assert load(source).named_by_user is named
        assert names(build(source)) == ["a"]
    monkeypatch.chdir(tmp_path)
    assert names(build(".", config=str(repo.path / file))) == ["a"]


def test_several_agents_are_a_question(repo):
    for agent in ("a", "b"):
        repo.write(AGENT.format(agent), config_of({}))
    with pytest.raises(InputError, match="choose one with -c"):
        load(repo.path)


def test_with_a_ref_the_commits_config_counts(repo):
    repo.write("gitops-tui.yaml", config_of({"name": "old"}))
    repo.commit()
    repo.write("gitops-tui.yaml", config_of({"name": "new"}))
    assert load(repo.path, ref="main").projects[0].name == "old"
    assert load(repo.path).projects[0].name == "new"


def test_flags_override_and_choose(repo):
    repo.write("gitops-tui.yaml", config_of({"id": "team/a"}, {"id": "team/b", "context": "x"}))
    flags = {"name": "n", "ref": "v1", "namespace": "ns", "context": "y"}
    (read,) = load(repo.path, project="b", **flags).projects
    assert (read.id, read.name, read.ref) == ("team/b", "n", Ref("v1"))
    assert (read.default_namespace, read.context) == ("ns", "y")
    with pytest.raises(InputError, match='no project "c"; there is a, b'):
        load(repo.path, project="c")
    with pytest.raises(InputError, match="--project"):
        load(repo.path, name="n")
    with pytest.raises(InputError, match="invalid --namespace"):
        load(repo.path, namespace="No Such")


def test_a_flag_cannot_give_two_projects_one_identity(repo):
    repo.write("gitops-tui.yaml", config_of({"default_namespace": "a"}, {"default_namespace": "b"}))
    assert load(repo.path, project="repo/b").projects[0].default_namespace == "b"
    with pytest.raises(InputError, match="`name`"):
        load(repo.path, namespace="c")


def test_what_does_not_exist(repo):
    with pytest.raises(SourceError, match="does not exist"):
        load(repo.path / "typo")
    with pytest.raises(InputError, match="no such file"):
        load(repo.path, config="typo.yaml")
    repo.write("gitops-tui.yaml", config_of({"id": "./typo"}))
    with pytest.raises(SourceError, match="does not exist"):
        build(repo.path)


@pytest.mark.parametrize("id_", ["apps/shop", "./apps/shop"])
def test_an_id_may_be_a_folder(repo, id_):
    repo.write("gitops-tui.yaml", config_of({"id": id_}))
    repo.write("apps/shop/a.yaml", config_map("a"))
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    assert names(build(repo.path)) == names(build(repo.url)) == ["a"]


def test_an_id_may_be_another_repository(repo, tmp_path):
    other = Repo(tmp_path / "other")
    other.write("a.yaml", config_map("a"))
    other.git("tag", "v1", other.commit())
    other.write("b.yaml", config_map("b"))
    other.commit()
    for id_ in (other.url, "../other"):
        repo.write("gitops-tui.yaml", config_of({"id": id_, "ref": {"tag": "v1"}}))
        assert names(build(repo.path)) == ["a"]
        assert names(build(repo.path, ref="main")) == ["a", "b"]
