"""The process is killed just after one of its writes took effect, wherever that may be."""

import random

import pytest

from tests.support.fault_proxy import is_write
from tests.support.manifests import workload
from tests.support.site import annotated, config_map, hook

BEFORE = [
    config_map("stays", a="1"),
    *(annotated(config_map(f"old{n}"), sync_wave=n) for n in range(2)),
]
AFTER = [
    hook("pre", policy="HookSucceeded"),
    config_map("stays", a="2"),
    workload("Deployment", "web"),
    annotated(config_map("new"), sync_wave=1),
    hook("post", "PostSync"),
]
# An unbroken sync of AFTER makes at least this many writes.
WRITES = 20
_CHANCE = random.Random(2026)


@pytest.mark.parametrize(
    ("point", "git_moves_on"),
    [
        pytest.param(point, _CHANCE.random() < 0.4, marks=[pytest.mark.slow] * (point % 4 != 3))
        for point in range(1, WRITES + 1)
    ],
)
def test_the_next_sync_converges(site, proxy, audit, kube, point, git_moves_on):
    site.deploy(*BEFORE)
    kube.apply(config_map("bystander"), namespace=site.namespace)
    site.commit(*AFTER)
    audit.clear()
    writes = []

    def kill_at_the_point(request):
        if is_write(request):
            writes.append(request.path)
            if len(writes) == point:
                process.kill()

    proxy.after = kill_at_the_point
    with site.spawn("sync", "--yes", kubeconfig=proxy.kubeconfig) as process:
        assert process.wait(90) == -9
    finished = any(
        '"finished":true' in m["data"].get("run", "") and "pre" in m["data"]["run"]
        for m in site.list("ConfigMap")
    )
    if git_moves_on:
        site.commit(config_map("stays", a="3"))
    site.sync()

    assert site.actions("--no-hooks", code=0) == {}
    wanted = {"stays"} if git_moves_on else {"stays", "web", "new"}
    names = {
        each["metadata"]["name"] for kind in ("ConfigMap", "Deployment") for each in site.list(kind)
    }
    others = {name for name in names if not name.startswith(("gitops-tui-", "kube-root"))}
    assert others == wanted | {"bystander"}
    assert {key.split("_")[1] for key in site.inventory()} == wanted
    assert not {each.name for each in site.writes(audit, verb="delete")} & wanted
    if not git_moves_on and not finished:
        created = [each.name for each in site.writes(audit, resource="jobs", code=201)]
        assert created == ["pre", "post"]
