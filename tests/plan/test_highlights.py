"""What a change is said to mean, from its two sides alone."""

import copy
import random

import pytest
import yaml

from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.highlights import highlights_of
from core.plan.reasons import Cause
from core.plan.values import Action, Change, Taken, Task
from tui.presentation.folding import folded
from tui.presentation.highlights import highlight_rows, of_several

GROUPS = {
    "Deployment StatefulSet DaemonSet": "apps/v1",
    "Role ClusterRole RoleBinding": "rbac.authorization.k8s.io/v1",
    "Ingress NetworkPolicy": "networking.k8s.io/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
    "CronJob": "batch/v1",
    "Prometheus": "monitoring.coreos.com/v1",
}


def task(kind, before, after, name="x", action=None):
    """Each side is the YAML of the object's fields, or None."""
    version = next((v for kinds, v in GROUPS.items() if kind in kinds.split()), "v1")

    def side(text):
        if text is not None:
            fields = yaml.safe_load(f"{{{text}}}")
            metadata = {"name": name, **fields.pop("metadata", {})}
            return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}

    old, new = side(before), side(after)
    action = action or (Action.UPDATE if old and new else Action.CREATE if new else Action.PRUNE)
    return Task(ObjectKey.of(old or new), action, before=old, after=new)


def said(*tasks):
    return [f"{each.topic} {each.text}" for each in highlights_of(tasks)]


def pods(container="", pod="", spec="", image="web:1"):
    main = ", ".join(filter(None, ("name: main", f"image: '{image}'", container)))
    return f"spec: {{template: {{spec: {{containers: [{{{main}}}], {pod}}}}}, {spec}}}"


def rules(*each):
    listed = (f"{{apiGroups: [''], verbs: [{v}], resources: [{r}], {x}}}" for v, r, x in each)
    return f"rules: [{', '.join(listed)}]"


def ports(spec):
    return f"spec: {{ports: [{{port: 80}}], {spec}}}"


CPU = "resources: {requests: {cpu: 250m}, limits: {memory: 512Mi}}"
HOST = "rules: [{host: a.example}]"
BOUND = "roleRef: {kind: ClusterRole, name: %s}, subjects: [%s]"
ANN, BOB = "{kind: User, name: ann}", "{kind: User, name: bob}"
PEER = "spec: {ingress: [{from: [{podSelector: {matchLabels: {a: b}}}]}]}"
CASES = {
    "a label is none": ("Deployment", pods(), f"metadata: {{labels: {{a: b}}}}, {pods()}", []),
    "a role gains a resource": (
        "Role",
        rules(("get", "pods", "")),
        rules(("get", "pods, secrets", "")),
        ["rights Role x: gains get on secrets"],
    ),
    "a wildcard had it": ("Role", rules(("'*'", "'*'", "")), rules(("get", "secrets", "")), []),
    "rules are only split": (
        "Role",
        rules(("get, list", "pods", "")),
        rules(("get", "pods", ""), ("list", "pods", "")),
        [],
    ),
    "a rule loses its names": (
        "Role",
        rules(("get", "secrets", "resourceNames: [a]")),
        rules(("get", "secrets", "")),
        ["rights Role x: gains get on secrets"],
    ),
    "what is grave is not cut off": (
        "Role",
        "",
        rules(("get", "a", ""), ("list", "b", ""), ("watch", "c", ""), ("create", "pods/exec", "")),
        ["rights Role x: gains create on pods/exec; get on a; and more"],
    ),
    "a role joins a built-in one": (
        "ClusterRole",
        "",
        "metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}",
        ["rights ClusterRole x: adds its rights to the role view"],
    ),
    "a binding gains a subject": (
        "RoleBinding",
        BOUND % ("view", ANN),
        BOUND % ("view", f"{ANN}, {BOB}"),
        ["rights RoleBinding x: gives ClusterRole view to User bob"],
    ),
    "a binding names another role": (
        "RoleBinding",
        BOUND % ("view", ANN),
        BOUND % ("admin", ANN),
        ["rights RoleBinding x: gives ClusterRole admin to User ann"],
    ),
    "another account": (
        "Deployment",
        pods(),
        pods(pod="serviceAccountName: root"),
        ["rights Deployment x: runs under the account root, no longer default"],
    ),
    "a Service goes outside": (
        "Service",
        ports(""),
        ports("type: LoadBalancer"),
        ["exposure Service x: exposes port 80 on a load balancer"],
    ),
    "a Service comes inside": ("Service", ports("type: NodePort"), ports(""), []),
    "a load balancer admits all": (
        "Service",
        ports("type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8]"),
        ports("type: LoadBalancer"),
        ["exposure Service x: its load balancer admits every address"],
    ),
    "a new Ingress": (
        "Ingress",
        None,
        f"spec: {{{HOST}}}",
        ["exposure Ingress x: exposes a.example"],
    ),
    "an Ingress loses TLS": (
        "Ingress",
        f"spec: {{{HOST}, tls: [{{hosts: [a.example]}}]}}",
        f"spec: {{{HOST}}}",
        ["exposure Ingress x: no longer has TLS for a.example"],
    ),
    "a route": (
        "HTTPRoute",
        None,
        "spec: {hostnames: [a.example], parentRefs: [{name: edge}]}",
        ["exposure HTTPRoute x: exposes a.example through edge"],
    ),
    "a policy opens": (
        "NetworkPolicy",
        PEER,
        "spec: {ingress: [{}]}",
        ["exposure NetworkPolicy x: allows more ingress"],
    ),
    "a policy closes": ("NetworkPolicy", "spec: {ingress: [{}]}", PEER, []),
    "a policy goes": (
        "NetworkPolicy",
        PEER,
        None,
        [
            "delete deletes NetworkPolicy x",
            "exposure NetworkPolicy x: is deleted, so it no longer limits traffic",
        ],
    ),
    "privileges": (
        "Deployment",
        pods(),
        pods("securityContext: {privileged: true}", "hostNetwork: true"),
        ["privilege Deployment x: runs privileged, shares the host's network"],
    ),
    "a restraint goes": (
        "Deployment",
        pods(pod="securityContext: {runAsNonRoot: true}"),
        pods(),
        ["privilege Deployment x: no longer has runAsNonRoot"],
    ),
    "a restraint moves": (
        "Deployment",
        pods(pod="securityContext: {runAsNonRoot: true}"),
        pods("securityContext: {runAsNonRoot: true}"),
        [],
    ),
    "pod security is lowered": (
        "Namespace",
        "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}",
        "",
        ["privilege Namespace x: lowers pod security from restricted to the default"],
    ),
    "a tag": (
        "Deployment",
        pods(image="r:5000/web:1"),
        pods(image="r:5000/web:2"),
        ["image r:5000/web:2 (was 1)"],
    ),
    "another registry": (
        "Deployment",
        pods(image="r/web:1"),
        pods(image="evil/web:1"),
        ["image evil/web:1 (was r/web:1)"],
    ),
    "an operator's image": (
        "Prometheus",
        "spec: {image: 'p:1'}",
        "spec: {image: 'p:2'}",
        ["image p:2 (was 1)"],
    ),
    "a CronJob's": (
        "CronJob",
        f"spec: {{jobTemplate: {{{pods()}}}}}",
        f"spec: {{jobTemplate: {{{pods(CPU, image='web:2')}}}}}",
        ["image web:2 (was 1)"],
    ),
    "scaling": (
        "Deployment",
        pods(CPU, spec="replicas: 2"),
        pods(CPU, spec="replicas: 5"),
        [
            "capacity in total: +3 pods; requests +750m CPU, +1.5Gi memory; limits +1.5Gi memory",
            "capacity Deployment x: scales from 2 to 5",
        ],
    ),
    "an autoscaler takes over": ("Deployment", pods(CPU, spec="replicas: 5"), pods(CPU), []),
    "a DaemonSet": (
        "DaemonSet",
        pods(CPU),
        pods(CPU.replace("250m", "100m")),
        ["capacity on each node: requests -150m CPU"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_said(name):
    kind, before, after, expected = CASES[name]
    assert said(task(kind, before, after)) == expected


def test_deletes_come_first_with_data_before_the_rest_and_without_renames():
    claim = ObjectKey("", "PersistentVolumeClaim", "", "data")
    tasks = [
        task("Deployment", pods(), pods(image="web:2")),
        task("ConfigMap", "", None, "a"),
        replace(task("ConfigMap", "", None, "b"), takes=(Taken(claim, "1", False),)),
        replace(task("ConfigMap", "", None, "old"), renamed_to=claim),
        task("ConfigMap", "", None, "kept", Action.KEEP),
    ]
    assert said(*tasks) == [
        "delete a delete takes along PersistentVolumeClaim data",
        "delete deletes 2 ConfigMaps: a, b",
        "image web:2 (was 1)",
    ]


def test_the_same_in_many_objects_is_said_once_and_names_them_all():
    tasks = [task("Deployment", pods(), pods(image="web:2"), name) for name in "abc"]
    (found,) = highlights_of(tasks)
    assert (found.text, len(found.objects)) == ("web:2 (was 1) in 3 objects", 3)
    assert [each.text for each in of_several([("eu", [found]), ("us", [])])] == [
        f"[eu] {found.text}"
    ]


def test_a_long_topic_is_cut_after_what_is_grave():
    tasks = [task("Role", None, rules(("get", f"r{n}", "")), f"n{n}") for n in range(20)]
    found = highlights_of([*tasks, task("Role", None, rules(("get", "secrets", "")))])
    rows = [row.text for row in highlight_rows(found, "--unfold")]
    assert (rows[0], rows[-1]) == (
        "Role x: gains get on secrets",
        "and 13 more; --unfold lists them",
    )
    assert len(list(highlight_rows(found, None))) == 21


def test_a_field_of_any_shape_is_no_fault():
    chance, junk = random.Random(1), [None, 1, True, "x", [], ["x"], [{}], [[]], {}, {"a": []}]

    def holders(value):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for name, item in items:
            if name not in ("kind", "apiVersion", "metadata"):
                yield value, name
                yield from holders(item) if isinstance(item, dict | list) else ()

    for kind, before, after, _ in [*CASES.values()] * 40:
        broken = copy.deepcopy(task(kind, before, after))
        if places := [p for side in (broken.before, broken.after) for p in holders(side or {})]:
            holder, name = chance.choice(places)
            holder[name] = chance.choice(junk)
            assert all(each.text for each in highlights_of([broken]))


def updates(count, *changes, **fields):
    keys = (ObjectKey("", "ConfigMap", "", f"c{n}") for n in range(count))
    return [
        Task(k, Action.UPDATE, changes=tuple(Change(*c) for c in changes), **fields) for k in keys
    ]


def test_folding_keeps_all_that_is_not_repeated():
    label = ("metadata.labels.v", "1", "2")
    odd = updates(1, label, ("data.a", "1", "2"))
    adopted = updates(1, label, reason=Cause.ADOPTED.of())
    folding = folded([*updates(3, label), *odd, *adopted])
    assert [(each.change.path, len(each.keys)) for each in folding.same] == [(label[0], 5)]
    assert [[change.path for change in each.changes] for each in folding.rest] == [["data.a"], []]


@pytest.mark.parametrize(
    "tasks", [updates(2, ("a", 1, 2)), updates(5, ("a", "(hidden)", "(hidden)"))]
)
def test_two_objects_and_masked_values_are_not_folded(tasks):
    assert (folded(tasks).same, folded(tasks).rest) == ((), tasks)
