"""The published role is enough, and a missing verb is named."""

from pathlib import Path

import yaml

ROLE = Path(__file__).parents[2] / "docs/rbac/jenkins.yaml"


def rules():
    return next(yaml.safe_load_all(ROLE.read_text()))["rules"]


def monitor_with(rig, granted):
    account = rig.kube.kubeconfig_for(granted, rig.namespace)
    return rig.monitors(kubeconfig=account, namespace=rig.namespace)


async def test_the_published_role(rig, quick_polls):
    rig.start().set_secret(token=None)
    rig.kube.kubectl("apply", "--dry-run=server", "-n", rig.namespace, "-f", ROLE)
    monitor = monitor_with(rig, rules())
    seen = await rig.look(monitor)
    assert seen.report == (await rig.look()).report
    with rig.operating(0):
        for name, said in (("token-fresh", "Renewed"), ("restart", "is healthy")):
            action = await monitor.propose(seen.report, name)
            assert said in await monitor.perform(action, print, wait_for_builds=True, timeout=30)


async def test_create_alone_opens_no_port_forward(rig):
    granted = [
        rule | {"verbs": ["create"]} if "pods/portforward" in rule["resources"] else rule
        for rule in rules()
    ]
    seen = await rig.start().look(monitor_with(rig, granted))
    seen.says("api-url", "skip", "pods/portforward", "verbs get and create")
