"""The console beside real containers: the cause of a crash, a shell and a port-forward."""

import re
from urllib.request import ProxyHandler, build_opener

from tests.node.machine import running
from tests.support.manifests import workload

PATIENCE = 240
SERVES = "mkdir /www; echo served-here > /www/index.html; exec httpd -f -p 8080 -h /www"


def test_a_shell_and_a_port_forward_reach_the_container(site, terminal):
    web = running(workload("Deployment", "web", 1), SERVES, ports=[{"containerPort": 8080}])
    site.commit(web)
    site.sync("--timeout", f"{PATIENCE}s")
    screen = terminal(site.repo.path, *site.flags)
    screen.wait_for("= healthy", PATIENCE)
    screen.send("/deploy/\rt")
    screen.wait_for("1/1")
    screen.press("S")
    screen.wait_for("y open a shell")
    screen.press("y")
    screen.wait_for("/ #", PATIENCE)
    screen.send("echo $((6 * 7))-$(hostname); stty size\r")
    screen.wait_for(re.compile(r"42-web-\S+.*24 80", re.S), PATIENCE)
    screen.resize(100, 30)
    screen.pause(2)
    screen.send("stty size; sleep 1000\r")
    screen.wait_for("30 100", PATIENCE)
    screen.pause(2)
    screen.press("ctrl+c")  # for the sleep, and not for the console
    screen.pause(2)
    screen.send("exit 3\r")
    screen.wait_for(re.compile("IN SYNC.*has ended", re.S), PATIENCE)

    screen.send("P\r")
    screen.wait_for("y forward")
    screen.press("y")
    address = re.search(r"Forwarding (\S+)", screen.wait_for("Forwarding"))[1]
    with build_opener(ProxyHandler({})).open(f"http://{address}/", timeout=PATIENCE) as reply:
        assert reply.read() == b"served-here\n"
    screen.press("q")
    assert screen.wait_for_exit() == 0


def test_the_cause_pane_explains_a_real_crash_loop(site, terminal):
    script = "echo FATAL no database; exit 7"
    commit = site.commit(running(workload("Deployment", "web", 1), script, ready_when="false"))
    site.sync("--no-wait")
    screen = terminal(site.repo.path, *site.flags)
    screen.wait_for("1 degraded", PATIENCE)
    screen.press("!")
    cause = rf"exit code 7.*restart.*│ FATAL no database.*BackOff.*Last changed by.*{commit[:7]}"
    screen.wait_for(re.compile(cause, re.S), PATIENCE)
