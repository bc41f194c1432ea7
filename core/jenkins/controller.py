"""A controller that was found, however it was installed."""

from __future__ import annotations

from functools import cached_property

from msgspec import Struct

from core.config.values import JenkinsConfig
from core.jenkins.custom_resource import JenkinsResource
from core.jenkins.values import title_of
from core.model.keys import Json, ObjectKey, labels_of
from core.model.resources import Resource

JENKINSES = Resource("jenkins.io", "v1alpha2", "Jenkins", "jenkins")
STATEFUL_SETS = Resource("apps", "v1", "StatefulSet", "statefulsets")
DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments")
SERVICES = Resource("", "v1", "Service", "services")
SERVICE_ACCOUNTS = Resource("", "v1", "ServiceAccount", "serviceaccounts")
ROLES = Resource("rbac.authorization.k8s.io", "v1", "Role", "roles")
ROLE_BINDINGS = Resource("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings")

SIMULATED_LABEL = "sandbox.gitops-tui/simulated"


class Controller(Struct, frozen=True, dict=True):
    name: str
    namespace: str = ""
    body: Json | None = None  # the Jenkins resource or the StatefulSet; None at a plain URL
    entry: JenkinsConfig | None = None

    @classmethod
    def of(cls, body: Json) -> Controller:
        key = ObjectKey.of(body)
        return cls(key.name, key.namespace, body)

    @cached_property
    def jenkins(self) -> JenkinsResource | None:
        is_resource = self.body is not None and self.body["kind"] == JENKINSES.kind
        return JenkinsResource(self.body) if self.body and is_resource else None

    @property
    def has_bare_pod(self) -> bool:
        """Whether the operator itself makes and deletes the pod."""
        return self.jenkins is not None and not self.jenkins.uses_deployment

    @property
    def installed_by(self) -> str:
        return "operator" if self.jenkins else "helm" if self.body else "url"

    @property
    def key(self) -> ObjectKey | None:
        return ObjectKey.of(self.body) if self.body else None

    @property
    def title(self) -> str:
        return title_of(self.namespace, self.name)

    @property
    def pod_name(self) -> str:
        return self.jenkins.pod_name if self.jenkins else f"{self.name}-0"

    @property
    def simulated(self) -> bool:
        return labels_of(self.body).get(SIMULATED_LABEL) == "true"

    def answers_to(self, name: str) -> bool:
        return name in (self.name, self.title)
