"""Everything that was read about one controller. The checks look at this and nothing else."""

from __future__ import annotations

from typing import TypeVar

from msgspec import Struct, field

from core.jenkins.controller import Controller
from core.jenkins.custom_resource import JenkinsResource
from core.jenkins.http import JenkinsError, Login
from core.model.keys import Json
from core.model.kinds import is_terminating
from core.secrets.redactor import Redactor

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


def readable(events: list[Json] | Skip) -> list[Json]:
    return [] if isinstance(events, Skip) else events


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
    redactor: Redactor  # for what the checks find; they match the real text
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
    def api_answers(self) -> bool:
        return isinstance(self.api, ObservedApi) and self.api.failure is None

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
