"""The reasons for which the operator deletes the pod."""

from __future__ import annotations

import base64
import hashlib

from core.jenkins.checks.finding import Check, Finding, fail, joined, ok, wait, warn
from core.jenkins.credentials import secret_value
from core.jenkins.custom_resource import JenkinsResource, parse_version
from core.jenkins.defaults import SERVER_DEFAULTED
from core.jenkins.expected_pod import expected_pod
from core.jenkins.observed import ObservedJenkins, Skip
from core.jenkins.pod_differences import COMPARISONS, TOKEN_VOLUME, Difference, Kind, Pair
from core.jenkins.recreation import operator_container
from core.model.keys import Json, dig
from core.model.text import some_of
from core.model.times import created_at

_NEW_POD_SECONDS = 30.0
_RECREATES = "The operator will recreate the pod."
_LASTING = (Kind.EXTRA, Kind.IGNORED)
_MESH_PROXIES = ("istio-proxy", "linkerd-proxy")


def digest(*parts: bytes) -> str:
    return base64.b64encode(hashlib.sha256(b"".join(parts)).digest()).decode()


def _compared(observed: ObservedJenkins) -> tuple[JenkinsResource, Json]:
    return observed.bare_pod_resource, observed.lasting_pod


def pod_phase(observed: ObservedJenkins) -> Finding:
    pod = _compared(observed)[1] if observed.controller.jenkins else observed.lasting_pod
    status = pod.get("status") or {}
    if (phase := status.get("phase")) not in ("Failed", "Succeeded", "Unknown"):
        return ok(f"the pod is {phase}")
    cause = ": ".join(filter(None, (status.get("reason"), status.get("message"))))
    return fail(
        f"the pod's phase is {phase}{f' ({cause})' if cause else ''}",
        "The pod will be recreated. Look at its containers' exit codes, and at its node.",
    )


def credentials_hash(observed: ObservedJenkins) -> Finding:
    jenkins, _ = _compared(observed)
    if not (recorded := jenkins.status.get("userAndPasswordHash")):
        raise Skip("the resource's status holds no hash")
    secret = observed.get("Secret", jenkins.named("credentials"))
    user, password = secret_value(secret, "user"), secret_value(secret, "password")
    if user is None or password is None:
        raise Skip("the credentials Secret is missing or incomplete")
    if digest(user, password) == recorded:
        return ok("the user and password are those that the pod started with")
    return fail(
        f"the user or password in Secret {jenkins.named('credentials')} changed "
        "after the pod started",
        f"{_RECREATES} If it happens again, stop whatever rewrites that Secret.",
    )


def cr_replaced(observed: ObservedJenkins) -> Finding:
    jenkins, pod = _compared(observed)
    times = ("baseConfigurationCompletedTime", "userConfigurationCompletedTime")
    if jenkins.status.get("userAndPasswordHash") or all(map(jenkins.status.get, times)):
        return ok("the resource's status belongs to this pod")
    if observed.now - created_at(pod) < _NEW_POD_SECONDS:
        return wait("the pod is new, and the operator has yet to record it")
    return fail(
        "the resource's status is empty, as after a replace, but its pod exists",
        f"{_RECREATES} Apply the resource in place of replacing it, and keep the CRD current.",
    )


def operator_version(observed: ObservedJenkins) -> Finding:
    jenkins, _ = _compared(observed)
    if jenkins.version is None:
        raise Skip("status.operatorVersion cannot be read, so the current rules are applied")
    recorded = jenkins.status["operatorVersion"]
    images = [dig(operator_container(each), "image") for each in observed.operators]
    tags = [image.partition("@")[0].rpartition(":")[2] for image in images]
    if not (tags := [tag for tag in tags if parse_version(tag)]):
        raise Skip(f"the running operator's version is not known; {recorded} made the pod")
    if any(parse_version(tag) == jenkins.version for tag in tags):
        return ok(f"the operator is still {recorded}")
    return warn(
        f"operator {recorded} made the pod, but the operator's image is tagged {tags[0]}",
        "An upgraded operator recreates the pod. The tag is only a hint.",
    )


def recovery_once(observed: ObservedJenkins) -> Finding:
    jenkins, _ = _compared(observed)
    wanted = dig(jenkins.spec, "restore", "recoveryOnce")
    if wanted and jenkins.status.get("restoredBackup"):
        return warn(
            f"restore.recoveryOnce asks for backup {wanted}, so a restart is due",
            "Take recoveryOnce out of Git after the restore, or each sync asks again.",
        )
    return ok("no restore is asked for")


def pod_matches(check: str) -> Check:
    return lambda observed: compare_pod(check, *_compared(observed))


def compare_pod(check: str, jenkins: JenkinsResource, pod: Json) -> Finding:
    pair = Pair(jenkins, expected_pod(jenkins, pod["spec"]["containers"]), pod)
    if not (differences := list(COMPARISONS[check](pair))):
        return ok("as in the resource")
    remedy = _remedy(check, pair, differences)
    if jenkins.changed_at > created_at(pod):
        lead = "The resource changed after the pod was made, so the operator will recreate it."
        remedy = f"{lead} If the next pod differs too: {remedy}" if remedy else lead
    found = fail(joined([*map(_evidence, differences)]), remedy or _RECREATES)
    return found._replace(survives_restart=any(each.kind in _LASTING for each in differences))


def _evidence(difference: Difference) -> str:
    match difference:
        case Difference(kind=Kind.MISSING):
            return f"{difference.place} is in the resource, but not in the pod"
        case Difference(kind=Kind.EXTRA):
            return f"{difference.place} is in the pod, but not in the resource"
        case Difference(kind=Kind.ORDER):
            return f"{difference.place} has another order in the pod"
        case Difference(kind=Kind.IGNORED):
            return f"{difference.place} is in the resource, but the operator ignores it in the pod"
        case Difference(values=(wanted, found)):
            return f"{difference.place} is {found} in the pod, {wanted} in the resource"
    return f"{difference.place} differs"


def _remedy(check: str, pair: Pair, differences: list[Difference]) -> str:
    def names(kind: Kind) -> list[str]:
        return list(dict.fromkeys(found.name for found in differences if found.kind is kind))

    extra = names(Kind.EXTRA)
    if check == "volumes" and any(name.startswith(TOKEN_VOLUME) for name in extra):
        return "This operator rejects the kube-api-access volume. Upgrade it to v0.6.0 or later."
    if ignored := names(Kind.IGNORED):
        return f"Rename or remove {some_of(ignored)} in the resource: no pod can ever match it."
    strangers = [d.name for d in COMPARISONS["containers"](pair) if d.kind is Kind.EXTRA]
    if extra and strangers:
        mesh = any(name in _MESH_PROXIES for name in strangers)
        return (
            f"Container {some_of(strangers)} and its volumes are not in the resource. Exempt this "
            f"pod from {'sidecar ' if mesh else ''}injection; a restart will not help."
        )
    if extra:
        return (
            f"These names were added after the operator built the pod: {some_of(extra, 8)}. Stop "
            "the injection, or declare them in the resource in the pod's order; a restart will "
            "not help."
        )
    if names(Kind.ORDER):
        return "Put the resource's entries in the pod's order."
    if check == "security-context":
        return (
            "Admission probably changed it, and will change the next pod too. Copy the pod's "
            "values into the resource, or exempt the pod."
        )
    unset = [found.place for found in differences if found.values and found.values[0] == "unset"]
    if check == "priority-class" and unset:
        return "The cluster's default PriorityClass is put on every pod. Name it in the resource."
    if filled := [place for place in unset if place.rpartition(".")[2] in SERVER_DEFAULTED]:
        return (
            f"The API server fills in {some_of(filled)}, so every new pod differs too. "
            "Write the pod's values in the resource."
        )
    if check == "image":
        return "If admission rewrites images, write the pod's value in the resource."
    return ""
