"""A validating admission policy for one namespace."""

import contextlib

from tests.support.manifests import manifest
from tests.support.tools import needs_kubernetes

API = "admissionregistration.k8s.io/v1"


def policy(namespace, resource, expression, operations=("CREATE", "UPDATE")):
    """The policy and its binding."""
    needs_kubernetes(30, "admission policies")
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": list(operations)}
    constraints = {
        "resourceRules": [rule | {"resources": [resource]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
    }
    checks = [{"expression": expression, "message": "not on my watch"}]
    spec = {"matchConstraints": constraints, "validations": checks}
    binding = {"policyName": namespace, "validationActions": ["Deny"]}
    return (
        manifest(API, "ValidatingAdmissionPolicy", namespace, spec=spec),
        manifest(API, "ValidatingAdmissionPolicyBinding", namespace, spec=binding),
    )


@contextlib.contextmanager
def in_force(kube, bodies):
    for body in bodies:
        kube.apply(body)
    try:
        yield
    finally:
        for body in bodies:
            kube.delete(API, body["kind"], body["metadata"]["name"])
