"""The console through a real OpenSSH server, which the test starts on loopback."""

import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.cli import COMMAND, environment
from tests.support.kube import wait_for
from tests.support.manifests import workload
from tests.support.site import annotated, config_map
from tests.support.terminal import Terminal

PASSED_ON = ("PATH", "HOME", "KUBECONFIG", "GIT_CONFIG_NOSYSTEM", "PYTHONDONTWRITEBYTECODE")


@pytest.fixture
def ssh(tmp_path):
    """The client's command line, up to the remote command."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not (sshd and shutil.which("ssh")):
        pytest.skip("OpenSSH's sshd and ssh are not installed")
    for name in ("host", "user"):
        made = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name]
        subprocess.run(made, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (config := tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nAuthenticationMethods publickey\n"
        "PermitUserRC no\n"
    )
    checked = subprocess.run([sshd, "-t", "-f", config], capture_output=True, text=True)
    if checked.returncode:
        pytest.skip(f"sshd cannot run here: {checked.stderr.strip()}")
    log = tmp_path / "sshd.log"
    with subprocess.Popen([sshd, "-D", "-f", config, "-E", log]) as server:
        try:
            wait_for(lambda: log.exists() and "listening" in log.read_text(), what="sshd")
            yield [
                *("ssh", "-tt", "-F", "none", "-p", port, "-i", tmp_path / "user"),
                *("-o", f"UserKnownHostsFile={tmp_path}/known", "-o", "IdentitiesOnly=yes"),
                *("-o", "BatchMode=yes", f"{getpass.getuser()}@127.0.0.1"),
            ]
        finally:
            server.terminate()


def test_a_sync_outlives_its_connection(site, ssh):
    gate = workload("Deployment", "web", 1, outcome="unready")
    site.commit(gate, annotated(config_map("late"), sync_wave=1))
    env = environment({"TERM": "xterm-256color"}, site.kubeconfig)
    settings = [f"{k}={v}" for k, v in env.items() if k in PASSED_ON or k.startswith("XDG_")]
    console = ["env", "LANG=C.UTF-8", *settings, *COMMAND, str(site.repo.path), *site.flags]
    command = [*ssh, f"exec {shlex.join(console)}"]

    with Terminal(command, env=env) as first:
        first.wait_for("OUT OF SYNC")
        first.press("s")
        first.wait_for("y sync")
        first.pause(0.2)
        first.press("y")
        first.wait_for("0 of 1 ready")
        first.resize(160, 48)
        first.wait_for(lambda _: "q quit" in first.lines[47] and len(first.lines[0]) > 150)
        first.child.kill(signal.SIGKILL)  # the server is told nothing
        first.wait_for_exit()

    with Terminal(command, env=env) as second:
        second.wait_for("SYNCING")
        second.press("2")
        second.wait_for("WAVE 0")
        assert site.get("ConfigMap", "late") is None
        cure = {"metadata": {"annotations": {"sandbox.gitops-tui/outcome": None}}}
        site.edit("Pod", site.list("Pod")[0]["metadata"]["name"], cure)
        for shown in ("SYNC SUCCEEDED", "+ ConfigMap late created", "IN SYNC"):
            second.wait_for(shown)
        second.press("q")
        assert second.wait_for_exit() == 0
    assert [entry["result"] for entry in site.history()] == ["succeeded"]
