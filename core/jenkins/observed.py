"""Everything that was read about one controller. The checks look at this and nothing else."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct, field

from core.jenkins.controller import Controller
from core.jenkins.custom_resource import HTTP_PORT, MASTER, JenkinsResource, maps_in
from core.jenkins.http import JenkinsError, Login
from core.model.keys import Json, dig
from core.model.kinds import is_terminating
from core.model.times import parse_time

Value = TypeVar("Value")

# How long the operator lets a pod be Pending. Other waits end after the same time.
PATIENCE = 120.0


class Skip(Exception):
    """A check does not apply, or what it needs has failed."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.remedy = remedy


class Unread(Skip):
    """A check applies, but what it needs could not be read. That never means "missing"."""


def known(value: Value | Skip) -> Value:
    if isinstance(value, Skip):
        raise value.with_traceback(None)
    return value


class ObservedApi(Struct):
    route: str
    # Set when a configured URL was passed over.
    advice: str = ""
    version: str = ""
    failure: JenkinsError | None = None  # of GET /api/json
    quieting_down: bool = False
    login: Login | Skip = field(default_factory=lambda: Skip("no credentials were sent"))
    anonymous: bool = False  # they were sent, and ignored
    password_works: bool = False
    plugins: list[Json] | JenkinsError | None = None


class ObservedJenkins(Struct):
    controller: Controller
    now: float
    # For outside text as it is shown. Text is matched first: "master" may be some Secret's value.
    redact: Callable[[str], str]
    # By kind and name, in the controller's namespace. None: it does not exist.
    objects: dict[tuple[str, str], Json | Skip | None] = field(default_factory=dict)
    found_pod: Json | Skip | None = None
    pod_last_seen: float = 0.0
    bindings: list[Json] | Skip = field(default_factory=list)
    events: list[Json] | Skip = field(default_factory=list)  # of the resource or StatefulSet
    pod_events: list[Json] | Skip = field(default_factory=list)
    logs: dict[str, str] = field(default_factory=dict)  # of failed containers
    operators: list[Json] = field(default_factory=list)  # Deployments that watch the namespace
    api: ObservedApi | Skip = field(default_factory=lambda: Skip("the API was not asked"))

    def get(self, kind: str, name: str) -> Json | None:
        return known(self.objects[kind, name])

    @property
    def jenkins(self) -> JenkinsResource:
        if self.controller.jenkins is None:
            raise Skip("the operator does not manage this controller")
        return self.controller.jenkins

    @property
    def pod(self) -> Json:
        if (pod := known(self.found_pod)) is None:
            raise Skip("there is no pod")
        return pod

    @property
    def pod_or_none(self) -> Json | None:
        return None if isinstance(self.found_pod, Skip) else self.found_pod

    @property
    def lasting_pod(self) -> Json:
        if is_terminating(self.pod):
            raise Skip("the pod is terminating")
        return self.pod

    @property
    def bare_pod_resource(self) -> JenkinsResource:
        """The resource, when the operator itself looks after the pod."""
        if self.jenkins.uses_deployment:
            raise Skip("the operator leaves this controller to a Deployment")
        return self.jenkins


def created_at(body: Json) -> float:
    return parse_time(body["metadata"].get("creationTimestamp")) or 0.0


def event_time(event: Json) -> float:
    texts = (
        dig(event, "series", "lastObservedTime"),
        *map(event.get, ("lastTimestamp", "eventTime")),
    )
    return next(filter(None, map(parse_time, texts)), None) or created_at(event)


def is_ready(pod: Json) -> bool:
    ready = {s["name"] for s in maps_in(dig(pod, "status", "containerStatuses")) if s.get("ready")}
    running = dig(pod, "status", "phase") == "Running"
    return running and all(container["name"] in ready for container in pod["spec"]["containers"])


def ready_at(pod: Json) -> float:
    conditions = {c["type"]: c for c in maps_in(dig(pod, "status", "conditions"))}
    return parse_time(dig(conditions, "Ready", "lastTransitionTime")) or created_at(pod)


def jenkins_container(pod: Json) -> Json:
    containers: list[Json] = pod["spec"]["containers"]
    return next((c for c in containers if c["name"] in (MASTER, "jenkins")), containers[0])


def http_port(pod: Json) -> int:
    ports = {p.get("name"): p["containerPort"] for p in jenkins_container(pod).get("ports") or ()}
    return int(ports.get("http", HTTP_PORT))


def stopped_containers(pod: Json) -> list[tuple[str, Json]]:
    """Each container that ended and should not have, with how it ended."""
    stopped = []
    for group in ("initContainerStatuses", "containerStatuses"):
        for status in maps_in(dig(pod, "status", group)):
            ending = dig(status, "state", "terminated")
            if dig(status, "state", "waiting", "reason") == "CrashLoopBackOff":
                ending = dig(status, "lastState", "terminated") or {"reason": "CrashLoopBackOff"}
            if ending is not None and (group == "containerStatuses" or ending.get("exitCode") != 0):
                stopped.append((status["name"], ending))
    return stopped


def secret_value(secret: Json | None, key: str) -> bytes | None:
    text = dig(secret, "data", key)
    return None if text is None else base64.b64decode(text)


def stale_token(secret: Json | None, pod: Json | None) -> str | None:
    """Why the operator would make a new API token. Tokens live in Jenkins home, as the pod does."""
    if not secret_value(secret, "token"):
        return "the Secret holds no API token yet"
    made = parse_time((secret_value(secret, "tokenCreationTime") or b"").decode(errors="replace"))
    if made is None:
        return "the API token's tokenCreationTime is missing or cannot be read"
    return "the API token is older than the pod" if pod and made < created_at(pod) else None
