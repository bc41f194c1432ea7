"""The read-only gate, paging and the live cache."""

import asyncio

import pytest

from core.cluster.connection import connect
from core.cluster.errors import ApiError, ReadOnlyError, parse_warnings
from core.cluster.kubeconfig import Target, load_target
from core.cluster.live import LiveSet
from core.cluster.proxy import _proxy_from_environment
from core.model.resources import CONFIG_MAPS, PODS, Resource
from tests.support.manifests import workload
from tests.support.site import config_map, placed
from tests.support.tools import needs_kubernetes

LABEL = ("team", "ours")
DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments")


@pytest.fixture
async def client(sandbox):
    opened = connect(load_target(str(sandbox.kubeconfig), None))
    yield opened
    await opened.transport.close()


def labelled(name, **data):
    return config_map(name, **data) | {"metadata": {"name": name, "labels": dict([LABEL])}}


async def test_read_only_lets_out_only_what_changes_nothing(client, kube, namespace, audit):
    client.transport.read_only = True
    live, body = (
        kube.apply(config_map("c"), namespace=namespace),
        placed(config_map("c", a="2"), namespace),
    )
    attempts = [
        client.apply(CONFIG_MAPS, body, force=True),
        client.patch(CONFIG_MAPS, body, {"data": {}}),
        client.create(CONFIG_MAPS, body),
        client.update(CONFIG_MAPS, body),
        client.delete(CONFIG_MAPS, live, "background"),
        client.transport.request(
            "DELETE", CONFIG_MAPS.path(namespace, "c"), query={"dryRun": "All"}
        ),
        client.transport.websocket(f"{PODS.path(namespace, 'p')}/exec", [], "v4").__aenter__(),
    ]
    for attempt in attempts:
        with pytest.raises(ReadOnlyError):
            await attempt
    assert audit.requests() == []
    assert (await client.apply(CONFIG_MAPS, body, force=True, dry_run=True))["data"]["a"] == "2"
    assert kube.get("v1", "ConfigMap", "c", namespace) == live


@pytest.mark.parametrize("name", ["..", "../secrets/x", "a?watch=1", "a%2Fb"])
def test_a_name_stays_one_path_segment(name):
    segment = CONFIG_MAPS.path("n", name).removeprefix("/api/v1/namespaces/n/configmaps/")
    assert segment != ".."
    assert not set(segment) & set("/?")


async def test_warnings_come_with_a_yes_and_with_a_no(client, kube, namespace):
    labels = {"pod-security.kubernetes.io/warn": "restricted"}
    kube.patch("v1", "Namespace", namespace, None, {"metadata": {"labels": labels}})
    body, found = placed(workload("Deployment", "web"), namespace), []
    for _ in range(2):
        await client.create(DEPLOYMENTS, body, dry_run=True, warnings=found)
    (warning,) = found
    assert warning.startswith('would violate PodSecurity "restricted:latest"')
    assert kube.get("apps/v1", "Deployment", "web", namespace) is None
    needs_kubernetes(33, "the warning on Endpoints")
    found, endpoints = [], Resource("", "v1", "Endpoints", "endpoints")
    with pytest.raises(ApiError):
        await client.create(
            endpoints, placed({"metadata": {"name": "?"}}, namespace), warnings=found
        )
    assert "deprecated" in found[0]


def test_joined_and_foreign_warnings():
    headers = [r'299 - "a \"b\", \\", 299 - "c"', '110 cache "stale"', "noise"]
    assert parse_warnings(headers) == ['a "b", \\', "c"]


async def test_lists_are_paged(client, kube, namespace, monkeypatch):
    monkeypatch.setattr("core.cluster.client._PAGE", 2)
    for number in range(5):
        kube.apply(labelled(f"c{number}"), namespace=namespace)
    pages = [page async for page in client.pages(CONFIG_MAPS, namespace, labels="team=ours")]
    assert [len(page["items"]) for page in pages] == [2, 2, 1]


async def test_the_cache_follows_objects_with_and_without_the_label(client, kube, namespace):
    key, live = CONFIG_MAPS.key(namespace, "c"), LiveSet(client, LABEL)
    kube.apply(config_map("unrelated"), namespace=namespace)
    await live.read({key: CONFIG_MAPS})
    assert live.objects == {key: None}
    for step in (
        config_map("c", a="1"),
        labelled("c", a="2"),
        config_map("c", a="3"),
        config_map("c", a="4"),
        None,
    ):
        if step:
            kube.apply(step, namespace=namespace)
        else:
            kube.delete("v1", "ConfigMap", "c", namespace)
        await asyncio.wait_for(live.next_change(key), 30)
        assert (live.objects[key] or {}).get("data") == (step or {}).get("data")
    assert list(live.objects) == [key]
    await live.close()


@pytest.mark.parametrize(
    ("host", "exempt", "proxied"),
    [
        ("api.example", "", True),
        ("api.example", "example", False),
        ("api.example", "pi.example", True),
        ("api.example", "a, .example:6443", False),
        ("192.0.2.7", "192.0.2.0/24", False),
        ("192.0.2.7", "*", False),
        ("127.0.0.1", "", False),
    ],
)
def test_no_proxy_is_read_as_kubectl_reads_it(monkeypatch, host, exempt, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:1")
    monkeypatch.setenv("NO_PROXY", exempt)
    monkeypatch.delenv("no_proxy")
    assert (
        bool(_proxy_from_environment(Target("c", f"https://{host}:6443", None, {}, {}))) == proxied
    )
