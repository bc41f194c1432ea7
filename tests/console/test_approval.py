"""The actions that reach the cluster, through Pilot, on a real API server."""

import pytest

from tests.console.driving import key_event
from tests.console.project import config_map, hook
from tests.support.manifests import manifest, workload

ASKS_CONTEXT = "Type the name of the context"


async def test_sync_shows_what_will_happen_and_then_does_it(shop, audit):
    await shop.sync(config_map("a"))
    commit = shop.commit(config_map("a", "2"), config_map("b"), message="Raise a")
    audit.clear()
    async with shop.console() as console:
        await console.until("app.yaml:6")
        assert "ConfigMap a" in console.cursor_row
        await console.press("s")
        text = await console.until("y sync")
        for shown in (
            "sandbox",
            commit[:7],
            "Raise a",
            "1 to create, 1 to update",
            "data.key: 1 → 2",
        ):
            assert shown in text
        await console.press("enter", "s", "space")
        assert audit.writes(resource="configmaps") == []
        await console.press("y")
        await console.until("SUCCEEDED")
        await console.until("IN SYNC")
    assert (shop.value("a"), shop.value("b")) == ("2", "1")


async def test_a_deletion_needs_the_context_s_name(shop, audit):
    await shop.sync(config_map("a"), config_map("old"))
    shop.commit(config_map("a", "2"))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("s")
        text = await console.until(ASKS_CONTEXT)
        assert text.index("Deletes") < text.index("Applies")
        await console.press("escape", "p")
        await console.until(ASKS_CONTEXT)
        audit.clear()
        for wrong in ("", "y", "sandbo", "SANDBOX"):
            await console.type(wrong)
            assert "That is not the name" in console.text
        assert audit.writes(resource="configmaps") == []
        await console.type("sandbox")
        await console.until("SUCCEEDED")
    assert (shop.value("a"), shop.value("old")) == ("1", None)


async def test_a_dangerous_kind_is_kept_until_allowed_and_named(shop):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    await shop.sync(config_map("a"), manifest("v1", "PersistentVolumeClaim", "data", spec=spec))
    shop.commit(config_map("a"))
    async with shop.console() as console:
        await console.until("keep")
        await console.press("p")
        await console.until("Nothing to prune")
        await console.press("tab", "space")
        await console.until(ASKS_CONTEXT)
        await console.type("sandbox")
        await console.type("sandbox")
        assert "That is not the name of the PersistentVolumeClaim" in console.text
        assert console.run is None
        await console.type("data")
        await console.until("SUCCEEDED")
    assert shop.get("data", "PersistentVolumeClaim") is None


@pytest.mark.parametrize("switch", ["allow replace", "force conflicts"])
async def test_the_dialog_decides_a_replacement_or_a_conflict(shop, kube, switch):
    frozen = {"immutable": switch == "allow replace"}
    await shop.sync(config_map("a") | frozen)
    if not frozen["immutable"]:
        place = ("v1", "ConfigMap", "a", shop.namespace)
        kube.patch(*place, {"data": {"key": "theirs"}}, manager="a-controller")
    shop.commit(config_map("a", "2") | frozen)
    async with shop.console() as console:
        await console.until("blocked")
        await console.press("s")
        await console.until(f"[ ] {switch}")
        await console.press("y")
        assert console.run is None
        await console.press("tab", "space")
        if frozen["immutable"]:
            await console.until(ASKS_CONTEXT)
            await console.type("sandbox")
        else:
            await console.until("y sync")
            await console.press("y")
        await console.until("SUCCEEDED")
    assert shop.value("a") == "2"


async def test_a_plan_that_smells_of_an_accident_takes_more_than_a_name(shop):
    await shop.sync(*(config_map(f"c{n}") for n in range(10)))
    shop.commit(config_map("c0"))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("s")
        await console.until("looks like an accident")
        await console.press("y", "enter")
        assert console.run is None
        await console.press("tab", "space")
        await console.until(ASKS_CONTEXT)
        await console.type("sandbox")
        await console.until("SUCCEEDED")
    assert shop.value("c9") is None


async def test_a_protected_context_always_needs_its_name(shop, tmp_path):
    shop.commit(config_map("a"))
    config = tmp_path / "config.yaml"
    config.write_text(
        f"gitops:\n  manifest_projects:\n  - id: {shop.repo.path}\n"
        "  contexts:\n  - {name: sandbox, protected: true}\n"
    )
    async with shop.console(config=str(config)) as console:
        await console.until("OUT OF SYNC")
        assert "PROTECTED" in console.lines[0]
        await console.press("s")
        await console.until(ASKS_CONTEXT)
        await console.type("y")
        assert console.run is None
        await console.type("sandbox")
        await console.until("SUCCEEDED")


async def test_targets_that_the_filter_hides_are_listed_and_counted(shop):
    shop.commit(config_map("a1"), config_map("a2"), config_map("b"))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("space", "space", "/", *"cm/b", "enter", "s")
        text = await console.until("hides 2 of the 2 targets")
        assert "/a1" in text and "/a2" in text
        await console.press("y")
        await console.until("SUCCEEDED")
    assert [shop.value(name) for name in ("a1", "a2", "b")] == ["1", "1", None]


async def test_a_move_in_git_or_the_cluster_needs_a_new_look(shop):
    await shop.sync(config_map("a"))
    shop.commit(config_map("a", "2"))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("s")
        await console.until("1 → 2")
        for move, after in (
            (lambda: shop.edit("a", "7"), "7 → 2"),
            (lambda: shop.commit(config_map("a", "3")), "7 → 3"),
        ):
            move()
            await console.until("out of date")
            await console.press("y")
            assert console.run is None
            await console.press("enter")
            await console.until(after)
        await console.press("y")
        await console.until("SUCCEEDED")
    assert shop.value("a") == "3"


async def test_a_key_read_before_the_dialog_was_drawn_does_not_count(shop):
    shop.commit(config_map("a"))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        early = key_event("y")
        await console.press("s")
        await console.until("y sync")
        await console.send(early)
        assert console.run is None and console.dialog


async def test_dry_run_shows_each_verdict_and_writes_nothing(shop, audit):
    shop.commit(config_map("good"), workload("Deployment", "bad", replicas=-1))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("d")
        text = await console.until("1 rejected, 1 accepted")
        assert "spec.replicas" in text
        await console.press("s")
        await console.until("Cannot sync")
        await console.press("y")
        assert console.run is None
    sent = audit.requests(namespace=shop.namespace, verb="patch")
    assert {request.name for request in sent} == {"good", "bad"}
    assert all(request.dry_run for request in sent)


async def test_restart_is_followed_to_readiness_and_causes_no_drift(shop):
    await shop.sync(config_map("a"), workload("Deployment", "web", log="listening"))
    async with shop.console() as console:
        await console.until("IN SYNC")
        await console.go_to("cm/a")
        await console.press("r")
        assert "Only a Deployment" in console.text
        await console.go_to("deploy/web")
        await console.press("t", "L")
        await console.until("│ listening")
        assert "└ = Pod " in console.text
        await console.press("r")
        await console.until("y restart")
        await console.press("y")
        await console.until("SUCCEEDED")
        await console.until("IN SYNC")
        await console.press("4")
        await console.until("ScalingReplicaSet")
    status = shop.get("web", "Deployment", "apps/v1")["status"]
    assert (status["observedGeneration"], status["readyReplicas"]) == (2, 1)


async def test_pause_between_waves_then_continue_then_abort(shop):
    shop.commit(hook("migrate", log="[bold]step 1"), config_map("a"), config_map("b", wave=1))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("s")
        await console.until("pause between waves")
        await console.press("tab", "space", "y")
        await console.until("Paused before Wave 0")
        await console.press("3")
        await console.until("│ [bold]step 1")
        assert shop.value("a") is None
        await console.press("2", "a")
        await console.until("Go on with Wave 0")
        await console.press("y")
        await console.until("Paused before Wave 1")
        await console.press("q")
        await console.until("A run is under way. Quit?")
        await console.press("escape", "x")
        await console.until("Abort the sync?")
        await console.press("y")
        await console.until("ABORTED")
    assert (shop.value("a"), shop.value("b")) == ("1", None)


async def test_rollback_from_the_history(shop):
    first = await shop.sync(config_map("a", "1"))
    await shop.sync(config_map("a", "2"))
    async with shop.console() as console:
        await console.until("IN SYNC")
        await console.press("b")
        await console.until(first[:7])
        await console.press("b")
        await console.until("2 → 1")
        await console.press("y")
        await console.until("SUCCEEDED")
    assert shop.value("a") == "1"
