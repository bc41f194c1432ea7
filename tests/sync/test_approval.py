"""What is approved is what happens."""

import pytest

from tests.support.manifests import manifest, workload
from tests.support.site import annotated, config_map, hook, placed


def test_without_a_terminal_or_a_flag_it_prints_the_plan_and_refuses(site, cli, audit):
    site.commit(config_map("c"))
    done = cli(*site.words("sync"), input="y\n")
    assert (done.returncode, "create  ConfigMap" in done.stdout, "--yes" in done.stderr) == (
        1,
        True,
        True,
    )
    assert audit.writes(user=site.kube.sandbox.user) == []


def test_a_digest_runs_its_plan_despite_status_noise(site):
    site.deploy(workload("Deployment", "web", 1))
    site.commit(workload("Deployment", "web", 2))
    digest = site.plan()["digest"]
    site.edit("Deployment", "web", {"status": {"collisionCount": 1}}, "bot", subresource="status")
    site.run("sync", "--approve", digest).expect(0)
    site.plan(code=0)


@pytest.mark.parametrize(
    ("moved", "said"),
    [
        ("git", "content in Git"),
        ("cluster", "changes to the cluster"),
        ("flags", "flags"),
        ("project", "another project"),
    ],
)
def test_a_digest_refuses_when_anything_moved(site, audit, moved, said):
    site.deploy(config_map("c", a="1"))
    site.commit(config_map("c", a="2"))
    digest = site.plan()["digest"]
    if moved == "git":
        site.commit(config_map("c", a="3"))
    if moved == "cluster":
        site.edit("ConfigMap", "c", {"data": {"a": "x"}})
    flags = {"flags": ["--no-prune"], "project": ["--name", "other"]}.get(moved, [])
    audit.clear()
    assert said in site.run("sync", "--approve", digest, *flags).expect(1).err
    assert audit.writes(user=site.kube.sandbox.user) == []


@pytest.mark.parametrize("how", ["flag", "server", "client"])
def test_a_dry_run_changes_nothing(site, audit, how):
    site.deploy(config_map("old"))
    if how != "flag":
        site.configure(dry_run_strategy=how)
    site.commit(config_map("new"), hook("h"))
    audit.clear()
    said = site.sync(*(["--dry-run", "--read-only"] if how == "flag" else [])).out
    assert ("accepted by the server" in said) == (how != "client")
    assert audit.writes(user=site.kube.sandbox.user) == []
    assert bool(audit.requests(user=site.kube.sandbox.user, verb="patch")) == (how != "client")


def test_a_partial_sync_touches_only_what_is_selected(site):
    site.deploy(config_map("old-a"), config_map("old-b"))
    site.commit(config_map("a"), config_map("b"), hook("h"))
    site.sync("--only", "cm/a", "--only", "ConfigMap/old-a")
    assert site.actions() == {"ConfigMap/b": "create", "ConfigMap/old-b": "prune", "Job/h": "hook"}
    assert site.list("Job") == []
    site.sync("--exclude", "configmaps/old-*")
    assert site.actions("--no-hooks") == {"ConfigMap/old-b": "prune"}
    assert "no object matches cm/typo" in site.sync("--exclude", "cm/typo", code=2).err


def test_a_partial_sync_without_the_namespace_that_it_needs(site):
    name = f"{site.namespace}-b"
    site.commit(manifest("v1", "Namespace", name), placed(config_map("c"), name))
    assert "is not selected" in site.sync("--only", "cm/c", code=1).err


def test_a_protected_context_must_be_named(site):
    contexts = [{"name": "sandbox", "protected": True}]
    site.repo.write(
        "gitops-tui.yaml", {"gitops": {"manifest_projects": [{}], "contexts": contexts}}
    )
    site.commit(config_map("c"))
    assert "protected" in site.sync(code=1).err
    site.sync("--context", "sandbox")


def test_a_folder_outside_git_needs_a_name(site, tmp_path):
    site.repo.path = tmp_path / "loose"
    site.repo.write("c.yaml", config_map("c"))
    assert site.actions() == {"ConfigMap/c": "create"}
    assert "--name" in site.sync(code=2).err
    site.sync("--name", "loose")
    site.plan("--name", "loose", code=0)


def test_projects_of_one_config_run_side_by_side(site):
    projects = [
        {"name": name, "default_namespace": site.namespace, "paths": [{"glob": f"{name}/*"}]}
        for name in ("a", "b")
    ]
    site.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    for name in ("a", "b"):
        site.repo.write(f"{name}/c.yaml", config_map(name))
    site.repo.commit()
    a, b = (site.plan("--project", name)["digest"] for name in ("a", "b"))
    site.run("sync", "--approve", a).expect(1)
    assert site.get("ConfigMap", "a") is None
    site.run("sync", "--approve", a, "--approve", b).expect(0)
    site.repo.write("a/c.yaml", "kind: [")
    site.repo.write("b/c.yaml", config_map("b", key="new"))
    assert "a/c.yaml" in site.sync(code=2).err
    assert site.get("ConfigMap", "b")["data"] == {"key": "new"}


def test_two_ids_of_one_repository_are_one_identity_and_an_error(site):
    projects = [{"id": "./", "paths": [{"glob": "a.yaml"}]}, {"id": site.repo.url}]
    site.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    site.repo.write("a.yaml", config_map("a"))
    site.commit(config_map("b"))
    assert "`name`" in site.sync("-c", site.repo.path / "gitops-tui.yaml", code=2).err
    assert site.get("ConfigMap", "a") is None


class TestOnATerminal:
    def test_a_delete_needs_the_contexts_name(self, site, terminal):
        site.deploy(config_map("c"), config_map("old"))
        site.commit(config_map("c"))
        for typed, ending in (("y", "not approved"), ("sandbox", "Done: 1 pruned")):
            screen = terminal(*site.words("sync"))
            screen.wait_for("context's name:")
            assert site.get("ConfigMap", "old")
            screen.send(f"{typed}\r")
            screen.wait_for(ending)

    def test_a_plan_that_moved_during_the_prompt_is_refused(self, site, terminal):
        site.commit(config_map("c", a="1"))
        screen = terminal(*site.words("sync"))
        screen.wait_for("[y/N]")
        site.commit(config_map("c", a="2"))
        screen.send("y\r")
        screen.wait_for("no longer the approved one")
        assert site.get("ConfigMap", "c") is None

    def test_pausing_between_waves(self, site, terminal):
        site.commit(*(annotated(config_map(f"w{n}"), sync_wave=n) for n in range(3)))
        screen = terminal(*site.words("sync", "--yes", "--pause"))
        screen.wait_for("Go on with Wave 1?")
        assert site.get("ConfigMap", "w1") is None
        screen.send("y\r")
        screen.wait_for("Go on with Wave 2?")
        screen.send("n\r")
        screen.wait_for("aborted")
        assert site.actions() == {"ConfigMap/w2": "create"}
