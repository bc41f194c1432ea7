"""What needs a cluster of its own: no CRD, the demo, the published CRD, and a kubelet with exec."""

import ssl

import pytest
import yaml
from aiohttp import web

from core.config.values import JenkinsConfig
from core.sandbox import Sandbox
from core.sandbox.certificates import Authority
from core.sandbox.demo_jenkins import simulated_jenkins
from tests.jenkins.rig import Monitors, Rig, Seen
from tests.support.kube import Kube

CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "jenkins.jenkins.io")
TOKEN = "header.payload.signature"


@pytest.fixture(scope="module")
def own(tools_on_path):
    with Sandbox(webhooks=True) as running:
        yield Kube(running)


@pytest.fixture
async def monitors(own):
    opened = Monitors(own.sandbox)
    yield opened
    await opened.close()


async def test_no_crd_is_said_with_or_without_the_right_to_list(own, monitors):
    own.delete(*CRD, wait=True)
    rules = [{"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["list"]}]
    for kubeconfig in (None, own.kubeconfig_for(rules)):
        view = await monitors(kubeconfig=kubeconfig).inspect()
        assert view.messages == (
            "The Jenkins CRD is not installed, and no Helm release was found.",
        )
        assert view.complete


async def test_the_demo_names_its_plugin_and_a_restart_mends_it(own, monitors, monkeypatch):
    monkeypatch.setattr("core.sandbox.demo_jenkins._START_SECONDS", 0)
    monkeypatch.setattr("core.jenkins.restart._POLL_SECONDS", 0.05)
    with simulated_jenkins(own.sandbox):
        monitor = monitors()
        seen = Seen(await monitor.inspect("builds"))
        assert seen.report.simulated
        assert seen.having("fail", "warn", "wait", "skip") == {"plugin-versions"}
        assert seen.report.summary == "plugin git asks for 5.5.2 but 5.2.1 is installed"
        action = await monitor.propose(seen.report, "restart")
        assert action.running_builds == 1
        await monitor.perform(action, print, wait_for_builds=False, timeout=30)
        assert Seen(await monitor.inspect("builds")).report.verdict == "ok"


@pytest.fixture
async def exec_node(own, tmp_path):
    """A node whose kubelet answers an exec with a token. Gives the requests that reached it."""
    asked = []

    async def answer(request):
        asked.append((request.match_info["container"], request.query.getall("command")))
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        for frame in ("\1", f"\1{TOKEN[:5]}", f"\1{TOKEN[5:]}", '\3{"status":"Success"}'):
            await socket.send_bytes(frame.encode())
        await socket.close()
        return socket

    application = web.Application()
    application.router.add_get("/exec/{namespace}/{pod}/{container}", answer)
    (tmp_path / "pem").write_bytes(Authority.load(own.sandbox.folder).server_pem("127.0.0.1"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pem")
    runner = web.AppRunner(application)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": runner.addresses[0][1]}},
    }
    own.request("POST", "/api/v1/nodes", {"metadata": {"name": "with-exec"}, "status": status})
    yield asked
    await runner.cleanup()


async def test_the_service_account_strategy(own, monitors, jenkins, exec_node):
    rig = Rig(own, jenkins, "default", monitors)
    rig.spec["jenkinsAPISettings"]["authorizationStrategy"] = "serviceAccount"
    rig.pod_spec["nodeName"] = "with-exec"
    entry = JenkinsConfig(rig.start().name, jenkins.url)

    seen = await rig.look(monitors(entry, read_only=True))
    seen.says("api-auth", "skip", "exec", "read-only")
    seen.says("token-fresh", "skip", "serviceAccount")
    assert exec_node == []

    monitor, jenkins.bearer = monitors(entry), TOKEN
    (await rig.look(monitor)).says("api-auth", "ok", "service account token")
    jenkins.bearer, jenkins.anonymous_may_read = "another", True
    seen = await rig.look(monitor)
    seen.says("api-auth", "fail", "anonymous")
    assert TOKEN not in repr(seen.report)
    token_file = "/var/run/secrets/kubernetes.io/serviceaccount/token"
    assert exec_node == [("jenkins-master", ["cat", token_file])]


async def test_a_pod_that_allows_no_exec_is_skipped(own, monitors, jenkins):
    rig = Rig(own, jenkins, "default", monitors)
    rig.spec["jenkinsAPISettings"]["authorizationStrategy"] = "serviceAccount"
    (await rig.start().look()).says("api-auth", "skip", "cannot exec")


async def test_with_the_published_crd(own, monitors, jenkins, corpus):
    own.delete(*CRD, wait=True)
    own.apply(yaml.safe_load((corpus / "jenkins-operator/jenkins-crd.yaml").read_text()))
    rig = Rig(own, jenkins, "default", monitors)
    assert (await rig.start().look()).having("fail", "warn", "wait") == set()
