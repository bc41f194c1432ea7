"""`plan --out`, `show` and `sync --plan`, on a real API server."""

import base64
import hashlib
import json

import msgspec
import pytest

from tests.support.approvers import make_key, set_rules
from tests.support.manifests import workload
from tests.support.site import config_map, secret

CANARY = "canary-77ab-saved"


@pytest.fixture
def file(site, tmp_path):
    site.deploy(config_map("c", a="1"), config_map("leaves"))
    site.commit(config_map("c", a="2"))
    site.run("plan", "--no-prune", "--out", tmp_path / "plan").expect(1)
    return tmp_path / "plan"


def value(site):
    return site.get("ConfigMap", "c")["data"]["a"]


def test_it_runs_from_another_clone_with_its_own_commit_and_flags(site, file, tmp_path, cli):
    shown = cli("show", file, "-o", "json", kubeconfig=False)
    assert shown.returncode == 1
    assert json.loads(shown.stdout)["projects"] == [site.plan("--no-prune")]
    site.commit(config_map("c", a="later"))
    site.repo.git("clone", "-q", site.repo.path, tmp_path / "other")
    site.repo.git("-C", tmp_path / "other", "remote", "remove", "origin")
    site.repo.path.rename(tmp_path / "gone")
    done = cli("sync", "--plan", file, cwd=tmp_path / "other")
    assert done.returncode == 0, done.stderr
    assert (value(site), bool(site.get("ConfigMap", "leaves"))) == ("2", True)


def test_a_stale_plan_is_refused_with_what_differs(site, file):
    site.edit("ConfigMap", "c", {"data": {"a": "edited"}})
    said = site.run("sync", "--plan", file).expect(1).err
    assert "the changes to the cluster differ" in said
    assert f"ConfigMap {site.namespace}/c: it differs in data.a" in said
    assert "no others" in site.run("sync", "--plan", file, "--no-hooks").expect(2).err
    assert value(site) == "edited"


def test_an_edited_plan_is_refused_even_with_a_new_checksum(site, file):
    file.write_text(file.read_text().replace('"desired": "2"', '"desired": "harmless"'))
    assert "was edited" in site.run("sync", "--plan", file).expect(1).err
    whole = json.loads(file.read_text())
    whole["checksum"] = hashlib.sha256(msgspec.json.encode(whole["content"])).hexdigest()
    file.write_text(json.dumps(whole))
    assert "shows other changes" in site.run("sync", "--plan", file).expect(1).err
    for text, cause in (("{", "not a plan"), ('{"version": 2}', "newer gitops-tui")):
        file.write_text(text)
        assert cause in site.run("sync", "--plan", file).expect(2).err
    assert value(site) == "1"


def test_a_plan_for_another_cluster_is_refused(site, file, webhook_kube):
    elsewhere = webhook_kube.sandbox.kubeconfig
    assert "another cluster" in site.run("sync", "--plan", file, kubeconfig=elsewhere).expect(1).err


def test_a_saved_plan_can_be_signed_and_holds_no_secret(site, tmp_path):
    key, file = make_key(tmp_path, "ann"), tmp_path / "plan"
    copy = workload("Deployment", "web", 0)
    copy["spec"]["template"]["spec"]["containers"][0]["args"] = [f"--password={CANARY}-old"]
    site.deploy(secret("s", password=f"{CANARY}-old"), copy)
    copy["spec"]["template"]["spec"]["containers"][0]["args"] = [f"--password={CANARY}-new"]
    set_rules(site, {"ann": key}, approvals=1)
    site.commit(secret("s", password=f"{CANARY}-new"), copy)
    site.run("plan", "--out", file).expect(1)
    assert "0 of 1" in site.run("sync", "--plan", file).expect(1).err
    said = site.run("approve", "--plan", file, "--yes", "--key", key).expect(0).text
    site.run("sync", "--plan", file).expect(0)
    for text in (file.read_text(), said, str(site.list("ConfigMap"))):
        assert CANARY not in text
        assert base64.b64encode(CANARY.encode()[:15]).decode() not in text
