"""The IAMPolicyGenerator: a ServiceAccount for GKE Workload Identity."""

from __future__ import annotations

from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.model.keys import Json


def generate(call: PluginCall) -> list[Resource]:
    config = call.config
    if config["cloud"].text != "gke":
        raise config["cloud"].fault('the only cloud is "gke"')
    service, account = config["kubernetesService"], config["serviceAccount"]
    address = f"{account['name'].text}@{account['projectId'].text}.iam.gserviceaccount.com"
    metadata: Json = {"name": service["name"].text}
    if service["namespace"]:
        metadata["namespace"] = service["namespace"].text
    metadata["annotations"] = {"iam.gke.io/gcp-service-account": address}
    body = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
    return [Resource(body, config.place, call.folder.context.schemas, verbatim=False)]
