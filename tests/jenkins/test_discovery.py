"""Which controllers are found, and what is said when none is."""

from core.config.values import JenkinsConfig
from tests.jenkins.rig import Rig, record_requests

READ = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]


async def test_no_jenkins_and_no_rights_differ(rig, namespace):
    rig.install()
    view = await rig.monitors(namespace=namespace).inspect()
    assert view.messages == (f"No Jenkins controller was found in namespace {namespace}.",)
    assert (view.controllers, view.complete) == ((), True)
    view = await rig.monitors(kubeconfig=rig.kube.kubeconfig_for([]), namespaces=["a"]).inspect()
    assert view.messages[0].startswith("No rights to list Jenkins resources in namespace a")
    assert (view.controllers, view.complete) == ((), False)
    view = await rig.monitor.inspect("other")
    assert view.controllers == ()
    assert "named other (found: " in view.messages[0]


async def test_the_projects_namespaces_stand_in_for_the_cluster(rig):
    account = rig.kube.kubeconfig_for(READ, rig.start().namespace)
    view = await rig.monitors(kubeconfig=account, namespaces=[rig.namespace]).inspect(rig.name)
    assert [controller.name for controller in view.controllers] == [rig.name]
    assert view.complete
    assert f"only {rig.namespace} was searched" in view.messages[0]


async def test_a_name_that_two_controllers_share_lends_no_credentials(rig, namespace):
    Rig(rig.kube, rig.jenkins, namespace, rig.monitors, rig.start().name).install()
    requests = record_requests(rig.jenkins)
    view = await rig.monitors(JenkinsConfig(rig.name, rig.jenkins.url)).inspect(rig.name)
    assert [each.installed_by for each in view.controllers] == ["operator", "operator", "url"]
    direct = [each for each in requests if each.headers["Host"].startswith("127.0.0.1")]
    assert [request.headers["Authorization"] for request in direct] == [None]


async def test_a_namespace_that_a_later_build_adds_is_searched(rig):
    account = rig.kube.kubeconfig_for(READ, rig.start().namespace)
    namespaces = ["first"]
    monitor = rig.monitors(kubeconfig=account, namespaces=namespaces)
    assert (await monitor.inspect(rig.name)).controllers == ()
    namespaces.append(rig.namespace)
    assert [each.name for each in (await monitor.inspect(rig.name)).controllers] == [rig.name]
