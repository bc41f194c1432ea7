"""What a release stored must open, whole, in every later one."""

import json
from pathlib import Path

import pytest
import yaml

from core.approval.rules import read_rules
from core.approval.signing import signer_of
from core.approval.store import read_approvals, read_freeze
from core.projects.identity import identity_of
from core.source.values import Revision, Snapshot
from tests.support.manifests import manifest, pod
from tests.support.site import Site, annotated, config_map, hook

RECORDS = Path(__file__).with_name("v1") / "records.yaml"
ROLE = manifest("rbac.authorization.k8s.io/v1", "Role", "read_only:all")


def test_inventory_history_progress_and_lock(repo, kube):
    site = Site(repo, "format-v1", kube)
    site.flags += ["--name", "shop"]
    kube.apply(manifest("v1", "Namespace", site.namespace))
    for record in yaml.safe_load_all(RECORDS.read_text()):
        kube.apply(record)
    for body in (config_map("settings"), ROLE):
        owned = annotated(body, {"config.k8s.io/owning-inventory": "shop"})
        kube.apply(owned, "gitops-tui", site.namespace)

    site.commit(config_map("other"))
    pruned = {name for name, action in site.actions().items() if action == "prune"}
    assert pruned == {"ConfigMap/settings", "Role/read_only:all"}
    assert "887fb4e, the last one synced" in site.run("plan").out
    (entry,) = site.history()
    assert (entry["who"], entry["result"], entry["counts"]) == (
        "deploy@bastion",
        "succeeded",
        {"created": 2},
    )

    site.commit(
        config_map("settings"), ROLE, hook("migrate"), pod("gate", probed=False, ignore="true")
    )
    said = site.sync("--allow-dangerous", "--no-wait").err
    assert "by deploy@bastion, was interrupted: it stopped at Wave 0; resuming it" in said
    assert site.list("Job") == []
    assert [each["result"] for each in site.history()] == ["succeeded", "interrupted", "succeeded"]


def test_derived_identities():
    snapshot = Snapshot(Path("/any"), "apps/shop", Revision(), "git.example.com/team/repo")
    assert identity_of(None, "label", snapshot, "prod").id == "shop-1f7d7b4d2690"
    assert identity_of("My Shop", "label", snapshot, "prod").id == "my-shop-8daca19aaf04"


@pytest.mark.parametrize("part", ["", ".history", ".run", ".lock"])
def test_a_newer_format_is_refused_and_left_alone(site, part):
    site.flags += ["--name", "shop"]
    site.deploy(config_map("c", a="1"))
    kind = "Lease" if part == ".lock" else "ConfigMap"
    newer = {"metadata": {"annotations": {"gitops-tui/format": "2"}}}
    stored = site.edit(kind, f"gitops-tui-shop{part}", newer)
    site.commit(config_map("c", a="2"))
    result = site.run("sync", "--yes")
    assert (result.code > 0, "from a newer gitops-tui" in result.err) == (True, True)
    assert site.get(kind, f"gitops-tui-shop{part}") == stored
    assert site.get("ConfigMap", "c")["data"] == {"a": "1"}


def test_new_records_keep_the_fields_that_the_first_release_insists_on(site):
    site.flags += ["--name", "shop"]
    site.deploy(config_map("c"), hook("migrate"))
    samples = {each["metadata"]["name"]: each for each in yaml.safe_load_all(RECORDS.read_text())}
    for part in ("history", "run"):
        name = f"gitops-tui-shop.{part}"
        old, new = (
            json.loads(x["data"][part]) for x in (samples[name], site.get("ConfigMap", name))
        )
        assert set(new if part == "run" else new[0]) == set(old if part == "run" else old[0])
        site.edit("ConfigMap", name, {"data": {"details": "{not json"}})
    site.deploy(config_map("c", key="2"))
    assert [each["result"] for each in site.history()] == ["succeeded"] * 2


def test_a_saved_plan(cli):
    shown = cli("show", RECORDS.with_name("saved.plan"), kubeconfig=False)
    assert shown.returncode == 1
    for text in ("data.a", "takes with it: Secret ns/s", "pass --allow-dangerous", "Digest: "):
        assert text in shown.stdout


def test_rules_signatures_and_a_freeze():
    stored = {"data": yaml.safe_load(RECORDS.with_name("review.yaml").read_text())}
    rules, approvals = read_rules(stored["data"]["rules"], None), read_approvals(stored)
    assert (rules.approvals, rules.freezes[0].timezone) == (2, "Europe/Berlin")
    assert signer_of(approvals.signatures[0], rules.approvers).name == "ann"
    assert approvals.request.options.exclude == ("Pod/*",)
    assert read_freeze(stored).reason == "audit"
