"""What becomes of Jenkins home when the pod is deleted."""

from __future__ import annotations

from core.jenkins.custom_resource import JenkinsResource
from core.model.keys import Json, dig, maps_at


def home_after_restart(pod: Json, jenkins: JenkinsResource | None) -> list[str]:
    claims = {
        str(volume.get("name")): dig(volume, "persistentVolumeClaim", "claimName")
        for volume in maps_at(pod["spec"].get("volumes"))
    }
    if claim := claims.get("jenkins-home"):
        return [f"Jenkins home survives: it is on the claim {claim}"]
    volumes = maps_at(pod["spec"].get("volumes"))
    home = next((volume for volume in volumes if volume.get("name") == "jenkins-home"), {})
    if "emptyDir" not in home and "ephemeral" not in home:
        return ["whether Jenkins home survives is not known: it is on neither a claim nor emptyDir"]
    if jenkins is None:
        return ["Jenkins home is temporary: jobs, builds and settings made in Jenkins will be lost"]
    lines = [
        "Jenkins home is temporary: anything outside the backup and the resource's "
        "configuration will be lost",
        _backup(jenkins),
    ]
    mounts = maps_at(pod["spec"]["containers"][0].get("volumeMounts"))
    if kept := [str(m.get("mountPath")) for m in mounts if claims.get(str(m.get("name")))]:
        lines.append(f"kept on claims: {', '.join(kept)}")
    return lines


def _backup(jenkins: JenkinsResource) -> str:
    if not dig(jenkins.spec, "backup", "containerName"):
        return "no backup is configured, so the build history goes too"
    final = dig(jenkins.spec, "backup", "makeBackupBeforePodDeletion")
    return (
        f"{'a' if final else 'no'} backup is made before the pod goes "
        "(makeBackupBeforePodDeletion); the stock backup holds jobs/ alone, "
        "without workspaces and config.xml"
    )
