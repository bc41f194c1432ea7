"""Sandboxes of their own: how they start, survive, and end."""

import http.server
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from core.model.errors import GitopsError
from core.sandbox import Sandbox
from core.sandbox.certificates import Authority
from core.sandbox.processes import Processes
from tests.support.kube import ApiError, Kube, wait_for
from tests.support.manifests import manifest, pod

OWNER = """
import json, signal, sys
from core.sandbox import Sandbox
for ending in (signal.SIGINT, signal.SIGHUP):
    signal.signal(ending, lambda *_: None)
sandbox = Sandbox().start()
for line in sys.stdin:
    sandbox.request("GET", "/readyz")
    print(json.dumps([str(sandbox.folder), sandbox.pids]), flush=True)
"""


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def test_it_outlasts_signals_to_the_group_but_not_its_owner(tools_on_path, home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", OWNER], start_new_session=True, **pipes) as owner:

        def ask():
            print(file=owner.stdin, flush=True)
            return json.loads(owner.stdout.readline())

        folder, pids = ask()
        assert len(pids) == 5
        os.killpg(owner.pid, signal.SIGINT)
        os.killpg(owner.pid, signal.SIGHUP)
        assert ask() == [folder, pids]
        assert all(map(is_alive, pids.values()))
        os.killpg(owner.pid, signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, pids.values())))
    assert not Path(folder).exists()
    assert list(home.iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs the parent-death signal")
def test_a_killed_supervisor_is_swept_up_after():
    killed, living = Processes(), Processes()
    killed.run("child", [sys.executable, "-c", "import time; time.sleep(600)"], {})
    pids = killed.running()
    os.kill(pids["supervisor"], signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, pids.values())))
    Processes().close()
    assert (killed.folder.exists(), living.folder.exists()) == (False, True)
    killed.close()
    living.close()


def test_a_program_that_fails_is_quoted(tools_on_path, tmp_path, monkeypatch):
    (tmp_path / "etcd").write_text('#!/bin/sh\npwd > "$0.folder"; echo no room; exit 1\n')
    (tmp_path / "etcd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(GitopsError, match="etcd stopped: no room"):
        Sandbox().start()
    assert not Path((tmp_path / "etcd.folder").read_text().strip()).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_api_server_is_the_one_open_port(sandbox):
    assert sandbox.folder.stat().st_mode & 0o777 == 0o700
    inodes = {
        os.path.realpath(link).rpartition("[")[2].rstrip("]")
        for pid in sandbox.pids.values()
        for link in Path(f"/proc/{pid}/fd").iterdir()
    }
    tables = "".join(table.read_text() for table in Path("/proc/net").glob("tcp*"))
    rows = map(str.split, tables.splitlines())
    listening = [row[1] for row in rows if row[3] == "0A" and row[9] in inodes]
    loopback = int.from_bytes(socket.inet_aton("127.0.0.1"), sys.byteorder)
    assert listening == [f"{loopback:08X}:{int(sandbox.url.rpartition(':')[2]):04X}"]


class Denier(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        uid = review.pop("request")["uid"]
        review["response"] = {"uid": uid, "allowed": False, "status": {"message": "not today"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


def test_restart_and_live_webhooks(tools_on_path, tmp_path):
    with (
        Sandbox(webhooks=True) as sandbox,
        http.server.HTTPServer(("127.0.0.1", 0), Denier) as hook,
    ):
        kube, url, folder, pids = Kube(sandbox), sandbox.url, sandbox.folder, sandbox.pids
        (tmp_path / "pem").write_bytes(Authority.load(folder).server_pem("127.0.0.1"))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "pem")
        hook.socket = tls.wrap_socket(hook.socket, server_side=True)
        threading.Thread(target=hook.handle_request, daemon=True).start()
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"]}
        webhook = {
            "name": "deny.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{hook.server_port}/"},
            "rules": [rule | {"operations": ["CREATE"]}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
        kube.apply(manifest(*kind, "deny", webhooks=[webhook]))

        sandbox.stop_api_server()
        with pytest.raises(GitopsError, match="cannot reach"):
            sandbox.request("GET", "/version")
        sandbox.restart_api_server()
        assert sandbox.url == url
        with pytest.raises(ApiError, match="not today"):
            kube.apply(manifest("v1", "Secret", "s"))
        kube.apply(pod("after"))
        wait_for(lambda: kube.get("v1", "Pod", "after")["status"]["phase"] == "Running")
    assert not folder.exists()
    assert not any(map(is_alive, pids.values()))
