"""What the command line does in an incident, done in the console; and with Git broken."""

import re
import shutil

import pytest

from tests.support.manifests import workload
from tests.support.site import config_map, hook, secret


def console(terminal, site, **options):
    return terminal(site.repo.path, *site.flags, **options)


def shows(screen, *wanted):
    return screen.wait_for(lambda text: all(each in text for each in wanted))


def confirm(screen, verb):
    screen.wait_for(f"y {verb}")
    screen.press("y")


def type_context(screen):
    screen.wait_for("Type the name of the context")
    screen.send("sandbox\r")


def web(**script):
    return workload("Deployment", "web", 1, **script)


def test_three_keys_lead_from_a_stuck_sync_to_a_rollback_without_hooks(site, terminal):
    site.repo.write("objects.yaml", [hook("migrate"), web(log="listening")])
    good = site.repo.commit("First release")
    site.sync()
    site.repo.write("objects.yaml", [hook("migrate"), web(outcome="crash", log="FATAL oops")])
    bad = site.repo.commit("Cache everything")
    screen = console(terminal, site)
    with site.spawn("sync", "--yes") as runner:
        shows(screen, "SYNCING", "1 degraded")
        screen.press("!")
        screen.wait_for(re.compile(rf"Last changed by.*{bad[:7]} Cache everything", re.S))
        assert re.search(r"! Deployment web +degraded", screen.text)
        migration = site.uid("Job", "migrate")
        screen.press("b", "b")
        shows(screen, good[:7], "undoes 1 commit", "Cache everything", "Abort the sync of repo")
        screen.press("tab", "space")
        screen.wait_for(lambda text: "[ ] run hooks" in text and "Runs" not in text)
        confirm(screen, "abort it and roll back")
        shows(screen, "ROLLBACK SUCCEEDED", "= healthy")
        assert runner.wait(60) == 1
    assert [run["result"] for run in site.history()] == ["succeeded", "aborted", "succeeded"]
    assert site.uid("Job", "migrate") == migration


def test_abort_freeze_break_glass_and_lift(site, terminal):
    site.commit(web(outcome="unready"))
    screen = console(terminal, site)
    with site.spawn("sync", "--yes") as runner:
        shows(screen, "SYNCING", "x abort")
        screen.press("x")
        confirm(screen, "abort")
        assert runner.wait(60) == 1
    screen.wait_for("Last sync ABORTED")

    screen.send("Z\r")
    screen.wait_for("Give a reason")
    screen.send("audit [b]\tsoon\r")
    screen.wait_for("a number and a unit")
    screen.send("\x152h\r")
    confirm(screen, "freeze")
    screen.wait_for(re.compile(r"FROZEN until .*: audit \[b\]"))
    site.commit(web(), config_map("fix"))
    site.sync(code=1)
    screen.wait_for("OUT OF SYNC +1")
    screen.press("s")
    screen.wait_for("[ ] break glass")
    screen.press("y", "tab", "space")
    screen.wait_for("Your name and reason are")
    assert site.get("ConfigMap", "fix") is None
    screen.send("outage 7\r")
    confirm(screen, "sync")
    screen.wait_for("SYNC SUCCEEDED")
    screen.press("6")
    screen.wait_for("broke glass: outage 7")
    screen.press("Z")
    confirm(screen, "lift")
    screen.wait_until_gone("FROZEN")


def test_adopt_remove_hand_added_fields_and_retire(site, terminal, kube):
    kube.apply(config_map("legacy"), namespace=site.namespace)
    site.commit(config_map("legacy"), web())
    screen = console(terminal, site)
    screen.wait_for('"adopt"')
    screen.press("s")
    shows(screen, "Cannot sync", "[ ] adopt")
    screen.press("tab", "space")
    type_context(screen)
    shows(screen, "SYNC SUCCEEDED", "IN SYNC")
    assert any("legacy" in entry for entry in site.inventory())

    site.edit("Deployment", "web", {"spec": {"minReadySeconds": 3}})
    screen.wait_for("OUT OF SYNC")
    screen.press("s")
    screen.wait_for("[ ] remove surplus")
    screen.press("tab", "space")
    screen.wait_for("[x] remove surplus")
    confirm(screen, "sync")
    screen.wait_for("IN SYNC")
    assert "minReadySeconds" not in site.get("Deployment", "web")["spec"]

    screen.press("X")
    shows(screen, "Retire repo", "Deployment", "[ ] keep objects")
    type_context(screen)
    screen.wait_for("RETIRE SUCCEEDED")
    assert (site.get("ConfigMap", "legacy"), site.inventory()) == (None, set())


@pytest.mark.parametrize(
    "fault",
    ["yaml", *(pytest.param(each, marks=pytest.mark.slow) for each in ("config", "origin"))],
)
def test_with_git_broken_it_shows_what_runs_and_rolls_back(site, terminal, fault):
    login = secret("login", password="canary-90c1e7d2")
    origin = site.repo.path.with_name("origin.git")
    source = origin.as_uri() if fault == "origin" else site.repo.path
    site.words = lambda command, *args, kubeconfig=None: list(
        map(str, [command, source, *site.flags, "--kubeconfig", site.kubeconfig, *args])
    )
    site.commit(login, web())
    site.repo.git("clone", "--bare", ".", origin)
    site.sync()
    site.commit(login, web(outcome="crash", log="FATAL canary-90c1e7d2 is wrong"))
    site.repo.git("push", origin, "HEAD")
    site.run("sync", "--yes", "--timeout", "2s").expect(1)
    if fault == "yaml":
        earlier = console(terminal, site)
        earlier.wait_for("1 degraded")
    if fault == "origin":
        shutil.rmtree(origin)
    else:
        site.repo.write("gitops-tui.yaml" if fault == "config" else "bad.yaml", "a: 1\na: [2\n")
        site.repo.commit()
    if fault == "yaml":
        shows(earlier, "ERROR", "1 degraded")
        earlier.close()

    screen = terminal(source, *site.flags)
    shows(screen, "ERROR", "1 degraded", "Secret login", "FATAL (hidden) is wrong")
    screen.press("4")
    screen.wait_for("BackOff")
    screen.press("L")
    screen.wait_for("│ FATAL (hidden)")
    screen.press("b", "b")
    confirm(screen, "roll back")
    shows(screen, "ROLLBACK SUCCEEDED", "= healthy")
    screen.send("Zoutage\r")
    confirm(screen, "freeze")
    screen.wait_for("FROZEN")
    assert "IN SYNC" not in screen.text and b"canary" not in screen.output


def test_the_end_of_a_failed_hook_s_long_log_is_in_view(site, terminal):
    log = "".join(f"step {n}\n" for n in range(150)) + f"ERROR {'very ' * 30}bad column"
    site.commit(hook("migrate", outcome="fail", log=log), config_map("a"))
    screen = console(terminal, site, columns=160, rows=48)
    screen.wait_for("OUT OF SYNC")
    screen.press("s")
    confirm(screen, "sync")
    shows(screen, "SYNC FAILED", "step 140", "bad column")
    screen.press("3", "z")
    shows(screen, "step 120", "bad column")
