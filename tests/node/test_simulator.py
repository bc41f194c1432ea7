"""The simulator tells the truth: each kind of pod reads the same there as on the real node."""

import time
from typing import NamedTuple

import pytest

from tests.node.machine import running
from tests.support.manifests import pod

PROBE = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 2}}
LACKING = {"envFrom": [{"configMapRef": {"name": "absent"}}]}
UNMOUNTED = {"volumeMounts": [{"name": "files", "mountPath": "/files"}]}
VOLUME = {"volumes": [{"name": "files", "configMap": {"name": "absent"}}]}
# They come and go too fast for every look to see them.
PASSING = {None, "ContainerCreating", "ErrImagePull"}


def case(name, script, simulated=None, policy="Always", spec=None, **container):
    """The pod for the node, and the same with the annotations that tell the simulator of it."""
    return running(pod(name, policy, spec, **(simulated or {})), script, **container)


CASES = [
    case("runs", "sleep 1000"),
    case("completes", "sleep 8", {"delay": "4s"}, "Never"),
    case("fails", "sleep 8; exit 3", {"exit_code": "3", "delay": "4s"}, "Never"),
    case("crashes", "sleep 8; exit 1", {"outcome": "crash", "delay": "4s"}),
    case("exits-zero", "sleep 8", {"outcome": "crash", "exit_code": "0", "delay": "4s"}),
    case("crashes-probed", "sleep 8; exit 1", {"outcome": "crash", "delay": "4s"}, **PROBE),
    case("unready", "sleep 1000", {"outcome": "unready"}, **PROBE),
    case("no-program", "", {"outcome": "no-program"}, command=["/absent"]),
    case("no-image", "", {"outcome": "image-pull"}, image="localhost:1/a", imagePullPolicy=None),
    case("no-variables", "sleep 1000", **LACKING),
    case("no-volume", "sleep 1000", spec=VOLUME, **UNMOUNTED),
    case("too-big", "", {"outcome": "pending"}, resources={"requests": {"cpu": "500"}}),
]
NAMES = [each["metadata"]["name"] for each in CASES]


class Life(NamedTuple):
    phase: str
    was_ready: bool
    waited_for: set
    endings: set
    warnings: set


def life_of(states, events):
    containers = [each for state in states for each in state.get("containerStatuses", ())]
    ends = [
        each[field].get("terminated") for each in containers for field in ("state", "lastState")
    ]
    return Life(
        states[-1]["phase"],
        any(each["ready"] for each in containers),
        {each["state"].get("waiting", {}).get("reason") for each in containers} - PASSING,
        {(end["exitCode"], end["reason"]) for end in ends if end},
        {event["reason"] for event in events if event["type"] == "Warning"},
    )


@pytest.fixture(scope="module")
def lives(kube, simulated):
    """Of every case, first on the node and then on the simulator."""
    places = [(each, each.create_namespace()) for each in (kube, simulated)]
    seen = [{name: [] for name in NAMES} for _ in places]

    def look():
        found = []
        for (cluster, namespace), states in zip(places, seen, strict=True):
            for each in cluster.list("v1", "Pod", namespace):
                states[each["metadata"]["name"]].append(each["status"])
            events = cluster.list("v1", "Event", namespace)
            about = {n: [e for e in events if e["involvedObject"]["name"] == n] for n in NAMES}
            found.append({name: life_of(states[name], about[name]) for name in NAMES})
        return found

    for body in CASES:
        for cluster, namespace in places:
            cluster.apply(body, namespace=namespace)
    # A crash loop shows its back-off only from the second restart on.
    end = time.monotonic() + 150
    while (found := look())[0] != found[1] and time.monotonic() < end:
        time.sleep(0.3)
    for cluster, namespace in places:
        cluster.delete("v1", "Namespace", namespace)
    kube.wait_for(lambda: not kube.list("v1", "Pod", places[0][1]), 90)
    return found


@pytest.mark.parametrize("name", NAMES)
def test_a_pod_lives_the_same_life(lives, name):
    real, simulated = lives
    assert simulated[name] == real[name]
