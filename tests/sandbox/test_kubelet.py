"""Logs and port-forwards, through the real API server."""

import socket
import socketserver
import subprocess
import threading

import aiohttp
import pytest

from tests.support.kube import ApiError
from tests.support.manifests import pod


def start(kube, namespace, body):
    key = ("v1", "Pod", kube.apply(body, namespace=namespace)["metadata"]["name"], namespace)
    kube.wait_for(lambda: kube.get(*key)["status"].get("containerStatuses"))
    return kube.path(*key)


def session(sandbox, kube):
    headers = {"Authorization": f"Bearer {sandbox.token}"}
    connector = aiohttp.TCPConnector(ssl=kube.tls)
    return aiohttp.ClientSession(sandbox.url, headers=headers, connector=connector)


@pytest.fixture
def shouting_port():
    class Shout(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.readline().upper())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shout) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server.server_address[1]
        server.shutdown()


def test_logs_by_container_and_tail(kube, namespace):
    containers = [{"name": name, "image": "example.invalid/a"} for name in ("main", "side")]
    script = {"log": "one\ntwo\nthree\n", "log.side": "other"}
    path = start(kube, namespace, pod("p", spec={"containers": containers}, **script)) + "/log"
    assert kube.request("GET", path, container="main") == "one\ntwo\nthree\n"
    assert kube.request("GET", path, container="main", tailLines=2) == "two\nthree\n"
    assert kube.request("GET", path, container="main", limitBytes=5) == "one\nt"
    assert kube.kubectl("logs", "p", "-c", "side", "-n", namespace).stdout == "other\n"


def test_a_container_that_never_started_has_no_log(kube, namespace):
    path = start(kube, namespace, pod("p", outcome="image-pull", log="unseen"))
    with pytest.raises(ApiError, match=r"400.*waiting to start"):
        kube.request("GET", path + "/log")


def test_lines_are_spread_over_the_delay(kube, namespace):
    path = start(kube, namespace, pod("p", "Never", delay="1h", log="now\nin half an hour"))
    assert kube.request("GET", path + "/log") == "now\n"


def test_following_ends_with_the_container(kube, namespace):
    path = start(kube, namespace, pod("p", "Never", delay="1s", log="a\nb\nc"))
    assert kube.request("GET", path + "/log", follow="true") == "a\nb\nc\n"
    assert kube.request("GET", path)["status"]["phase"] == "Succeeded"


async def test_port_forward_reaches_only_a_registered_port(sandbox, kube, namespace, shouting_port):
    path = start(kube, namespace, pod("web-0"))

    async def frames(port, message=None):
        url = f"{path}/portforward?ports={port}"
        async with (
            session(sandbox, kube) as client,
            client.ws_connect(url, protocols=["v4.channel.k8s.io"]) as channel,
        ):
            if message:
                await channel.send_bytes(message)
            return [frame.data async for frame in channel]

    sandbox.forward(namespace, "web-*", 8080, shouting_port)
    assert await frames(8080, b"\0hello\n") == [b"\0\x90\x1f", b"\1\x90\x1f", b"\0HELLO\n"]
    assert (await frames(shouting_port))[2].startswith(b"\1error forwarding port")
    sandbox.forward(namespace, "web-*", 8080, None)
    assert (await frames(8080))[2].startswith(b"\1error forwarding port")


@pytest.mark.parametrize("tunnelled", ["true", "false"])
def test_kubectl_port_forward(
    sandbox, kube, namespace, shouting_port, tool, monkeypatch, tunnelled
):
    monkeypatch.setenv("KUBECTL_PORT_FORWARD_WEBSOCKETS", tunnelled)
    start(kube, namespace, pod("web"))
    sandbox.forward(namespace, "web", 80, shouting_port)
    command = [tool("kubectl"), "--kubeconfig", sandbox.kubeconfig, "-n", namespace]
    command += ["port-forward", "--address=127.0.0.1", "web", ":80"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as kubectl:
        try:
            port = int(kubectl.stdout.readline().split(":")[1].split()[0])
            for line in (b"hello\n", b"long" * 100_000 + b"\n"):
                with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
                    connection.sendall(line)
                    assert connection.makefile("rb").read() == line.upper()
        finally:
            kubectl.kill()
