"""Whatever road an object took to a commit, it equals a first sync, or the plan says how not."""

import contextlib
import itertools
import json
import re

import pytest

from tests.support.kube import PATCH_TYPES, ApiError
from tests.sweeps.fields import at, content, differences, dotted, locate, without
from tests.sweeps.samples import OTHER_VERSION, SAMPLES, sample
from tests.sweeps.schema_edits import SchemaEdits, accepted, edited
from tests.sweeps.sweep import Finding, gist, sweep

FLAGS = (
    "--allow-replace",
    "--allow-dangerous",
    "--force-conflicts",
    "--inventory-policy=adopt_all",
)
SYNC = {"do": "sync"}
HAND_EDITS = ("kubectl-edit", "kubectl-edit", "operator", "kubectl apply", "kubectl replace")
TURNS = 4
# A list item without its key, or a set with a repeat, can be created but never applied.
NEVER_APPLIED = ("an element that omits", "duplicate entries for key [=")
# What the server or a controller picks anew for each object.
ALLOCATED = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|127\.77\.\d+\.\d+|(?<=[nN]odePort\": )3\d{4}"
)
# What the volume controller notes of a claim is status in all but name.
BINDING = re.compile(r"(pv|volume|volume\.beta)\.kubernetes\.io/")


def in_git(body, step):
    if step["do"] == "version":
        return body | {"apiVersion": OTHER_VERSION[body["apiVersion"]]}
    return edited(body, step)


def history(kube, kind, chance):
    body, places, steps = sample(kind, "sample"), [], [{"kind": kind}]
    by_hand = chance.random() < 0.6
    for turn in range(TURNS):
        for _ in range(chance.randint(1, 4)):
            who = chance.choice(HAND_EDITS) if by_hand and turn and chance.random() < 0.4 else "git"
            edits = SchemaEdits(kube, body, chance)
            tries = ({"do": who, **edits.edit(body, places)} for _ in range(15))
            if body["apiVersion"] in OTHER_VERSION and chance.random() < 0.2:
                tries = [{"do": "version"}]
            for step in tries:
                if (changed := in_git(body, step)) != body and accepted(kube, changed):
                    steps.append(step)
                    places += [step["set"]] if "set" in step else []
                    body = changed if step["do"] in ("git", "version") else body
                    break
        steps.append(SYNC)
        if by_hand and chance.random() < 0.15:
            steps.append({"do": "restore"})
    return steps


class Subject:
    """One object on its way through a history."""

    def __init__(self, site, name, steps):
        self.site, self.kube = site, site.kube
        self.git = sample(steps[0]["kind"], name)
        self.label = f"{self.git['kind']}/{name}"
        self.steps = iter(steps[1:])
        self.touched = False
        self.findings = []

    def path(self, site):
        name = self.git["metadata"]["name"]
        return self.kube.path(self.git["apiVersion"], self.git["kind"], name, site.namespace)

    def advance(self):
        for step in itertools.takewhile(SYNC.__ne__, self.steps):
            if step["do"] not in ("git", "version"):
                with contextlib.suppress(ApiError):  # people's edits are refused too
                    self.by_hand(step)
                    self.touched = True
            elif accepted(self.kube, changed := in_git(self.git, step)):
                self.git = changed

    def by_hand(self, step):
        path, request = self.path(self.site), self.kube.request
        live = request("GET", path)
        del live["metadata"]["resourceVersion"]
        if step["do"] == "restore":
            request("PATCH", path, {"metadata": {"managedFields": [{}]}}, PATCH_TYPES["merge"])
        elif step["do"] == "kubectl apply":
            self.kube.apply(edited(self.git, step), "kubectl", self.site.namespace)
        elif step["do"] == "kubectl replace":
            marks = {"name": live["metadata"]["name"]}
            for field in ("labels", "annotations"):  # but for what controllers noted
                held = live["metadata"].get(field, {})
                marks[field] = {k: v for k, v in held.items() if "kubernetes.io/" not in k}
            body = edited(self.git | {"metadata": marks}, step)
            if accepted(self.kube, body):
                place = (body["apiVersion"], body["kind"], marks["name"], self.site.namespace)
                self.kube.delete(*place, wait=True)
                request("POST", path.rpartition("/")[0], body, fieldManager="kubectl-replace")
        else:
            changed = edited(live, step)
            patch = [
                {"op": "add", "path": f"/{name}", "value": value}
                for name, value in changed.items()
                if value != live.get(name)
            ] + [{"op": "remove", "path": f"/{name}"} for name in live.keys() - changed.keys()]
            request("PATCH", path, patch, PATCH_TYPES["json"], fieldManager=step["do"])

    def found(self, kind, detail):
        road = "after other writers" if self.touched else "by Git alone"
        self.findings.append(Finding(f"{kind}, {road}", f"{self.label}: {detail}"))

    def settled(self, site):
        def read():
            body = self.kube.request("GET", self.path(site))
            waits = body["kind"] == "PersistentVolumeClaim" and body["status"]["phase"] != "Bound"
            return None if waits and next(patience) < 40 else body

        patience = itertools.count()
        body = content(self.kube.wait_for(read))
        noted = body["metadata"].get("annotations", {})
        body["metadata"]["annotations"] = {k: v for k, v in noted.items() if not BINDING.match(k)}
        if body["kind"] == "PersistentVolumeClaim" and not self.git["spec"].get("volumeName"):
            body["spec"].pop("volumeName", None)
        text = json.dumps(body).replace(site.namespace, "here")
        return json.loads(ALLOCATED.sub("0", text))

    def compare(self, task, fresh):
        if task["action"] != "unchanged":
            fields = [change["path"].rpartition(".")[2] for change in task["changes"]]
            self.found(f"never in sync: {fields[:1]}", f"{task['reason']} {task['changes']}")
            return
        named = [each["path"] for each in task.get("surplus", ())]
        for path in named:
            place = locate(self.git, path)
            if (
                place is not None
                and at(self.git, place)
                and not isinstance(at(self.git, place), list)
            ):
                self.found("a field that Git sets is called surplus", path)
        old, new = (without(self.settled(site), named) for site in (self.site, fresh))
        for place, live, first in differences(old, new):
            field = [step for step in place if isinstance(step, str)][-1]
            field = "a key" if field in ("alpha", "beta", "gamma") else field
            detail = f"{dotted(place)} is {live}, and {first} when new; named: {named}"
            self.found(f"unnamed difference in {field}", detail)
            return


def sync_all(site, subjects):
    """Syncs, and returns those that it went well for. The rest are left out from then on."""
    site.commit(*(each.git for each in subjects))
    flags = (*FLAGS, "--no-prune")
    while subjects:
        result = site.run("sync", "--yes", "--no-wait", "--timeout", "30s", *flags)
        if result.code == 0:
            break
        lines = [
            line for line in result.err.splitlines() if re.search("fail|blocked|unknown", line)
        ]
        for each in (before := subjects):
            name = each.git["metadata"]["name"]
            if said := [line for line in lines if re.search(rf"/{name}\b", line)]:
                if not any(sign in said[-1] for sign in NEVER_APPLIED):
                    each.found(f"refused: {gist(said[-1].partition(name)[2])}", said[-1])
                subjects = [other for other in subjects if other is not each]
        assert subjects != before, result.text
        site.commit(*(each.git for each in subjects))
    return subjects


@pytest.mark.slow
def test_in_sync_means_as_if_new(own_kube, new_site):
    def invent(chance):
        return [history(own_kube, kind, chance) for kind in SAMPLES]

    def play(cases):
        with new_site() as site, new_site() as fresh:
            everyone = going = [Subject(site, f"o{n}", steps) for n, steps in enumerate(cases)]
            for _ in range(max((steps[:-1].count(SYNC) + 1 for steps in cases), default=0)):
                for each in going:
                    each.advance()
                going = sync_all(site, going)
            if going := sync_all(fresh, going):
                tasks = site.tasks(*FLAGS, "--no-prune")
                verified = site.run("sync", "--dry-run", *FLAGS, "--no-prune").out
                for each in going:
                    task = tasks[each.label]
                    each.compare(task, fresh)
                    written = re.search(rf"(update|replace) .*/{task['name']}\b", verified)
                    if written and task["action"] == "unchanged":
                        each.found("plan and dry-run disagree", verified)
        return [each.findings for each in everyone]

    sweep(invent, play, short_run=[1])
