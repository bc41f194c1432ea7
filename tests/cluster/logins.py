"""Who the server takes a kubeconfig for, by our login and by kubectl's."""

import json
import subprocess
import sys

from core.cluster.connection import connect
from core.cluster.kubeconfig import load_target
from tests.support.tools import needs_kubernetes

REVIEW = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


def kubectl_is(path):
    """None if kubectl cannot log in."""
    needs_kubernetes(28, "SelfSubjectReview")
    command = ["kubectl", "--kubeconfig", path, "auth", "whoami", "-o", "json"]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    return None if done.returncode else json.loads(done.stdout)["status"]["userInfo"]["username"]


async def who_is(path):
    needs_kubernetes(28, "SelfSubjectReview")
    transport = connect(load_target(path and str(path), None)).transport
    try:
        return (await transport.request("POST", REVIEW, body={}))["status"]["userInfo"]
    finally:
        await transport.close()


def plugin(code):
    version = "client.authentication.k8s.io/v1"
    return {"exec": {"apiVersion": version, "command": sys.executable, "args": ["-c", code]}}


def token_plugin(path):
    return plugin(
        f"import json; print(json.dumps({{'status': {{'token': open({str(path)!r}).read()}}}}))"
    )
