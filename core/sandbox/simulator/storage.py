"""Provision volumes for claims of any class. The controller manager does the binding."""

from __future__ import annotations

from core.model.keys import Json, annotations_of
from core.sandbox.simulator.api import PREFIX, Api, Collection, key

_PROVISIONER = PREFIX + "storage"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"


async def create_default_class(api: Api) -> Json | None:
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    storage_class = {
        "metadata": {"name": "sandbox", "annotations": default},
        "provisioner": _PROVISIONER,
        "allowVolumeExpansion": True,
    }
    return await api.send("POST", _CLASSES, storage_class)


def _claim_names(pod: Json) -> list[str]:
    return [
        f"{pod['metadata']['name']}-{volume['name']}"
        if "ephemeral" in volume
        else volume["persistentVolumeClaim"]["claimName"]
        for volume in pod["spec"].get("volumes", [])
        if "ephemeral" in volume or "persistentVolumeClaim" in volume
    ]


class Storage:
    def __init__(self, api: Api, pods: Collection) -> None:
        self.claims = Collection(api, "/api/v1", "persistentvolumeclaims")
        self.volumes = Collection(api, "/api/v1", "persistentvolumes")
        self._api, self._pods = api, pods
        self.claims.handle(self._serve)
        self.volumes.handle(self._reclaim)

    async def notice_consumer(self, pod: Json) -> None:
        for name in _claim_names(pod):
            if claim := self.claims.items.get((key(pod)[0], name)):
                self.claims.revisit(claim)

    async def _serve(self, claim: Json) -> None:
        spec, status = claim["spec"], claim["status"]
        size = {"storage": spec["resources"]["requests"]["storage"]}
        if "deletionTimestamp" in claim["metadata"]:
            return
        if status.get("phase") == "Bound":
            if spec["volumeName"] == _volume_name(claim) and status.get("capacity") != size:
                path = f"{self.volumes.path()}/{spec['volumeName']}"
                await self._api.send("PATCH", path, {"spec": {"capacity": size}})
                await self.claims.set_status(claim, {"capacity": size})
        elif spec.get("storageClassName") and not spec.get("volumeName"):
            found = await self._api.send("GET", f"{_CLASSES}/{spec['storageClassName']}") or {}
            if found.get("volumeBindingMode") != "WaitForFirstConsumer" or self._is_used(claim):
                await self._provision(claim, size, found.get("reclaimPolicy", "Delete"))

    def _is_used(self, claim: Json) -> bool:
        namespace, name = key(claim)
        pods = self._pods.items.items()
        return any(home == namespace and name in _claim_names(pod) for (home, _), pod in pods)

    async def _provision(self, claim: Json, size: Json, reclaim_policy: str) -> None:
        name, spec = _volume_name(claim), claim["spec"]
        owner = {field: claim["metadata"][field] for field in ("name", "namespace", "uid")}
        volume = {
            "metadata": {"name": name, "annotations": {_PROVISIONED_BY: _PROVISIONER}},
            "spec": {
                "capacity": size,
                "accessModes": spec["accessModes"],
                "volumeMode": spec.get("volumeMode"),
                "storageClassName": spec["storageClassName"],
                "persistentVolumeReclaimPolicy": reclaim_policy,
                "claimRef": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **owner},
                "csi": {"driver": "sandbox.gitops-tui", "volumeHandle": name},
            },
        }
        await self._api.send("POST", self.volumes.path(), volume)

    async def _reclaim(self, volume: Json) -> None:
        if (
            annotations_of(volume).get(_PROVISIONED_BY) == _PROVISIONER
            and volume["status"].get("phase") == "Released"
            and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
            and "deletionTimestamp" not in volume["metadata"]
        ):
            await self.volumes.delete(volume)


def _volume_name(claim: Json) -> str:
    return f"pvc-{claim['metadata']['uid']}"
