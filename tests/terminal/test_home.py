"""Many projects at 80x24: the home screen, and syncing several as one."""

import re

from tests.support.fleet import Fleet
from tests.support.manifests import workload
from tests.support.site import config_map
from tests.support.team import Team


def names_in(screen):
    return re.findall(r"^[> ][x ] (p\d\d) ", screen.text, re.MULTILINE)


def test_the_worst_come_first_and_the_selected_sync_as_one(repo, namespace, kube, terminal):
    team, names = Team(repo, namespace, kube), [f"p{n:02}" for n in range(8)]
    team.configure(**{name: {} for name in names})
    team.commit(**{name: [config_map(name)] for name in names})
    team.commit(p07=[workload("Deployment", "web", 1, outcome="crash", log="FATAL no disk")])
    team.sync("--no-wait")
    team.commit(p03=[config_map("p03", key="new")], p05=[config_map("other")])
    repo.write("p06/objects.yaml", "kind: ConfigMap\nkind: Secret\n")
    repo.commit()
    screen = terminal(repo.path)
    screen.wait_for("! 1 degraded   ! 1 error  ~ 2 out of sync  = 4 in sync")
    assert "4 OF 8 NEED A LOOK" in screen.lines[0]
    assert names_in(screen) == ["p07", "p06", "p03", "p05", "p00", "p01", "p02", "p04"]

    screen.press("!")
    screen.wait_for("FATAL no disk")
    screen.press("escape", "B")
    screen.wait_for(lambda _: names_in(screen) == names)
    # Until p06 builds, what left p05 may have moved there.
    mended = team.commit(p06=[config_map("p06")])[:7]
    screen.wait_for(lambda text: text.count(f" {mended} ") == 8 and "2 out of sync  = 5 in" in text)
    screen.send("/out of\r*s")
    screen.wait_for(re.compile(r"Sync 2 projects.*p05 deletes ConfigMap.*Type the name", re.S))
    screen.send("y\r")
    screen.wait_for("That is not the name")
    assert team.value("p03") == "value"
    screen.send("sandbox\r")
    screen.wait_for("Synced  2 of 2 projects done")
    assert [team.value(name) for name in ("p03", "p05", "other")] == ["new", None, "value"]
    screen.press("q")
    assert screen.wait_for_exit() == 0

    screen = terminal("--from-cluster", "-n", namespace, columns=160)
    screen.wait_for(re.compile(r"p07 .*degraded.*web:1"))
    assert len(names_in(screen)) == 8


def test_a_fleet_goes_stage_by_stage_and_not_past_a_bad_canary(
    repo, namespace, kube, webhook_kube, terminal
):
    fleet = Fleet(repo, namespace, {"prod": kube, "canary": webhook_kube})
    stages = [{"contexts": ["canary"]}, {"contexts": ["prod"], "pause": True}]
    fleet.configure({"shop": {}, "mail": {"contexts": ["canary"]}}, stages)
    fleet.commit(shop=[config_map("settings")], mail=[config_map("mail")])
    screen = terminal(repo.path, kubeconfig=fleet.kubeconfig)
    screen.wait_for("3 out of sync")
    screen.send("*s")
    screen.wait_for(re.compile(r"Stage 1.*shop on canary.*y sync", re.S))
    screen.press("y")
    screen.wait_for("Paused before stage 2: prod  2 of 3 projects done")
    assert fleet.values() == [None, "value"] and "queued" in screen.text
    screen.press("a")
    screen.wait_for("y go on")
    screen.press("y")
    screen.wait_for("Synced  3 of 3 projects done")
    assert fleet.values() == ["value", "value"]

    crash = workload("Deployment", "web", 1, outcome="crash")
    fleet.commit(shop=[config_map("settings"), crash], mail=[config_map("mail", key="2")])
    fleet.sync("--no-wait", "--context", "canary", "--project", "shop")
    screen.wait_for("1 degraded")
    screen.send("/prod\rs")
    screen.wait_for(
        re.compile(
            r"shop on canary, which is degraded.*mail on canary, which is not in sync"
            r".*Type the name of the context, prod",
            re.S,
        )
    )
    webhook_kube.delete("v1", "Namespace", namespace)
