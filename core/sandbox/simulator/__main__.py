"""Run the simulator for the sandbox whose folder is the one argument."""

from __future__ import annotations

import asyncio
import json
import os
import sys
from pathlib import Path

from aiohttp import web

from core.sandbox import configuration
from core.sandbox.simulator import extensions, node
from core.sandbox.simulator.api import Api, Collection
from core.sandbox.simulator.egress import KUBELET_SOCKET, STAND_IN_SOCKET, Egress
from core.sandbox.simulator.kubelet import Kubelet
from core.sandbox.simulator.pods import Pods
from core.sandbox.simulator.storage import Storage, create_default_class


async def _serve(application: web.Application, socket: str) -> None:
    runner = web.AppRunner(application, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.UnixSite(runner, socket).start()


async def simulate(folder: Path) -> None:
    settings = json.loads((folder / configuration.SIMULATOR_FILE).read_text())
    api = Api(settings["url"], settings["token"], folder / "ca.crt")
    pods = Pods(api)
    storage = Storage(api, pods.collection)
    services = Collection(api, "/api/v1", "services")
    namespaces = Collection(api, "/api/v1", "namespaces")
    ingresses = Collection(api, "/apis/networking.k8s.io/v1", "ingresses")
    autoscalers = Collection(api, "/apis/autoscaling/v2", "horizontalpodautoscalers")
    apiservices = Collection(api, "/apis/apiregistration.k8s.io/v1", "apiservices")

    pods.collection.handle(storage.notice_consumer)
    pods.collection.handle(pods.live)
    node.give_addresses(services, ingresses)
    node.settle_autoscalers(autoscalers)
    extensions.release_namespaces(namespaces)

    await _serve(Kubelet(pods).application(), KUBELET_SOCKET)
    await _serve(extensions.stand_in(), STAND_IN_SOCKET)
    egress = Egress(folder, settings["reach_loopback"])
    proxy = await asyncio.start_unix_server(egress.serve, configuration.EGRESS_SOCKET)
    steps = [node.register_node, create_default_class]
    # Without a policy, the API server and the simulator would undo each other's writes for ever.
    if await extensions.has_admission_policies(api):
        steps.append(extensions.hold_apiservices_available)
        extensions.keep_apiservices_available(apiservices, services)
    for step in steps:
        if not await step(api):
            sys.exit(f"the API server refused {step.__name__}")
    (folder / configuration.READY_FILE).touch()

    watched = [pods.collection, storage.claims, storage.volumes, services, namespaces]
    watched += [ingresses, autoscalers, apiservices]
    await asyncio.gather(
        proxy.serve_forever(), pods.send_events(), *(each.watch() for each in watched)
    )


if __name__ == "__main__":
    # Sockets are named relative to the folder, whose full path may be too long for one.
    os.chdir(sys.argv[1])
    asyncio.run(simulate(Path.cwd()))
