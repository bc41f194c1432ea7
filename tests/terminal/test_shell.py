"""A shell through a real API server, to a stand-in for a kubelet. tests/node has the real one."""

import asyncio
import json
import ssl
from threading import Thread

import pytest
from aiohttp import web

from core.sandbox.certificates import Authority
from tests.support.manifests import pod


@pytest.fixture
def node(webhook_site, tmp_path):
    """Named as the namespace. Its shell tells the size, echoes in capitals, and ends at Ctrl-D."""
    kube, namespace = webhook_site.kube, webhook_site.namespace  # its server may call loopback

    async def shell(request):
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        async for message in socket:
            channel, data = message.data[0], message.data[1:]
            if data == b"\x04":
                await socket.send_bytes(b'\3{"status":"Success"}')
                await socket.close()
            elif channel == 4:
                await socket.send_bytes("\1{Width}x{Height}$ ".format(**json.loads(data)).encode())
            else:
                await socket.send_bytes(b"\1" + data.upper().replace(b"\x03", b"^C"))
        return socket

    (tmp_path / "pem").write_bytes(Authority.load(kube.sandbox.folder).server_pem("127.0.0.1"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pem")
    application, loop = web.Application(), asyncio.new_event_loop()
    application.router.add_get("/exec/{namespace}/{pod}/{container}", shell)
    runner = web.AppRunner(application, shutdown_timeout=1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start())
    (serving := Thread(target=loop.run_forever)).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": runner.addresses[0][1]}},
    }
    made = {"metadata": {"name": namespace}, "spec": {"unschedulable": True}, "status": status}
    kube.request("POST", "/api/v1/nodes", made)
    yield namespace
    kube.delete("v1", "Node", namespace)
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    serving.join()
    loop.close()


def test_a_shell_gets_the_terminal_and_gives_it_back(webhook_site, terminal, node):
    site = webhook_site
    site.deploy(pod("web", spec={"nodeName": node}))
    screen = terminal(site.repo.path, *site.flags, kubeconfig=site.kubeconfig)
    screen.wait_for("= healthy")
    screen.send("/pod/\rt")
    screen.wait_for("Pod web")
    screen.press("S")
    screen.wait_for("y open a shell")
    screen.press("y")
    screen.wait_for("80x24$")
    screen.send("quit\x03")  # neither is for the console
    screen.wait_for("QUIT^C")
    screen.resize(100, 30)
    screen.wait_for("100x30$")
    screen.send("\x04")
    screen.wait_for(lambda _: "The shell in web has ended" in screen.lines[29])
    assert "IN SYNC" in screen.lines[0]
    screen.press("q")
    assert screen.wait_for_exit() == 0
