"""Measure the sandbox: python -m tests.bench.sandbox [CONFIGMAPS [PODS]]   (Linux only)"""

import asyncio
import os
import sys
import time
from pathlib import Path

from core.sandbox import Sandbox
from core.sandbox.simulator.api import Api
from tests.support.kube import Kube
from tests.support.manifests import manifest, workload


def usage(sandbox):
    """Resident megabytes of all processes, and the simulator's CPU seconds."""
    stats = {name: Path(f"/proc/{p}/stat").read_text().split() for name, p in sandbox.pids.items()}
    pages = sum(int(stat[23]) for stat in stats.values())
    ticks = int(stats["simulator"][13]) + int(stats["simulator"][14])
    megabytes, seconds = pages * os.sysconf("SC_PAGESIZE") >> 20, ticks / os.sysconf("SC_CLK_TCK")
    return f"{megabytes} MB in all, simulator CPU so far {seconds:.1f} s"


async def create_config_maps(sandbox, count):
    api = Api(sandbox.url, sandbox.token, sandbox.ca_file)
    path = "/api/v1/namespaces/default/configmaps"
    bodies = (manifest("v1", "ConfigMap", f"c{i}", data={"k": "v" * 1000}) for i in range(count))
    async with api.session:
        assert all(await asyncio.gather(*(api.send("POST", path, body) for body in bodies)))


def main(config_maps=25_000, pods=2_000):
    began = time.monotonic()

    def lap(label):
        nonlocal began
        print(f"{label}: {time.monotonic() - began:.1f} s, {usage(sandbox)}", flush=True)
        began = time.monotonic()

    with Sandbox(pinned=True) as sandbox:
        lap("start")
        asyncio.run(create_config_maps(sandbox, config_maps))
        lap(f"{config_maps} ConfigMaps of 1 kB")
        kube = Kube(sandbox)
        kube.apply(workload("Deployment", "many", pods))
        kube.kubectl("rollout", "status", "deployment/many")
        lap(f"{pods} pods ready")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
