"""The one Node, and what a cloud would add: addresses, and conditions for autoscalers."""

from __future__ import annotations

from core.model.keys import Json
from core.sandbox.simulator.api import Api, Collection, condition, conditions

NODE = "sandbox-node"
# Nothing listens on this port: the API server's egress proxy takes it to mean the kubelet.
KUBELET_ADDRESS = ("127.0.0.1", 10250)

_ADDRESS = {"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}}


async def register_node(api: Api) -> Json | None:
    capacity = {"cpu": "1000", "memory": "4Ti", "pods": "100000"}
    labels = {
        "kubernetes.io/hostname": NODE,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
    }
    version = await api.send("GET", "/version") or {}
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "conditions": [condition("Ready", True, "KubeletReady", "simulated: no container runs")],
        "addresses": [{"type": "InternalIP", "address": KUBELET_ADDRESS[0]}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": KUBELET_ADDRESS[1]}},
        "nodeInfo": {
            "operatingSystem": "linux",
            "architecture": "amd64",
            "containerRuntimeVersion": "simulated://1",
            "kubeletVersion": version.get("gitVersion", ""),
        },
    }
    node = {"metadata": {"name": NODE, "labels": labels}, "status": status}
    return await api.send("POST", "/api/v1/nodes", node)


def give_addresses(services: Collection, ingresses: Collection) -> None:
    def lacks_address(item: Json) -> bool:
        return not item["status"].get("loadBalancer", {}).get("ingress")

    async def for_service(service: Json) -> None:
        if service["spec"].get("type") == "LoadBalancer" and lacks_address(service):
            await services.set_status(service, _ADDRESS)

    async def for_ingress(ingress: Json) -> None:
        if lacks_address(ingress):
            await ingresses.set_status(ingress, _ADDRESS)

    services.handle(for_service)
    ingresses.handle(for_ingress)


def settle_autoscalers(autoscalers: Collection) -> None:
    """There are no metrics, so an autoscaler reads as working and never scales."""

    async def settle(autoscaler: Json) -> None:
        if conditions(autoscaler):
            return
        note = "simulated: the sandbox has no metrics and does not scale"
        replicas = autoscaler["spec"].get("minReplicas", 1)
        status = {
            "currentReplicas": replicas,
            "desiredReplicas": replicas,
            "conditions": [
                condition("AbleToScale", True, "ReadyForNewScale", note),
                condition("ScalingActive", True, "ValidMetricFound", note),
            ],
        }
        await autoscalers.set_status(autoscaler, status)

    autoscalers.handle(settle)
