"""What is known of the Jenkins controllers, and what may be done to one."""

from __future__ import annotations

from enum import StrEnum

from msgspec import Struct

from core.model.keys import ObjectKey


def title_of(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace else name


class Verdict(StrEnum):
    OK = "ok"
    WAIT = "wait"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


class CheckResult(Struct, frozen=True):
    id: str
    verdict: Verdict
    evidence: str
    remedy: str = ""
    repairable: bool = False  # an action with this check's id mends it
    unchecked: bool = False  # skipped though it applies: no rights, no credentials or no route
    survives_restart: bool = False  # the next pod will have the same fault


class ControllerReport(Struct, frozen=True):
    name: str
    namespace: str
    installed_by: str  # operator, helm or url
    key: ObjectKey | None  # the Jenkins resource or the StatefulSet
    verdict: Verdict
    summary: str  # the first cause, in one line
    checks: tuple[CheckResult, ...]
    simulated: bool = False

    @property
    def title(self) -> str:
        return title_of(self.namespace, self.name)


class JenkinsView(Struct, frozen=True):
    controllers: tuple[ControllerReport, ...] = ()
    # Quiet messages: no Jenkins, no CRD, no rights.
    messages: tuple[str, ...] = ()
    complete: bool = True  # False: somewhere that was to be searched could not be


class JenkinsAction(Struct, frozen=True):
    """A restart or a repair, described for approval."""

    controller: ControllerReport
    action: str  # "restart", or the id of a repairable check
    context: str
    title: str
    impact: tuple[str, ...]
    running_builds: int | None = None  # None: could not be read
    deletes: bool = False  # a pod is deleted, so the context's name must be typed
    uid: str | None = None  # of the object that was looked at
    # What a repair writes to, each with its UID.
    targets: tuple[tuple[ObjectKey, str], ...] = ()
    follows: bool = True  # False: a restart ends once the pod is deleted
