"""OIDC logins beside kubectl's. The provider is a stand-in whose tokens the real server accepts."""

import asyncio
import base64
import json
import ssl

import pytest
import yaml
from aiohttp import web

from core.model.errors import ClusterError
from tests.cluster.logins import kubectl_is, who_is

EXPIRED = "e30.{}.c2ln".format(base64.urlsafe_b64encode(b'{"exp":1000}').decode())


class Provider:
    """Each refresh token is good for one use."""

    def __init__(self, account):
        self.account, self.refreshes, self.discoveries = account, 0, 0
        self.client, self.in_header, self.rotates = ("console", "s3 cret"), True, True

    async def handle(self, request):
        if request.method == "GET":
            self.discoveries += 1
            return web.json_response({"token_endpoint": f"{self.url}/token"})
        form = await request.post()
        client = form.get("client_id"), form.get("client_secret", "")
        if self.in_header:
            pair = base64.b64decode(request.headers.get("Authorization", "")[6:]).decode()
            client = tuple(pair.replace("+", " ").split(":"))
        if client != self.client:
            return web.json_response({"error": "invalid_client"}, status=401)
        if form["refresh_token"] != f"refresh-{self.refreshes}":
            return web.json_response({"error": "invalid_grant"}, status=400)
        reply = {"access_token": "unused", "id_token": self.account.token}
        if self.rotates:
            self.refreshes += 1
            reply["refresh_token"] = f"refresh-{self.refreshes}"
        return web.json_response(reply)


@pytest.fixture(scope="module")
def account(kube):
    return kube.kubeconfig_for("view")


@pytest.fixture
async def provider(sandbox, account):
    provider, tls = Provider(account), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(sandbox.folder / "apiserver.pem")
    runner = web.ServerRunner(web.Server(provider.handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    provider.url = f"https://127.0.0.1:{runner.addresses[0][1]}"
    yield provider
    await runner.cleanup()


@pytest.fixture
def expired(provider, sandbox, kubeconfig):
    def write(**changes):
        settings = {
            "idp-issuer-url": provider.url + "/",
            "idp-certificate-authority": str(sandbox.ca_file),
            "client-id": provider.client[0],
            "client-secret": provider.client[1],
            "id-token": EXPIRED,
            "refresh-token": "refresh-0",
        } | {name.replace("_", "-"): value for name, value in changes.items()}
        config = {name: value for name, value in settings.items() if value}
        return kubeconfig({"auth-provider": {"name": "oidc", "config": config}})

    return write


def settings_of(content):
    return content["users"][0]["user"]["auth-provider"]["config"]


@pytest.mark.parametrize(("dump", "load"), [(json.dumps, json.loads), (yaml.dump, yaml.safe_load)])
async def test_a_rotated_token_is_kept_for_kubectl(provider, expired, tmp_path, dump, load):
    content = json.loads((path := expired()).read_text())
    path.write_text(dump(content))
    path.chmod(0o640)
    (link := tmp_path / "link").symlink_to(path)
    found = await asyncio.gather(*(who_is(link) for _ in range(3)))
    assert {each["username"] for each in found} == {provider.account.user}
    settings_of(content).update({"id-token": provider.account.token, "refresh-token": "refresh-1"})
    assert load(path.read_text()) == content
    assert (path.stat().st_mode & 0o777, sorted(tmp_path.iterdir())) == (0o640, [path, link])

    path.write_text(path.read_text().replace(provider.account.token, EXPIRED))
    assert await asyncio.to_thread(kubectl_is, link) == provider.account.user
    assert provider.refreshes == 2


async def test_tokens_go_to_the_file_that_defines_the_user(expired, kubeconfig, monkeypatch):
    other, path = kubeconfig(name="other"), expired(id_token=None)
    before = other.read_text()
    path.write_text(json.dumps({"users": json.loads(path.read_text())["users"]}))
    monkeypatch.setenv("KUBECONFIG", f"{path}:{other}")
    await who_is(None)
    assert settings_of(json.loads(path.read_text()))["refresh-token"] == "refresh-1"
    assert other.read_text() == before


@pytest.mark.parametrize("secret", ["", "s3 cret"])
@pytest.mark.parametrize("in_header", [False, True])
async def test_each_way_to_name_the_client(provider, expired, secret, in_header):
    provider.client, provider.in_header, provider.rotates = ("console", secret), in_header, False
    assert await asyncio.to_thread(kubectl_is, expired()) == provider.account.user
    assert (await who_is(path := expired()))["username"] == provider.account.user
    assert settings_of(json.loads(path.read_text()))["refresh-token"] == "refresh-0"


async def test_the_providers_certificate_is_verified(provider, expired):
    path = expired(idp_certificate_authority=None)
    with pytest.raises(ClusterError, match=r"OIDC provider .* certificate is not trusted"):
        await who_is(path)
    assert (await asyncio.to_thread(kubectl_is, path), provider.discoveries) == (None, 0)


async def test_a_refusal_is_named_and_changes_nothing(expired):
    before = (path := expired(refresh_token="canary")).read_text()
    with pytest.raises(ClusterError, match=r"\(invalid_grant\); log in again") as raised:
        await who_is(path)
    assert ("canary" in str(raised.value), path.read_text()) == (False, before)


async def test_a_locked_kubeconfig_is_left_alone(provider, expired, caplog, monkeypatch):
    monkeypatch.setattr("core.cluster.token_store._LOCK_SECONDS", 0)
    before = (path := expired()).read_text()
    path.with_suffix(".lock").touch()
    assert (await who_is(path))["username"] == provider.account.user
    assert (path.read_text(), "config.lock exists" in caplog.text) == (before, True)
