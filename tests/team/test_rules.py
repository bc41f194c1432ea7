"""Protection, approvals and freezes belong to the objects and their cluster."""

import pytest

from tests.support.manifests import manifest, workload
from tests.support.site import config_map, placed

APPROVAL = {"name": "prod-*", "approvals": 1, "approvers_file": "approvers"}
ALWAYS = [{"schedule": "* * * * *", "duration": "1h", "reason": "always"}]


def settings(team, value):
    return [placed(config_map("c", key=value), team.namespace)]


@pytest.fixture
def prod(team, ann):
    """Synced once, under one approval."""
    prod = team.called("prod-eu")
    prod.configure(shop={}, contexts=[APPROVAL | {"protected": True}])
    prod.commit(shop=settings(team, "1"))
    signed_sync(prod, ann, "--context", "prod-eu")
    return prod


def signed_sync(team, key, *flags):
    team.run("approve", "--yes", "--key", key, *flags).expect(0)
    return team.sync(*flags)


def test_a_sub_folder_meets_the_same_rules(prod):
    prod.commit(shop=settings(prod, "2"))
    folder = prod.at("shop", "-n", prod.namespace, "--context", "prod-eu")
    assert "--name shop" in folder.sync(code=1).err
    assert "0 of 1 approval" in folder.sync("--name", "shop", code=1).err
    assert "0 of 1 approval" in folder.sync("--inventory-policy", "adopt_all", code=1).err
    assert prod.value("c") == "1"


@pytest.mark.parametrize("adopt", [(), ("--inventory-policy", "adopt_all")], ids=["", "adopt"])
def test_a_freeze_holds_in_another_namespace(team, other_namespace, adopt):
    team.configure(shop={})
    team.commit(shop=settings(team, "1"))
    team.sync()
    team.run("freeze", "--reason", "audit").expect(0)
    team.commit(shop=settings(team, "2"))
    team.sync("-n", other_namespace, *adopt, code=1)
    assert team.value("c") == "1"


def test_a_commit_cannot_move_the_records_away_from_their_rules(prod, ann, other_namespace):
    uid = prod.uid("ConfigMap", "c")
    prod.configure(shop={"inventory_namespace": other_namespace})
    prod.commit(shop=settings(prod, "2"))
    assert "0 of 1 approval" in prod.sync("--context", "prod-eu", code=1).err
    signed_sync(prod, ann, "--context", "prod-eu")
    prod.commit(shop=settings(prod, "3"))
    prod.sync()
    assert (prod.value("c"), prod.uid("ConfigMap", "c")) == ("3", uid)


@pytest.mark.parametrize("name", ["my-eu", "in-cluster"])
def test_another_name_for_the_cluster_meets_them_and_erases_none(prod, ann, name):
    mine = prod.called(name)
    prod.commit()
    mine.sync("--context", name)  # it changes nothing
    prod.commit(shop=settings(prod, "2"))
    mine.run("approve", "--yes", "--key", ann, "--context", name).expect(0)
    assert "is protected" in mine.sync(code=1).err
    mine.sync("--context", name)
    prod.commit(shop=[*settings(prod, "3"), workload("Deployment", "web")])
    assert "0 of 1 approval" in mine.sync("--context", name, code=1).err
    signed_sync(mine, ann, "--context", name)
    restart = mine.run("restart", "deploy/web", "-n", prod.namespace, "--yes")
    assert "is protected" in restart.expect(1).err


def test_so_do_another_config_and_uncommitted_edits(prod, ann, tmp_path):
    entry = {"name": "shop", "id": "./shop", "default_namespace": prod.namespace}
    other = prod.repo.write("../other.yaml", {"gitops": {"manifest_projects": [entry]}})
    mine = prod.called("my-eu").at(".", "--context", "my-eu")
    prod.commit(shop=settings(prod, "2"))
    signed_sync(mine, ann, "-c", other)
    prod.commit(shop=settings(prod, "3"))
    prod.configure(shop={})
    signed_sync(mine, ann)
    prod.repo.write("shop/objects.yaml", settings(prod, "4"))
    assert "0 of 1 approval" in mine.sync(code=1).err

    prod.commit()
    signed_sync(mine, ann)
    prod.commit(shop=settings(prod, "5"))
    prod.called("my-eu").sync()


def test_a_project_that_is_new_in_the_cluster_meets_them(prod, other_namespace):
    prod.commit(new=[config_map("new")])
    new = prod.called("my-eu").at("new", "-n", other_namespace, "--context", "my-eu")
    assert "0 of 1 approval" in new.sync(code=1).err


def test_the_repositorys_contexts_hold_in_its_folders(team):
    team.configure(shop={}, contexts=[{"name": "prod-*", "protected": True, "freezes": ALWAYS}])
    team.commit(**{"overlays/prod": [config_map("c")]})
    folder = team.called("prod-eu").at("overlays/prod", "-n", team.namespace)
    assert "always" in folder.sync("--context", "prod-eu", code=1).err
    assert "is protected" in folder.sync("--break-glass", "outage", code=1).err
    assert team.value("c") is None


@pytest.mark.parametrize("where", [".", "overlays/prod"])
def test_a_freeze_holds_what_was_synced_from_here(team, where):
    team.commit(**{"overlays/prod": [config_map("c")], "overlays/dev": [config_map("c")]})
    assert "nothing was synced" in team.at(where).run("freeze", "--reason", "x").expect(2).err
    prod = team.at("overlays/prod", "-n", team.namespace)
    prod.sync()
    assert "--from-cluster --project prod" in team.at("overlays/prod").run("history").expect(2).err
    assert (
        "prod  > sandbox: frozen" in team.at(where).run("freeze", "--reason", "audit").expect(0).out
    )
    team.commit(**{"overlays/prod": [config_map("c", key="2")]})
    assert "audit" in prod.sync(code=1).err
    team.at(where).run("freeze", "--lift").expect(0)
    prod.sync()


def test_and_what_was_synced_with_expand(team):
    to = {"server": "https://kubernetes.default.svc", "namespace": team.namespace}
    spec = {
        "project": "default",
        "source": {"repoURL": team.repo.url, "path": "shop"},
        "destination": to,
    }
    application = manifest("argoproj.io/v1alpha1", "Application", "shop", spec=spec)
    team.commit(apps=[application], shop=[config_map("c")])
    apps = team.at("apps", "-n", team.namespace)
    apps.sync("--expand")
    apps.run("freeze", "--reason", "audit").expect(0)
    team.commit(shop=[config_map("c", key="2")])
    assert "audit" in apps.sync("--expand", code=1).err


def test_a_freeze_that_is_open_when_it_is_committed_is_recorded(team):
    team.configure(shop={})
    team.commit(shop=settings(team, "1"))
    team.sync()
    branch = team.clone("branch")
    branch.commit(shop=settings(team, "2"))
    team.configure(shop={}, contexts=[{"name": "*", "freezes": ALWAYS}])
    team.commit()
    assert "the new freeze is recorded" in team.sync(code=1).err
    assert "always" in branch.sync(code=1).err


def test_the_whole_cluster_can_be_frozen(team, kube, other_namespace):
    team.configure(a={})
    team.commit(a=[config_map("a")], later=[config_map("later")])
    team.sync()
    team.commit(a=[config_map("a", key="2")])
    later = team.at("later", "-n", other_namespace)
    everything = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    tenant = kube.kubeconfig_for(everything, team.namespace)
    team.run("freeze", "--all", "--reason", "x", kubeconfig=tenant).expect(2)
    try:
        team.run("freeze", "--all", "--reason", "incident").expect(0)
        assert "still frozen" in team.run("freeze", "--lift").expect(0).out
        for refused in (
            team.sync(code=1),
            team.sync(code=1, kubeconfig=tenant),
            later.sync(code=1),
        ):
            assert "incident" in refused.err
    finally:
        team.run("freeze", "--all", "--lift").expect(0)
    team.sync(kubeconfig=tenant), later.sync()
