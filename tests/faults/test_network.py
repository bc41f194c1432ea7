"""A bad network between the product and the real API server."""

import random
import time
from collections import Counter

import pytest

from core.cluster.transport import CONCURRENCY
from tests.support.fault_proxy import first, is_watch, is_write
from tests.support.manifests import manifest, workload
from tests.support.site import annotated, config_map, hook, secret
from tests.sweeps.sweep import MINUTES

BEFORE = (config_map("changes", a="1"), config_map("leaves"))
AFTER = (
    hook("migrate"),
    config_map("changes", a="2"),
    workload("Deployment", "web", delay="300ms"),
    annotated(config_map("late"), sync_wave=1),
)


@pytest.fixture
def changed(site, audit, monkeypatch):
    """A project with a hook, a creation, a change and a prune to do."""
    site.deploy(*BEFORE)
    site.commit(*AFTER)
    audit.clear()
    monkeypatch.setenv("GITOPS_TUI_REQUEST_TIMEOUT", "3")
    return site


def assert_converged(site, audit):
    assert site.actions("--no-hooks", code=0) == {}
    assert len(site.writes(audit, name="migrate", code=201)) == 1
    assert {each.name for each in site.writes(audit, verb="delete")} == {"leaves"}
    assert [each["result"] for each in site.history()] == ["succeeded"] * 2


@pytest.mark.parametrize("fault", ["reset-before", "reset-after", 500, 503])
def test_every_request_fails_once(changed, proxy, audit, fault):
    tries = Counter()

    def rule(request):
        tries[request.method, request.raw_path] += 1
        return fault if tries[request.method, request.raw_path] % 2 else None

    proxy.rule = rule
    changed.sync(kubeconfig=proxy.kubeconfig)
    assert proxy.faults[fault] > 20
    assert_converged(changed, audit)


@pytest.mark.parametrize(
    ("fault", "count", "when"),
    [
        ("hang", 1, lambda r: is_write(r) and "late" in r.path),
        ("silent", 2, is_watch),
        ("gone", 4, is_watch),
    ],
)
@pytest.mark.slow
def test_hangs_and_broken_watches(changed, proxy, audit, fault, count, when):
    proxy.rule = first(count, fault, when)
    changed.sync(kubeconfig=proxy.kubeconfig)
    assert proxy.faults[fault]
    assert_converged(changed, audit)


def test_too_many_requests_is_obeyed_and_concurrency_bounded(site, proxy):
    site.commit(*(config_map(f"c{n}") for n in range(150)))
    moments = []

    def rule(request):
        if request.path.endswith("/c0") and is_write(request):
            moments.append(time.monotonic())
            return 429 if len(moments) == 1 else None

    proxy.rule = rule
    site.sync(kubeconfig=proxy.kubeconfig)
    assert moments[1] - moments[0] >= 1  # what Retry-After asked for
    assert 1 < proxy.most_at_once <= CONCURRENCY + 2


def test_a_write_that_always_fails_ends_before_any_prune(changed, proxy):
    proxy.rule = lambda request: 500 if is_write(request) and "late" in request.path else None
    assert "late: HTTP 500" in changed.sync(code=1, kubeconfig=proxy.kubeconfig).err
    assert changed.actions("--no-hooks") == {
        "ConfigMap/late": "create",
        "ConfigMap/leaves": "prune",
    }


@pytest.mark.parametrize("status", [404, pytest.param(500, marks=pytest.mark.slow)])
def test_a_failed_read_is_never_taken_for_absent(site, proxy, status):
    site.deploy(config_map("c"), secret("wanted", a="b"), secret("leaves", a="b"))
    site.commit(config_map("c"), secret("wanted", a="b"))
    proxy.rule = lambda request: status if "/secrets" in request.path else None
    unknown = {"Secret/wanted": "unknown", "Secret/leaves": "unknown"}
    assert site.actions(code=2, kubeconfig=proxy.kubeconfig) == unknown
    site.sync(code=1, kubeconfig=proxy.kubeconfig)
    assert site.actions() == {"Secret/leaves": "prune"}


def test_discovery_without_aggregation_and_with_a_dead_group(site, proxy):
    site.deploy(config_map("c"), workload("Deployment", "leaves"))
    site.commit(config_map("c"))
    proxy.rule = lambda request: "plain-accept"
    assert site.actions(kubeconfig=proxy.kubeconfig) == {"Deployment/leaves": "prune"}
    proxy.rule = lambda request: 404 if request.path == "/apis/apps/v1" else "plain-accept"
    assert site.actions(code=2, kubeconfig=proxy.kubeconfig) == {"Deployment/leaves": "unknown"}


@pytest.mark.parametrize("seed", range(20 if MINUTES else 3))
@pytest.mark.slow
def test_200_objects_converge_with_one_request_in_ten_failing(site, proxy, audit, seed):
    def objects(numbers, value):
        accounts = [manifest("v1", "ServiceAccount", f"a{n}") for n in numbers if n % 4 == 0]
        maps = [config_map(f"c{n}", a=value) for n in numbers if n % 4]
        return [
            *accounts,
            *(annotated(each, sync_wave=len(each["metadata"]["name"])) for each in maps),
        ]

    site.deploy(*objects(range(40), "old"))
    site.commit(hook("migrate"), workload("Deployment", "web"), *objects(range(10, 208), "new"))
    chance = random.Random(seed)
    faults = ["reset-before", "reset-after", 500, 502, 503] * 10 + [429]
    proxy.rule = lambda request: chance.choice(faults) if chance.random() < 0.1 else None
    audit.clear()
    site.sync(kubeconfig=proxy.kubeconfig)
    assert proxy.faults.total() - proxy.faults[None] > 20
    assert site.actions("--no-hooks", code=0) == {}
    assert len(site.writes(audit, name="migrate", code=201)) == 1
    deleted = {each.name for each in site.writes(audit, verb="delete")}
    assert deleted == {each["metadata"]["name"] for each in objects(range(10), "")}
    assert len(site.inventory()) == 199
