"""The published roles are enough for their jobs, and the watcher's is enough for no more."""

import json
from pathlib import Path

from tests.support.approvers import make_key, set_rules
from tests.support.manifests import workload
from tests.support.site import config_map, hook, secret
from tests.support.tools import needs_kubernetes

ROLES = Path(__file__).parents[2] / "docs/rbac"


def member_of(site, role):
    site.kube.kubectl("apply", "-n", site.namespace, "-f", ROLES / f"{role}.yaml")
    content = json.loads(site.kube.sandbox.kubeconfig.read_text())
    content["users"][0]["user"] |= {"as": role, "as-groups": [f"gitops-{role}s"]}
    path = site.repo.path.parent / role
    path.write_text(json.dumps(content))
    asked = (
        "auth",
        "can-i",
        "get",
        "pods",
        "-n",
        site.namespace,
        f"--as={role}",
        f"--as-group=gitops-{role}s",
    )
    site.kube.wait_for(lambda: site.kube.kubectl(*asked, check=False).returncode == 0)
    return path


def test_the_deployer(site):
    site.kubeconfig = member_of(site, "deployer")
    site.deploy(config_map("old"), secret("old", a="b"), workload("Deployment", "web"))
    said = site.deploy(hook("migrate", log="hello"), workload("Deployment", "web", 2)).text
    assert "migrate | hello" in said
    assert "2 pruned" in said
    site.run("restart", "deployment/web", "--yes").expect(0)
    site.run("rollback", "--yes").expect(0)
    assert site.get("Secret", "old")
    assert len(site.list("Event", fields="source=gitops-tui")) == 3


def test_the_watcher(site):
    site.deploy(config_map("old"), workload("Deployment", "web"))
    site.kubeconfig = member_of(site, "watcher")
    site.run("status").expect(0)
    assert len(site.history()) == 1
    site.commit(workload("Deployment", "web", 2))
    assert site.actions(code=1) == {"Deployment/web": "update", "ConfigMap/old": "prune"}
    assert "forbidden" in site.sync(code=1).err
    assert "forbidden" in site.run("restart", "deployment/web", "--yes").expect(1).err


def test_the_approver(site, kube, tmp_path):
    needs_kubernetes(30, "admission policies")
    key = make_key(tmp_path, "ann")
    site.deploy(config_map("old"), workload("Deployment", "web", 0))
    set_rules(site, {"ann": key}, approvals=1)
    site.commit(config_map("new"), workload("Deployment", "web", 1))
    approver = member_of(site, "approver")
    site.run("approve", "--yes", "--key", key, kubeconfig=approver).expect(0)
    site.sync()
    site.run("freeze", "--reason", "audit", kubeconfig=approver).expect(0)

    def restart():
        return site.run("restart", "deployment/web", "--yes", kubeconfig=approver).err

    kube.wait_for(lambda: "approvers may only dry-run" in restart())
    site.run("freeze", "--lift", kubeconfig=approver).expect(0)
    site.commit(config_map("new"), workload("Deployment", "web", 0))
    site.run("approve", "--yes", "--key", key, kubeconfig=approver).expect(0)
    site.sync()
    kube.delete("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "gitops-cluster-identity")
    for kind in ("ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"):
        kube.delete("admissionregistration.k8s.io/v1", kind, "gitops-approvers-only-try")
