"""Hand edits as people make them with kubectl, and files as people save them."""

import copy
import re

from core.secrets.fields import CREDENTIAL_NAME

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")


def hand_edit(chance, written, live):
    """The edit's name, the edited object, and the old texts that a removed line may hold."""
    body = copy.deepcopy(live)
    edits = {"ConfigMap": [data, label], "Service": [annotation, label]}.get(
        body["kind"],
        [
            image,
            image,
            replicas,
            variable,
            new_variable,
            no_variable,
            limit,
            argument,
            probe,
            pod_annotation,
            toleration,
            label,
        ],
    )
    for edit in chance.sample(edits, len(edits)):
        if (old := edit(chance, written, body, chance.randrange(2, 10**6))) is not None:
            return edit.__name__, body, [str(each) for each in old]
    raise AssertionError("a label can always be added")


def _container(chance, *bodies):
    listed = [body["spec"]["template"]["spec"]["containers"] for body in bodies]
    name = chance.choice(listed[0])["name"]
    return [next(each for each in items if each["name"] == name) for items in listed]


def _harmless(names):
    return [name for name in names if not CREDENTIAL_NAME.search(name)]


def image(chance, written, body, number):
    (container,) = _container(chance, body)
    name, tag = re.fullmatch(r"(.*?)(?::([^:/@]*))?(?:@.*)?", container["image"]).groups("")
    container["image"] = f"{name}:{chance.choice(['1.', 'v', '2.0.'])}{number}"
    return [name, tag or "tag", 'tag: ""']


def replicas(chance, written, body, number):
    if "replicas" not in written["spec"]:
        return None
    body["spec"]["replicas"] = 3 - min(old := body["spec"]["replicas"], 2)
    return [old]


def variable(chance, written, body, number):
    (container,) = _container(chance, body)
    plain = [
        each for each in container.get("env", ()) if each.get("value") and _harmless([each["name"]])
    ]
    if not plain:
        return None
    chosen = chance.choice(plain)
    old, chosen["value"] = (
        chosen["value"],
        chance.choice([str(number), f"on: {number}", f"v{number}"]),
    )
    return [old]


def new_variable(chance, written, body, number):
    env = _container(chance, body)[0].setdefault("env", [])
    place = chance.choice([len(env), len(env), 0])
    env.insert(place, {"name": f"FIX_{number}", "value": chance.choice(["yes", "1.10", "a b"])})
    return []


def no_variable(chance, written, body, number):
    env = _container(chance, body)[0].get("env", [])
    if len(env) < 2:
        return None
    return re.findall(r"[\w.-]+", str(env.pop(chance.randrange(len(env)))))


def limit(chance, written, body, number):
    limits = _container(chance, body)[0]["resources"].setdefault("limits", {})
    old, limits["memory"] = limits.get("memory", "limits"), f"{5001 + 2 * (number % 999)}Mi"
    return [old]


def argument(chance, written, body, number):
    (container,) = _container(chance, body)
    container.setdefault("args" if "args" in container else "command", []).append(f"--n={number}")
    return ["args", "command"]


def probe(chance, written, body, number):
    (container,) = _container(chance, body)
    if "readinessProbe" not in container:
        return None
    container["readinessProbe"]["timeoutSeconds"] += 1 + number % 5
    return ["timeoutSeconds", "value"]


def pod_annotation(chance, written, body, number):
    return annotation(chance, written, body["spec"]["template"], number)


def toleration(chance, written, body, number):
    tolerations = body["spec"]["template"]["spec"].setdefault("tolerations", [])
    tolerations.append({"key": f"pool-{number}", "operator": "Exists"})
    return []


def annotation(chance, written, body, number):
    body["metadata"].setdefault("annotations", {})[f"example.com/fix-{number}"] = "true"
    return []


def label(chance, written, body, number):
    body["metadata"].setdefault("labels", {})[f"fix-{number}"] = str(number)
    return []


def data(chance, written, body, number):
    fields = body.setdefault("data", {})
    key = chance.choice([*_harmless(fields), f"new.{number}"])
    old = fields.get(key, "")
    fields[key] = f"{old}# {number}\n" if old.endswith("\n") else str(number)
    return [key, old.strip() or key]


def as_people_save(chance, data):
    lines = data.decode().rstrip("\n").split("\n")
    text = "\n".join(["# Reviewed.  ", *lines, "", "# The end."]) + chance.choice(["\n", ""])
    return text.replace("\n", chance.choice(["\n", "\r\n"])).encode(
        chance.choice(["utf-8", "utf-8-sig"])
    )
