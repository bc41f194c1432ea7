"""An object has one owner, and is handed over when it moves."""

import pytest

from tests.support.charts import write_chart
from tests.support.manifests import manifest, workload
from tests.support.repo import Repo
from tests.support.site import annotated, config_map, hook, secret
from tests.support.team import Team

A, B, MOVER = config_map("a"), config_map("b"), secret("db", password="correct-horse")


def before_the_move(team, **b):
    team.configure(a={}, b=b)
    team.commit(a=[A, MOVER], b=[B])
    team.sync()
    return team.uid("Secret", "db")


@pytest.mark.parametrize("b", [{}, {"depends_on": ["a"]}], ids=["free", "depends"])
def test_a_file_that_moves_between_projects_keeps_its_object(team, b):
    uid = before_the_move(team, **b)
    team.commit(a=[A], b=[B, MOVER])
    assert "handed over from a" in team.sync().out
    assert (team.uid("Secret", "db"), team.owner("Secret", "db")) == (uid, "b")
    assert team.run("plan").expect(0).out.count("Secret") == 0


def test_so_does_one_under_watch(team, kube):
    uid = before_the_move(team)
    with team.spawn("sync", "--watch", "--yes") as watcher:
        watcher.says("[b] in sync")
        moved = team.commit(a=[A], b=[B, MOVER])
        kube.wait_for(lambda: team.owner("Secret", "db") == "b")
        for name in "ab":
            watcher.says(f"[{name}] in sync at main@{moved[:7]}")
    assert team.uid("Secret", "db") == uid


def test_two_projects_swap_objects(team):
    uid = before_the_move(team)
    team.commit(a=[B], b=[A, MOVER])
    team.sync()
    assert [team.owner("ConfigMap", name) for name in "ab"] == ["b", "a"]
    assert team.uid("Secret", "db") == uid


def test_projects_that_are_synced_one_by_one_hand_over_too(team):
    a, b = (team.at(name, "-n", team.namespace) for name in "ab")
    team.commit(a=[A, MOVER], b=[B])
    a.sync(), b.sync()
    uid = team.uid("Secret", "db")
    team.commit(a=[A], b=[B, MOVER])
    assert "handed over to b" in a.sync().out
    b.sync()
    assert team.uid("Secret", "db") == uid
    assert a.actions(code=0) == {}


def test_an_object_is_not_taken_while_its_owner_has_it_or_by_an_older_clone(team):
    before_the_move(team)
    team.commit(b=[B, MOVER])
    assert "belongs to project a" in team.sync("--project", "b", code=1).err
    team.commit(a=[A], b=[B, MOVER])
    old = team.clone("old")
    team.commit(a=[A, MOVER], b=[B])
    team.sync("--project", "a")
    old.sync("--project", "b", code=1)
    assert team.owner("Secret", "db") == "a"


def test_nothing_is_pruned_that_may_have_moved_to_a_project_that_does_not_build(team):
    uid = before_the_move(team)
    team.repo.write("b/broken.yaml", "kind: [")
    team.commit(a=[A], b=[B, MOVER])
    assert "may have moved to b" in team.sync("--project", "a").out
    assert team.uid("Secret", "db") == uid


def test_nor_to_one_whose_own_config_is_broken(team):
    a, b = (team.at(name, "-n", team.namespace) for name in "ab")
    team.repo.write("b/gitops-tui.yaml", {"gitops": {"manifest_projects": [{"name": "b"}]}})
    team.commit(a=[A, MOVER], b=[B])
    a.sync(), b.sync()
    uid = team.uid("Secret", "db")
    team.repo.write("b/gitops-tui.yaml", "gitops: [")
    team.commit(a=[A], b=[B, MOVER])
    assert "may have moved to b" in a.sync().out
    assert team.uid("Secret", "db") == uid


def test_taking_an_object_passes_its_owners_freeze(team):
    before_the_move(team)
    team.run("freeze", "--project", "a", "--reason", "audit").expect(0)
    team.commit(a=[A], b=[B, MOVER])
    assert "audit" in team.sync("--project", "b", code=1).err
    assert team.owner("Secret", "db") == "a"


def test_projects_of_one_name_in_two_namespaces_are_two(team, other_namespace, kube, tmp_path):
    role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", team.namespace, rules=[])
    place = (role["apiVersion"], "ClusterRole", team.namespace)
    second = Team(Repo(tmp_path / "second"), other_namespace, kube)
    for each in (team, second):
        each.configure(shop={})
        each.commit(shop=[A, role])
    team.sync()
    assert f"same name, shop in {team.namespace}" in second.sync(code=1).err
    second.commit(shop=[A])
    second.sync()
    assert kube.get(*place)

    second.commit(shop=[A, role])
    second.sync("--inventory-policy", "adopt_all")
    team.commit(shop=[A])
    team.sync()
    assert kube.get(*place)
    kube.delete(*place)


def test_a_project_takes_back_what_it_let_go(team, tmp_path, kube):
    kept = annotated(config_map("kept"), {"helm.sh/resource-policy": "keep"})
    chart = team.at(".", "-n", team.namespace)
    for templates in ((A, kept), (A,)):
        write_chart(team.repo, *templates)
        chart.sync()
    uid = team.uid("ConfigMap", "kept")
    stranger = Team(Repo(tmp_path / "stranger"), team.namespace, kube).at(".", "-n", team.namespace)
    stranger.commit(x=[kept])
    assert stranger.actions() == {"ConfigMap/kept": "blocked"}
    write_chart(team.repo, A, kept)
    assert "takes it back" in chart.sync().out
    assert team.uid("ConfigMap", "kept") == uid


@pytest.mark.parametrize("gained", [[B, MOVER], "kind: ["], ids=["never synced", "broken"])
def test_a_second_sync_does_not_forget_where_an_object_went(team, gained):
    team.configure(a={}, b={})
    team.commit(a=[A, MOVER], b=[B])
    team.sync("--project", "a")
    uid = team.uid("Secret", "db")
    team.commit(a=[A], b=gained)
    for _ in range(2):
        team.run("sync", "--yes", "--project", "a")
        team.commit()
    assert team.uid("Secret", "db") == uid
    team.commit(b=[B])
    team.sync("--project", "a")
    assert team.get("Secret", "db") is None


def test_a_project_that_left_git_is_named_until_it_is_retired(team):
    team.configure(a={}, b={})
    team.commit(a=[A], b=[workload("Deployment", "web")])
    team.sync()
    team.repo.git("rm", "-rq", "b")
    team.configure(a={})
    team.commit()
    assert team.run("plan").expect(0).err.count("project b has left Git") == 1
    assert "no terminal" in team.run("retire", "--project", "b").expect(1).err
    team.run("retire", "--project", "b", "-n", team.namespace, "--yes").expect(0)
    assert team.get("Deployment", "web") is None
    assert "left Git" not in team.run("plan").expect(0).err
    records = (each for kind in ("ConfigMap", "Lease") for each in team.list(kind))
    assert [each for each in records if "gitops-tui-b" in each["metadata"]["name"]] == []


def test_retiring_takes_only_what_was_named_and_can_let_objects_go(team):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    team.configure(a={}, b={})
    team.commit(a=[A], b=[B, manifest("v1", "PersistentVolumeClaim", "data", spec=claim)])
    team.sync("--no-wait")
    assert "choose with --project" in team.run("retire", "--yes").expect(2).err
    team.run("retire", "--project", "c", "--yes").expect(2)
    assert "stays on record" in team.run("retire", "--project", "b", "--yes").expect(1).err
    team.run("retire", "--project", "b", "--keep-objects", "--yes").expect(0)
    assert team.owner("PersistentVolumeClaim", "data") is None
    assert (team.value("a"), team.value("b"), list(team.listed())) == ("value", None, ["a"])


def test_retiring_deletes_what_hooks_left_but_not_a_namesakes(team, tmp_path):
    other = Team(Repo(tmp_path / "other"), team.kube.create_namespace(), team.kube)
    setup = annotated(config_map("setup"), hook="PreSync")
    for each in (team, other):
        each.configure(twin={})
        each.commit(twin=[A, setup, hook("migrate")])
        each.sync()
    team.run("retire", "--yes").expect(0)
    assert (team.value("setup"), team.list("Job")) == (None, [])
    assert other.value("setup") == "value" and len(other.list("Job")) == 1


def test_a_folder_that_is_renamed_continues(team):
    old, new = (team.at(name, "-n", team.namespace) for name in ("old", "new"))
    first = team.commit(old=[config_map("c", key="1"), A, B])
    old.sync()
    uid = team.uid("ConfigMap", "c")
    team.repo.git("mv", "old", "new")
    team.commit(new=[config_map("c", key="2"), A, B])
    assert "continues the project old" in new.sync().err
    assert new.actions(code=0) == {}
    assert (team.uid("ConfigMap", "c"), len(new.history())) == (uid, 2)

    team.commit(old=[config_map("other")])
    old.sync()
    assert sorted(team.listed()) == ["new", "old"]
    new.run("rollback", "--yes").expect(0)
    assert (team.value("c"), team.value("other")) == ("1", "value")
    assert new.history()[0]["revision"] == first


def test_formerly_continues_a_project_with_its_freeze(team):
    team.configure(storefront={})
    team.commit(storefront=[A])
    team.sync()
    uid = team.uid("ConfigMap", "a")
    team.run("freeze", "--reason", "audit").expect(0)
    team.repo.git("mv", "storefront", "shop")
    team.configure(shop={"formerly": ["storefront"]})
    team.commit()
    assert "audit" in team.sync(code=1).err
    team.run("freeze", "--lift").expect(0)
    team.sync()
    team.configure(shop={})
    team.commit()
    assert team.actions(code=0) == {}
    assert (team.uid("ConfigMap", "a"), list(team.listed())) == (uid, ["shop"])


@pytest.mark.parametrize("context", [{}, {"context": "elsewhere"}], ids=["by flag", "by config"])
def test_another_environment_with_the_same_names_holds_no_prune(team, context):
    team.configure(prod={}, staging=context)
    team.commit(prod=[A, MOVER], staging=[A, MOVER])
    flags = ("--project", "prod", "--context", "sandbox")
    team.sync(*flags)
    team.commit(prod=[A])
    team.sync(*flags)
    assert team.get("Secret", "db") is None
