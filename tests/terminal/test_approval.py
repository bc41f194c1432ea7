"""Approval, hang-up and read-only mode, on a real terminal and a real API server."""

import asyncio
import os
import re
import signal
import time

from tests.console.project import config_map
from tests.support.manifests import workload

WHERE_IS_THE_CURSOR = b"\x1b[6n"
CURSOR_REPORT = "\x1b[1;1R"


def start_slow_sync(shop, terminal, delay="2s"):
    shop.commit(workload("Deployment", "web", delay=delay), config_map("late", wave=1))
    screen = terminal(*shop.arguments)
    screen.wait_for("OUT OF SYNC")
    screen.press("s")
    screen.wait_for("y sync")
    screen.press("y")
    screen.wait_for("Wave 0 ")
    screen.wait_for("waiting")
    return screen


def test_only_a_name_typed_at_the_dialog_confirms(shop, terminal, audit):
    asyncio.run(shop.sync(config_map("a"), config_map("old")))
    shop.commit(config_map("a", "2"))
    audit.clear()
    screen = terminal(*shop.arguments)
    screen.wait_for("OUT OF SYNC")
    screen.paste("ssandbox\r")
    screen.send("ssandbox\r")
    screen.wait_for(re.compile("context, sandbox: +│"))
    screen.paste("sandbox\r")
    screen.wait_for("Pasted text does not count")
    screen.press("enter")
    screen.wait_for("That is not the name")
    assert audit.writes(resource="configmaps") == []
    screen.send("sandbox\r")  # at any speed
    screen.wait_for("IN SYNC")
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert (shop.value("a"), shop.value("old")) == ("2", None)


def test_a_key_still_on_its_way_over_a_slow_link_does_not_confirm(shop, terminal):
    shop.commit(config_map("a"))
    screen = terminal(*shop.arguments)
    screen.wait_for("OUT OF SYNC")
    screen.send(CURSOR_REPORT + "s")
    screen.wait_for("y sync")
    unanswered = screen.output.count(WHERE_IS_THE_CURSOR) - 1
    screen.send("y" + CURSOR_REPORT * unanswered)  # typed before the dialog reached the terminal
    screen.pause(1)
    assert "y sync" in screen.text and shop.value("a") is None
    screen.press("y")
    screen.wait_for("IN SYNC")


def test_a_sync_finishes_after_a_hang_up(shop, terminal):
    screen = start_slow_sync(shop, terminal)
    assert shop.value("late") is None
    with open(os.devnull) as nowhere:
        os.dup2(nowhere.fileno(), screen.child.child_fd)  # closes the terminal, as sshd does
    shop.kube.wait_for(lambda: not screen.child.isalive())
    assert (screen.child.exitstatus, shop.value("late")) == (0, "1")


def test_a_sync_goes_on_while_the_terminal_takes_nothing(shop, terminal):
    screen = start_slow_sync(shop, terminal)
    for _ in range(100):  # repaints that nobody reads fill the terminal's buffer
        screen.send("z")
        time.sleep(0.02)
    shop.kube.wait_for(lambda: shop.value("late"))
    screen.wait_for("IN SYNC")


def test_quitting_during_a_sync_asks_and_can_wait(shop, terminal):
    screen = start_slow_sync(shop, terminal, "4s")
    screen.press("ctrl+c")
    screen.wait_for("Quit?")
    screen.press("w")
    assert screen.wait_for_exit() == 0
    assert shop.value("late") == "1" and "sync succeeded" in screen.text


def test_sigterm_aborts_the_sync(shop, terminal):
    screen = start_slow_sync(shop, terminal, "5m")
    screen.child.kill(signal.SIGTERM)
    assert screen.wait_for_exit() == 128 + signal.SIGTERM
    assert shop.value("late") is None and "sync aborted" in screen.text


def test_read_only_sends_no_write(shop, terminal, kube, audit):
    asyncio.run(shop.sync(workload("Deployment", "web"), config_map("old")))
    shop.commit(workload("Deployment", "web", replicas=2))
    admin = kube.kubeconfig_for("cluster-admin")
    screen = terminal(*shop.arguments, "--read-only", kubeconfig=admin)
    screen.wait_for("OUT OF SYNC")
    assert "read-only" in screen.lines[-1]
    for key in "sprbfaxZXSP":
        screen.send(f"{key}y")
        screen.pause(0.1)
        screen.wait_for(lambda _: re.search("Read-only|d dry-run", screen.lines[-1]))
    screen.press("d")
    screen.wait_for("accepted")
    screen.press("escape", *"234567q")
    assert screen.wait_for_exit() == 0
    assert audit.requests(user=admin.user, dry_run=True)
    assert audit.writes(user=admin.user) == []
