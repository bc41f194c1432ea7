"""The console beside the real Argo CD."""

import asyncio

from core.config.values import Selection
from tests.console.driving import live
from tests.support.manifests import workload
from tests.support.site import annotated, config_map, hook

ASKS_CONTEXT = "Type the name of the context"


def console_on(app):
    chosen = Selection(from_cluster=True, namespace=app.namespace, kubeconfig=str(app.kubeconfig))
    return live(chosen, size=(80, 24))


async def test_from_home_through_a_failed_sync_to_a_rollback(app, audit):
    good = app.start(config_map("one", key="1"), config_map("old"))
    app.push(
        config_map("one", key="2"),
        hook("migrate", log="tables are migrated"),
        hook("check", "PostSync", exit_code="1", log="the shop is down"),
    )
    async with console_on(app) as console:
        await console.until("out of sync")
        assert app.name in console.cursor_row and "Argo CD" in console.cursor_row
        audit.clear()
        await console.press("s")
        print(text := await console.until(ASKS_CONTEXT))
        assert "pruned by Argo CD" in text and "2 hooks" in text
        assert app.writes(audit) == []
        await console.type("sandbox")
        print(await console.until("! failed"))
        assert (app.value("one"), app.value("old")) == ("2", None)
        await console.press("3", "z")
        print(text := await console.until("the shop is down"))
        assert "tables are migrated" in text
        await console.press("z", "b")
        print(await console.until("is the last good sync"))
        await console.press("b")
        print(await console.until("y roll back"))
        await console.press("y")
        print(await console.until("ROLLED BACK"))
    assert (app.value("one"), app.value("old")) == ("1", "value")
    assert app.live["status"]["history"][-1]["revision"] == good
    assert {each.resource for each in app.writes(audit)} == {"applications"}


async def test_argo_cds_own_run_is_shown_aborted_and_suspended(app):
    app.start(config_map("one"), syncPolicy={"automated": {}})
    async with console_on(app) as console:
        await console.until("in sync")
        await console.press("H")
        print(await console.until("y suspend"))
        await console.press("y")
        # A changed declaration opens the project anew, as a changed config does.
        await console.until(
            lambda: console.state.projects[0].project.reader.project.found.is_manual
        )
        await console.until(lambda: "suspended" in console.cursor_row)
        later = annotated(config_map("two"), sync_wave=1)
        app.push(config_map("one"), later, hook("stuck", delay="600s", log="holding a lock"))
        operation = {"initiatedBy": {"username": "admin"}, "sync": {}}
        app.argo.edit(app.name, {"operation": operation, "status": {"operationState": None}})
        print(await console.until("syncing"))
        await console.press("R", "2", "z")
        print(text := await console.until("Job stuck"))
        assert "by admin" in text and "PreSync" in text
        await console.press("3")
        print(await console.until("holding a lock"))
        await console.press("x")
        await console.until("y abort")
        await console.press("y")
        print(await console.until("ABORTED"))
        assert app.value("two") is None
        await console.press("H")
        await console.until("y resume")
        await console.press("y")
        await console.until("is resumed")
    assert app.live["spec"]["syncPolicy"] == {"automated": {}}


async def test_without_git_the_panes_have_what_argo_cd_tells(app):
    commit = app.start(workload("Deployment", "web", 1), hook("migrate"))
    app.repo.path.rename(app.repo.path.with_name("moved"))
    async with console_on(app) as console:
        await console.until(lambda: "uncompared" in console.text and "= healthy" in console.text)
        print(console.text)
        assert commit[:7] in console.cursor_row
        await console.press("6")
        await console.until("synced by Argo CD")
        await console.press("3")
        print(await console.until("Job migrate"))
        asked = {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}}
        await asyncio.to_thread(app.argo.edit, app.name, asked)
        await console.press("1")
        await console.press("h")
        await console.until("Deployment web")
        await console.press("escape")
        print(await console.until("Argo CD reports"))
