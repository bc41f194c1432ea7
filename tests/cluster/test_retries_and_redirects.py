"""Replies that ask the client to come back, to list again, or to go elsewhere."""

import time

import pytest
from aiohttp import web

from core.cluster.connection import connect
from core.cluster.errors import ApiError
from core.cluster.kubeconfig import load_target
from core.model.resources import CONFIG_MAPS
from tests.cluster.logins import kubectl_is, who_is
from tests.support.site import config_map, placed


@pytest.fixture
async def client(proxy):
    opened = connect(load_target(str(proxy.kubeconfig), None))
    yield opened
    await opened.transport.close()


def redirect(status, location):
    return web.Response(status=status, headers={"Location": location})


async def test_retry_after_is_obeyed_at_first_contact(proxy, sandbox):
    moments = []

    def rule(request):
        moments.append(time.monotonic())
        if len(moments) <= 3:
            return web.Response(status=503, headers={"Retry-After": "1"})

    proxy.rule = rule
    assert (await who_is(proxy.kubeconfig))["username"] == sandbox.user
    assert moments[3] - moments[0] >= 3


async def test_an_expired_continue_token(client, proxy, kube, namespace, monkeypatch):
    monkeypatch.setattr("core.cluster.client._PAGE", 2)
    for name in "bcdef":
        kube.apply(config_map(name), namespace=namespace)
    proxy.rule = lambda request: 410 if "continue" in request.query else None
    pages = client.pages(CONFIG_MAPS, namespace, fields="metadata.name!=kube-root-ca.crt")
    before = await anext(pages)
    kube.apply(config_map("a"), namespace=namespace)
    (after,) = [page async for page in pages]
    assert [item["metadata"]["name"] for item in before["items"] + after["items"]] == [*"bcadef"]
    assert after["metadata"]["resourceVersion"] == before["metadata"]["resourceVersion"]


def test_a_sync_follows_redirects_to_another_of_the_clusters_servers(site, proxy, sandbox):
    elsewhere = sandbox.url.replace("127.0.0.1", "localhost")
    proxy.rule = lambda request: redirect(307, elsewhere + request.raw_path)
    assert kubectl_is(proxy.kubeconfig) == sandbox.user
    site.commit(config_map("c"))
    site.sync(kubeconfig=proxy.kubeconfig)
    assert site.get("ConfigMap", "c")


@pytest.mark.parametrize(
    ("status", "location", "said"),
    [
        (307, "{server}{path}?fieldManager=x", "not the same request"),
        (307, "/login?token=canary", "may be a login page"),
        (302, "{server}{whole}", "turn a PATCH into a GET"),
        (307, "http://{address}{whole}", "does not vouch"),
        (308, "{whole}", "without end"),
        (307, "https://[", "no valid address"),
    ],
)
async def test_redirects_that_are_not_followed(
    client, proxy, sandbox, namespace, audit, status, location, said
):
    parts = {"server": sandbox.url, "address": sandbox.url.removeprefix("https://")}
    proxy.rule = lambda r: redirect(status, location.format(path=r.path, whole=r.raw_path, **parts))
    with pytest.raises(ApiError, match=said) as raised:
        await client.apply(
            CONFIG_MAPS, placed(config_map("c"), namespace), force=True, dry_run=True
        )
    assert "canary" not in str(raised.value)
    assert audit.requests(name="c") == []


async def test_an_unverified_host_gets_no_credentials(kubeconfig, proxy, sandbox):
    elsewhere = sandbox.url.replace("127.0.0.1", "localhost")
    proxy.rule = lambda request: redirect(307, elsewhere + request.raw_path)
    server = load_target(str(proxy.kubeconfig), None).server
    with pytest.raises(ApiError, match="does not vouch"):
        await who_is(kubeconfig(cluster={"server": server, "insecure-skip-tls-verify": True}))
