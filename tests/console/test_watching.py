"""The console follows Git and the cluster by itself."""

import asyncio

from core.config.values import Selection
from tests.console.driving import live
from tests.console.project import config_map, hook, sync
from tests.support.manifests import manifest, workload


async def test_a_hand_edit_shows_as_drift_with_its_manager(shop):
    await shop.sync(config_map("a"))
    async with shop.console() as console:
        await console.until("IN SYNC")
        shop.edit("a", "2")
        await console.until("drift")
        await console.press("n")
        await console.until("edited live by kubectl-edit")


async def test_a_changed_hook_is_no_difference_once_it_has_run(shop):
    migrate = hook("migrate")
    migrate["metadata"]["annotations"]["argocd.argoproj.io/hook-delete-policy"] = "HookSucceeded"
    shop.commit(migrate, config_map("a", wave=1))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await sync(shop.selection())
        await console.until("IN SYNC")


async def test_a_build_error_shows_its_source_and_goes_when_mended(shop):
    await shop.sync(config_map("a"))
    async with shop.console() as console:
        await console.until("IN SYNC")
        shop.repo.write("bad.yaml", "kind: ConfigMap\nkind: Secret\n")
        await console.press("R")
        text = await console.until("bad.yaml:2")
        assert "2 │ kind:" in text and "IN SYNC" not in text
        shop.repo.remove("bad.yaml")
        await console.until("IN SYNC")


async def test_no_view_shows_a_secret_s_value(shop):
    await shop.sync(manifest("v1", "Secret", "login", stringData={"password": "canary-old"}))
    shop.commit(manifest("v1", "Secret", "login", stringData={"password": "canary-new"}))
    async with shop.console() as console:
        for key in "1vvds":
            await console.press(key)
            text = await console.until({"d": "accepted", "s": "y sync"}.get(key, "password"))
            assert "canary" not in text and "Y2FuYXJ5" not in text


async def test_each_unchanged_object_shows_its_own_content_masked(shop):
    secret = manifest("v1", "Secret", "login", stringData={"password": "canary-4f9x2k"})
    maps = [config_map(name, f"of {name}: canary-4f9x2k") for name in "abc"]
    await shop.sync(secret, *maps)
    async with shop.console() as console:
        await console.until("IN SYNC")
        for keys, wanted in [("ug", "password:"), *(("j", f"of {n}: ") for n in "abc")]:
            await console.press(*keys)
            assert wanted in console.text
            assert "canary" not in console.text and "Y2FuYXJ5" not in console.text
            await asyncio.sleep(0.05)  # the next page is laid out
        shop.commit(secret, *maps[:2], config_map("c", "newer"))
        await sync(shop.selection())
        await console.until(lambda: "IN SYNC" in console.text and "key: newer" in console.text)


async def test_beside_a_large_run_health_is_followed_and_the_plan_waits(shop, monkeypatch):
    monkeypatch.setattr("core.session.live_view._LARGE_RUN", 1)
    monkeypatch.setattr("core.session.watched_plan._QUIET_SECONDS", 60)
    shop.commit(config_map("a"), workload("Deployment", "web", delay="1s"), config_map("z", wave=1))
    async with shop.console() as console:
        await console.until("OUT OF SYNC")
        await console.press("s")
        await console.until("y sync")
        project = console.screen.project.project
        before = project.view.plan
        await console.press("y")
        await console.until(lambda: project.view.health[before.tasks[0].key].settled)
        assert project.running and project.view.plan.counts == before.counts
        await project.run.wait()
        assert project.view.link != "live" or project.view.plan.in_sync
        await console.until("IN SYNC")


async def test_a_viewer_is_read_only_and_sees_someone_else_s_sync(shop, kube):
    secret = manifest("v1", "Secret", "login")
    await shop.sync(secret)
    shop.commit(secret, workload("Deployment", "web", delay="3s"), config_map("late", wave=1))
    viewer = kube.kubeconfig_for("view", shop.namespace)
    async with shop.console(kubeconfig=str(viewer)) as console:
        await console.until("read-only: ")
        await console.until("OUT OF SYNC")
        row = next(line for line in console.lines if "Secret login" in line)
        assert "unknown" in row and "s sync" not in console.text
        await console.press("2")
        elsewhere = asyncio.create_task(sync(shop.selection()))
        await console.until("0 of 1 ready")
        assert "SYNCING" in console.lines[0] and " by " in console.lines[1]
        await elsewhere


async def test_several_projects_side_by_side(shop, tmp_path):
    for name in ("front", "back"):
        shop.repo.write(f"{name}/app.yaml", config_map(name))
    projects = [{"name": n, "paths": [{"glob": f"{n}/*.yaml"}]} for n in ("front", "back")]
    shop.repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    shop.repo.commit()
    async with live(shop.selection()) as console:
        await console.until("2 out of sync")
        await console.press("/")
        await console.type("back")
        await console.press("enter")
        await console.press("s")
        await console.until("y sync")
        await console.press("y")
        await console.until("IN SYNC")
        shop.repo.write("gitops-tui.yaml", "gitops:\n  manifest_project: []\n")
        await console.until("bad config")
    assert (shop.value("front"), shop.value("back")) == (None, "1")


async def test_an_ambiguous_source_opens_a_picker(shop):
    for stage in ("prod", "qa"):
        shop.repo.write(f"envs/{stage}/kustomization.yaml", {"resources": ["one.yaml"]})
        shop.repo.write(f"envs/{stage}/one.yaml", config_map(f"for-{stage}"))
    shop.repo.commit()
    async with shop.console(size=(80, 24)) as console:
        assert "envs/prod" in await console.until("Which project?")
        await console.type("qa")
        assert "for-prod" not in await console.until("for-qa")


async def test_a_cluster_without_projects_goes_on_saying_so(sandbox, namespace):
    chosen = Selection(from_cluster=True, namespace=namespace, kubeconfig=str(sandbox.kubeconfig))
    async with live(chosen) as console:
        await console.until("no project is on record")
        await console.pilot.pause(2.5)  # between two looks at the cluster
        assert "no project is on record" in console.text and "config" not in console.text
