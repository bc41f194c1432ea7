"""Kubeconfigs and credentials, against the real API server."""

import asyncio
import base64
import contextlib
import json
import os
import signal
import socket
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from core.cluster.credentials import Credentials
from core.cluster.kubeconfig import load_target
from core.model.errors import ClusterError
from core.sandbox.certificates import Authority, key_pem, new_key
from tests.cluster.logins import kubectl_is, plugin, token_plugin, who_is
from tests.support.manifests import pod
from tests.support.site import annotated, config_map
from tests.support.tools import needs_kubernetes


def client_certificate(sandbox, name):
    key, now = new_key(), datetime.now(UTC)
    issuer = x509.load_pem_x509_certificate(sandbox.ca_file.read_bytes()).subject
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    valid = (now - timedelta(days=1), now + timedelta(days=1))
    draft = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, *valid)
    signed = draft.sign(Authority.load(sandbox.folder).key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM), key_pem(key)


async def test_certificates_inline_and_by_relative_path(kubeconfig, sandbox, tmp_path):
    pair = dict(
        zip(
            ("client-certificate", "client-key"), client_certificate(sandbox, "holder"), strict=True
        )
    )
    inline = {f"{name}-data": base64.b64encode(pem).decode() for name, pem in pair.items()}
    for name, pem in pair.items():
        (tmp_path / name).write_bytes(pem)
    for user in (inline, {name: name for name in pair}):
        assert (await who_is(kubeconfig(user)))["username"] == "holder"


async def test_token_file_plugin_and_auth_provider(kubeconfig, sandbox, kube, tmp_path):
    (tmp_path / "token").write_text(sandbox.token)
    for user in ({"tokenFile": "token"}, token_plugin(tmp_path / "token")):
        assert (await who_is(kubeconfig(user)))["username"] == sandbox.user
    account = kube.kubeconfig_for("view")
    provider = {"auth-provider": {"name": "oidc", "config": {"id-token": account.token}}}
    assert (await who_is(kubeconfig(provider)))["username"] == account.user


def users(token):
    version = "client.authentication.k8s.io/v1beta1"
    reply = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
    echo = {"apiVersion": version, "command": "echo", "args": [json.dumps(reply)]}
    oidc = {"idp-issuer-url": "https://[", "client-id": "a", "refresh-token": "b"}
    return {
        "a token, and a missing file": {"token": token, "tokenFile": "missing"},
        "a token, and an empty file": {"token": token, "tokenFile": "empty"},
        "a file wins over a token": {"token": "stale", "tokenFile": "token"},
        "a token wins over a plugin": {"token": token, "exec": echo | {"command": "false"}},
        "a variable with no value": {"exec": echo | {"env": [{"name": "EMPTY"}]}},
        "nulls": {"exec": echo | {"env": None}, "as-groups": None, "token": None},
        "bad: a missing file": {"tokenFile": "missing"},
        "bad: a password wins over a plugin": {"username": "a", "password": "b", "exec": echo},
        "bad: no command": {"exec": {"apiVersion": version}},
        "bad: args are no list": {"exec": echo | {"args": "text"}},
        "bad: a variable with no name": {"exec": echo | {"env": [{"value": "a"}]}},
        "bad: a certificate with no key": {"client-certificate": "token"},
        "bad: no tokens": {"auth-provider": {"name": "oidc"}},
        "bad: no issuer": {"auth-provider": {"name": "oidc", "config": oidc}},
        "bad: an unknown provider": {"auth-provider": {"name": "other"}},
    }


@pytest.mark.parametrize("case", users(""))
async def test_a_user_is_read_as_kubectl_reads_it(kubeconfig, sandbox, tmp_path, case):
    (tmp_path / "token").write_text(sandbox.token + "\n")
    (tmp_path / "empty").touch()
    path = kubeconfig(users(sandbox.token)[case])
    try:
        ours = (await who_is(path))["username"]
    except ClusterError:
        ours = None
    assert ours == kubectl_is(path) == (None if case.startswith("bad") else sandbox.user)


async def test_what_is_not_used_is_not_checked(kubeconfig, sandbox):
    content = json.loads((path := kubeconfig()).read_text())
    content["users"] += [{"name": "other", "user": {"exec": {"args": []}}}, {"user": {}}]
    path.write_text(f"# a note\n{json.dumps(content)}\n---\n")
    assert (await who_is(path))["username"] == kubectl_is(path) == sandbox.user


async def test_a_token_outlives_its_file(kubeconfig, sandbox, tmp_path):
    (tmp_path / "token").write_text(sandbox.token)
    credentials = Credentials(load_target(str(kubeconfig({"tokenFile": "token"})), None))
    credentials.reject(before := await credentials.current())
    (tmp_path / "token").unlink()
    assert (await credentials.current()).headers == before.headers


async def test_a_browser_that_a_plugin_opened_is_not_awaited(kubeconfig, sandbox, tmp_path):
    needs_kubernetes(28, "SelfSubjectReview")
    reply, pid = json.dumps({"status": {"token": sandbox.token}}), tmp_path / "pid"
    script = f"sleep 200 >/dev/null & echo $! >{pid}; echo '{reply}'"
    path = kubeconfig({"exec": {"command": "sh", "args": ["-c", script]}})
    try:
        assert (await who_is(path))["username"] == sandbox.user
    finally:
        os.kill(int(pid.read_text()), signal.SIGKILL)


def device_login(sandbox, entered):
    """Prints a code, and waits until the file exists."""
    reply = json.dumps({"status": {"token": sandbox.token}})
    script = f"echo 'enter AB-12' >&2; until [ -e {entered} ]; do sleep 0.05; done; echo '{reply}'"
    return {"exec": {"command": "sh", "args": ["-c", script]}}


def test_a_device_code_is_shown_without_a_terminal(site, kubeconfig, sandbox, tmp_path):
    site.commit(config_map("c"))
    path = kubeconfig(device_login(sandbox, tmp_path / "entered"))
    with site.spawn("sync", "--yes", kubeconfig=path) as process:
        process.says("enter AB-12")
        (tmp_path / "entered").touch()
        assert process.wait(60) == 0


async def test_a_device_code_gets_the_consoles_terminal(
    kubeconfig, sandbox, tmp_path, capfd, monkeypatch
):
    monkeypatch.setattr("core.cluster.exec_plugin._QUIET_SECONDS_BEFORE_LENDING", 3600)

    @contextlib.contextmanager
    def lend():
        assert capfd.readouterr().err == ""
        (tmp_path / "entered").touch()
        yield

    target = load_target(str(kubeconfig(device_login(sandbox, tmp_path / "entered"))), None)
    await asyncio.wait_for(Credentials(target, lend).current(), 60)
    assert capfd.readouterr().err == "enter AB-12\n"


async def test_impersonation(kubeconfig, sandbox):
    user = {
        "token": sandbox.token,
        "as": "other",
        "as-groups": ["a", "b"],
        "as-user-extra": {"x/y": ["z"]},
    }
    found = await who_is(kubeconfig(user))
    assert (found["username"], found["groups"][:2], found["extra"]) == (
        "other",
        ["a", "b"],
        {"x/y": ["z"]},
    )


async def test_merged_files_and_the_first_wins(kubeconfig, sandbox, tmp_path, monkeypatch):
    (tmp_path / "users").write_text(
        json.dumps({"users": [{"name": sandbox.user, "user": {"token": sandbox.owner_token}}]})
    )
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/missing:{tmp_path}/users:{kubeconfig()}")
    assert (await who_is(None))["username"] == "sandbox-owner"


async def test_tls_settings(kubeconfig, sandbox):
    no_authority = {"certificate-authority-data": None}
    for cluster in (no_authority, {"tls-server-name": "other.invalid"}):
        with pytest.raises(ClusterError, match="not trusted"):
            await who_is(kubeconfig(cluster=cluster))
    insecure = no_authority | {"insecure-skip-tls-verify": True}
    assert (await who_is(kubeconfig(cluster=insecure)))["username"] == sandbox.user


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_proxies(kubeconfig, sandbox, scheme):
    port, tunnels = int(sandbox.url.rpartition(":")[2]), []

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        if scheme == "socks5":
            await reader.read(100)
            writer.write(b"\x05\x00")
        tunnels.append(await reader.read(1000))
        writer.write(
            b"HTTP/1.1 200 OK\r\n\r\n" if scheme == "http" else b"\x05\x00\x00\x01" + bytes(6)
        )
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(
            copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True
        )

    server = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    address = f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    assert (await who_is(kubeconfig(cluster={"proxy-url": address})))["username"] == sandbox.user
    assert len(tunnels) == 1
    server.close()


def test_a_token_that_expires_during_a_sync_is_renewed(site, proxy, sandbox, tmp_path):
    token = tmp_path / "token"
    token.write_text(sandbox.token)
    content = json.loads(proxy.kubeconfig.read_text())
    content["users"][0]["user"] = token_plugin(token)
    proxy.kubeconfig.write_text(json.dumps(content))
    site.commit(pod("gate", ignore="true"), annotated(config_map("late"), sync_wave=1))
    with site.spawn("sync", "--yes", kubeconfig=proxy.kubeconfig) as process:
        process.says("gate: waiting")
        token.write_text(sandbox.owner_token)
        proxy.rule = lambda request: (
            401 if sandbox.token in request.headers["Authorization"] else None
        )
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(60) == 0
    assert proxy.faults[401]
    assert site.get("ConfigMap", "late")


COMMANDS = [
    ("plan",),
    ("status",),
    ("history",),
    ("sync", "--yes"),
    ("prune", "--yes"),
    ("restart", "deploy/x", "--yes"),
]


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("no file", "cannot read the kubeconfig"),
        ("bad file", "config:2: the kubeconfig is not valid YAML"),
        ("context", 'context "typo" is not in the kubeconfig (known: sandbox)'),
        ("expired", "login has expired"),
        ("plugin", "failed with exit code 1: please log in"),
        ("down", "connection refused"),
    ],
)
def test_each_command_says_why_it_has_no_cluster(site, kubeconfig, tmp_path, trouble, said):
    site.commit(config_map("c"))
    users = {
        "expired": {"token": "canary-token"},
        "plugin": plugin("import sys; sys.exit('please log in')"),
    }
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}
        path = kubeconfig(users.get(trouble), server if trouble == "down" else None)
        if trouble == "no file":
            path.unlink()
        if trouble == "bad file":
            path.write_text("users:\n\ttoken: canary-token")
        flags = ["--context", "typo"] if trouble == "context" else []
        for command in COMMANDS:
            result = site.run(*command, *flags, kubeconfig=path).expect(2)
            assert said in result.err
            assert len(result.text.splitlines()) == 1
            assert "canary-token" not in result.text
