"""The files and flags of the control plane. Relative paths are within the sandbox's folder."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from core.sandbox.certificates import Authority, key_pem, new_key

CONTEXT = "sandbox"
ADMIN = "sandbox-admin"  # the user of the published kubeconfig
OWNER = "sandbox-owner"  # the program that started the sandbox
CONTROLLERS = "sandbox-controllers"
SIMULATOR = "sandbox-simulator"
USERS = (ADMIN, OWNER, CONTROLLERS, SIMULATOR)

EGRESS_SOCKET = "egress.sock"
FORWARDS_FILE = "forwards.json"
SIMULATOR_FILE = "simulator.json"
READY_FILE = "simulator.ready"

# Sockets in the private folder keep other users out. etcd wants their names as HOST:PORT.
_ETCD, _ETCD_PEER = "unix://etcd:1", "unix://etcd:2"

# These need real nodes, a cloud, storage drivers or metrics.
_CONTROLLERS_OFF = (
    "nodelifecycle",
    "nodeipam",
    "route",
    "service",
    "cloud-node-lifecycle",
    "attachdetach",
    "persistentvolume-expander",
    "horizontalpodautoscaling",
)


def kubeconfig(url: str, ca: bytes, user: str, token: str) -> dict[str, Any]:
    cluster = {"server": url, "certificate-authority-data": base64.b64encode(ca).decode()}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": user}}],
    }


def write_json(path: Path, content: Any) -> None:
    draft = path.with_name(path.name + ".new")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(content, indent=2))
    draft.replace(path)


def write_server_files(folder: Path, tokens: Mapping[str, str]) -> None:
    authority = Authority.create(folder)
    (folder / "apiserver.pem").write_bytes(authority.server_pem("127.0.0.1", "localhost"))
    (folder / "service-accounts.key").write_bytes(key_pem(new_key()))
    (folder / "tokens.csv").write_text(
        "".join(f"{token},{user},{user},system:masters\n" for user, token in tokens.items())
    )
    # Every connection that the API server opens, but for etcd's, goes to the simulator.
    proxy = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": EGRESS_SOCKET}}}
    write_json(
        folder / "egress.json",
        {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [
                {"name": name, "connection": proxy} for name in ("cluster", "controlplane")
            ],
        },
    )
    write_json(
        folder / "audit-policy.json",
        {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [
                {"level": "None", "users": [CONTROLLERS, SIMULATOR, "system:apiserver"]},
                # The body of a delete holds its preconditions and dryRun, and no Secret.
                {"level": "Request", "verbs": ["delete", "deletecollection"]},
                {"level": "Metadata"},
            ],
        },
    )


def etcd_flags() -> list[str]:
    return [
        "--data-dir=etcd-data",
        f"--listen-client-urls={_ETCD}",
        f"--advertise-client-urls={_ETCD}",
        f"--listen-peer-urls={_ETCD_PEER}",
        f"--initial-advertise-peer-urls={_ETCD_PEER}",
        f"--initial-cluster=default={_ETCD_PEER}",
        "--unsafe-no-fsync",
        f"--quota-backend-bytes={8 * 2**30}",
        "--snapshot-count=10000",
        # A lone member elects itself after one timeout.
        "--heartbeat-interval=20",
        "--election-timeout=100",
        "--logger=zap",
        "--log-level=error",
    ]


def api_server_flags(port: int, *, audit: bool, webhooks: bool) -> list[str]:
    # No controller would lift the taint of a new node.
    plugins_off = ["TaintNodesByCondition"]
    if not webhooks:
        plugins_off += ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"]
    flags = [
        f"--etcd-servers={_ETCD}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--tls-cert-file=apiserver.pem",
        "--tls-private-key-file=apiserver.pem",
        "--client-ca-file=ca.crt",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--allow-privileged",
        "--service-account-key-file=service-accounts.key",
        "--service-account-signing-key-file=service-accounts.key",
        "--service-account-issuer=https://127.0.0.1",
        "--service-cluster-ip-range=127.77.0.0/16",
        "--egress-selector-config-file=egress.json",
        "--kubelet-preferred-address-types=InternalIP",
        f"--disable-admission-plugins={','.join(plugins_off)}",
        "--profiling=false",
    ]
    if audit:
        flags += [
            "--audit-policy-file=audit-policy.json",
            "--audit-log-path=audit.log",
            "--audit-log-maxsize=100000",  # megabytes: never rotated under a reader
        ]
    return flags


def controller_flags() -> list[str]:
    return [
        "--kubeconfig=controllers.kubeconfig",
        "--secure-port=0",
        "--leader-elect=false",
        "--root-ca-file=ca.crt",
        "--service-account-private-key-file=service-accounts.key",
        "--flex-volume-plugin-dir=volume-plugins",  # its default is made under /usr
        "--kube-api-qps=500",
        "--kube-api-burst=1000",
        "--pvclaimbinder-sync-period=5s",
        f"--controllers=*,{','.join('-' + name for name in _CONTROLLERS_OFF)}",
    ]
