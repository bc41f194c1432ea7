"""Logs, the editor, a port-forward and a user's own commands, without leaving the console."""

import os
import re
import socket
import stat
import subprocess

from core.folders import config_folder, state_folder
from tests.support.manifests import manifest, workload
from tests.support.site import config_map, secret

COMMANDS = """
[commands.show]
key = "ctrl+o"
run = ["printf", "<%s>", "$KIND", "$NAME", "x$NAME"]
reads_only = true

[commands.note]
key = "d"
run = 'printf %s "$PROJECT $CONTEXT $NAME" > noted'
wait = false
"""


def test_logs_are_filtered_and_saved_and_a_port_is_forwarded(site, terminal, sandbox):
    web = workload("Deployment", "web", 1, log="GET /a canary-61b0f3aa\nGET /health\nPUT /b")
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 8080}]
    site.deploy(web, secret("login", password="canary-61b0f3aa"))
    screen = terminal(site.repo.path, *site.flags)
    screen.wait_for("IN SYNC")
    screen.send("/deploy/\rL")
    screen.wait_for("PUT /b")
    screen.send("&get !health\r")
    screen.wait_for(lambda text: "GET /a" in text and not re.search("PUT|/health", text))
    screen.press("O")
    screen.wait_for("Saved")
    (saved,) = state_folder().glob("deployment-web-*.log")
    assert re.fullmatch(r"\S+ web-\S+ main GET /a \(hidden\)\n", saved.read_text())
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600

    with socket.create_server(("127.0.0.1", 0)) as in_pod:
        in_pod.settimeout(60)
        sandbox.forward(site.namespace, "web-*", 8080, in_pod.getsockname()[1])
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        screen.send("P99999\r")
        screen.wait_for("is no port")
        screen.press("P")
        screen.wait_for(re.compile(r"8080 +main"))
        screen.send(f"{port}:8080\r")
        screen.wait_for("y forward")
        screen.press("y")
        screen.wait_for(f"Forwarding 127.0.0.1:{port}")
        with socket.create_connection(("127.0.0.1", port), 60) as near:
            near.sendall(b"ping")
            with in_pod.accept()[0] as far:
                assert far.recv(4) == b"ping"
                far.sendall(b"pong")
                assert near.recv(4) == b"pong"
        if os.geteuid() == 0:  # only root can start a program as somebody else
            script = f"exec 3<>/dev/tcp/127.0.0.1/{port} && cat <&3"
            subprocess.run(["bash", "-c", script], user=65534, cwd="/", timeout=30, check=True)
            screen.press("P")
            screen.wait_for("was not yours")
            screen.press("escape")
    screen.send("Pstop\r")
    site.kube.wait_for(lambda: screen.text and is_closed(port))


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_the_editor_opens_at_the_line_and_a_name_stays_an_argument(site, terminal, home):
    name = "a b;$(touch run)"
    site.deploy(config_map("c", size="1"))
    site.commit(config_map("c", size="2"), manifest("rbac.authorization.k8s.io/v1", "Role", name))
    (editor := home / "editor").write_text('#!/bin/sh\nsed -i "${1#+}s/2/3/" "$2"\n')
    editor.chmod(0o700)
    config_folder().mkdir(parents=True)
    (config_folder() / "keys.toml").write_text(COMMANDS)
    screen = terminal(site.repo.path, *site.flags, env={"EDITOR": editor, "VISUAL": None})
    screen.wait_for('+ "2"')
    screen.press("e")
    screen.wait_for('+ "3"')

    screen.send("/role\r\x0f")
    screen.wait_for("Press Enter")
    assert f"<Role><{name}><x$NAME>".encode() in screen.output
    screen.press("enter")
    screen.wait_for(lambda text: "OUT OF SYNC" in text and "Press Enter" not in text)
    screen.send("dy")  # typed before the question was there
    screen.wait_for("Run note?")
    assert not (home / "noted").exists()
    screen.press("y")
    site.kube.wait_for(lambda: screen.text and (home / "noted").exists())
    screen.wait_for(lambda text: "OUT OF SYNC" in text and "Run note?" not in text)
    assert (home / "noted").read_text() == f"repo sandbox {name}" and not (home / "run").exists()
    screen.press("q")
    assert screen.wait_for_exit() == 0
