"""Two consoles, two keys and two cluster identities, from a request to the finished sync."""

from tests.support.approvers import make_key, set_rules
from tests.support.site import config_map, secret

CANARY = "canary-5d1e-approval"
# Enough to dry-run and to sign; with no Lease, not to sync.
VERBS = ["get", "list", "watch", "patch", "create", "update"]
APPROVER = [{"apiGroups": [""], "resources": ["*"], "verbs": VERBS}]


def test_a_colleague_declines_and_then_signs(site, kube, terminal, tmp_path):
    keys = {name: make_key(tmp_path, name) for name in ("ann", "bob")}
    set_rules(site, keys, approvals=2)
    site.commit(config_map("c", a="1"), secret("s", password=CANARY))
    clone = tmp_path / "clone"
    site.repo.git("clone", "-q", site.repo.path, clone)
    common = ("-n", site.namespace, "--name", "shop", "--key")
    ann = terminal(site.repo.path, *common, keys["ann"])
    account = kube.kubeconfig_for(APPROVER)
    bob = terminal(clone, *common, keys["bob"], kubeconfig=account)

    def ask():
        ann.send("s")
        ann.wait_for("y ask for approval")
        ann.send("y")
        ann.wait_for("Waiting for approval (0 of 2)")
        ann.wait_for("WAITING FOR APPROVAL")
        bob.wait_for("asks for approval (0 of 2)")
        bob.send("V")
        bob.wait_for("y sign")

    for console in (ann, bob):
        console.wait_for("OUT OF SYNC")
    ask()
    bob.send("\t ")
    bob.wait_for("y decline")
    bob.send("y")
    ann.wait_for("declined it")
    ask()
    assert CANARY not in str(site.list("ConfigMap"))
    bob.send("y")
    ann.wait_for("Waiting for approval (1 of 2)")
    assert site.get("ConfigMap", "c") is None
    ann.send("V")
    ann.wait_for("y sign")
    ann.send("y")
    for console in (ann, bob):
        console.wait_for("IN SYNC")
    bob.send("6")
    bob.wait_for("signed by bob, ann")
    site.run("freeze", "--name", "shop", "--reason", "audit", "--for", "1h").expect(0)
    bob.wait_for("FROZEN until")
