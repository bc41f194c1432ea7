"""What differs in the whole cluster after a sync is what its plan listed."""

import contextlib
import functools
import itertools
import re

from core.model.kinds import RUN_ANNOTATION
from tests.support.kube import ApiError
from tests.support.manifests import manifest
from tests.support.site import annotated, placed
from tests.support.webhook import Denied, webhook
from tests.sweeps.fields import at, content, differences, dotted, locate, without
from tests.sweeps.samples import SAMPLES, sample
from tests.sweeps.schema_edits import SchemaEdits, accepted, edited
from tests.sweeps.sweep import Finding, gist, sweep

KINDS = ["ConfigMap", "Secret", "Widget", "Deployment", "StatefulSet", "Service", "Job"]
KINDS += ["PersistentVolumeClaim", "ServiceAccount"]
HOOKED = ["configmaps", "secrets", "widgets", "deployments", "statefulsets", "services"]
FLAGS = ["--allow-replace", "--allow-dangerous", "--force-conflicts", "--remove-surplus"]
MUTATIONS = ["label", "image", "sidecar", "stamp", "deny"]
HOOKS = [
    *({"argocd.argoproj.io/hook": phase} for phase in ("PreSync", "Sync", "PostSync", "SyncFail")),
    {"argocd.argoproj.io/hook": "PreSync,PostSync"},
    {"helm.sh/hook": "pre-install,pre-upgrade"},
    {"helm.sh/hook": "post-upgrade"},
]
POLICIES = ["BeforeHookCreation", "BeforeHookCreation", "HookSucceeded", "HookFailed"]
STAMP = "sweep.example/written"
PROVISIONER = "volume.kubernetes.io/storage-provisioner"
# Controllers make these from other objects: a plan tells of them in words.
DERIVED = {"Pod", "ReplicaSet", "ControllerRevision", "Endpoints", "EndpointSlice", "IPAddress"}
DERIVED |= {"Event", "Lease", "PersistentVolume", "Node", "ComponentStatus"}
NEVER_HEALTHY = re.compile(r"/(ours-\d): failed: timed out \(.*?\): (?!terminating)")
IN_EVERY_NAMESPACE = ("default", "kube-root-ca.crt")


@functools.cache
def collections(kube):
    groups = kube.request("GET", "/apis")["groups"]
    versions = ["v1", *(group["preferredVersion"]["groupVersion"] for group in groups)]
    return [
        (version, resource["kind"])
        for version in versions
        for resource in kube.request("GET", f"/api{'s' * ('/' in version)}/{version}")["resources"]
        if "list" in resource["verbs"] and resource["kind"] not in DERIVED
    ]


def key_of(body):
    named = body.get("metadata", body)
    return body["kind"], named.get("namespace") or "", named["name"]


def snapshot(kube, leaving):
    """Every object once the controllers are done, but for namespaces that were leaving."""

    def settled():
        found = {
            key_of(body): body
            for collection in collections(kube)
            for body in kube.list(*collection)
            if leaving.isdisjoint(key_of(body)[1:])
            and "gitops-tui/state" not in body["metadata"].get("labels", {})
        }
        about = [body["metadata"] for body in found.values()]
        owners = {owner["uid"] for each in about for owner in each.get("ownerReferences", ())}
        busy = any("deletionTimestamp" in each for each in about) or any(map(binds, found.values()))
        return found if owners <= {each["uid"] for each in about} and not busy else None

    return kube.wait_for(settled, 120, "the garbage collector and the volume controller")


def binds(body):
    """The volume controller has yet to write to this claim."""
    if body["kind"] != "PersistentVolumeClaim" or body["status"]["phase"] != "Pending":
        return False
    spec = body["spec"]
    if spec.get("storageClassName") != "sandbox" or spec.get("volumeName"):
        return False
    # One that names an attributes class is handed to the provisioner, and gets no further.
    is_handed_on = PROVISIONER in body["metadata"].get("annotations", {})
    return not (spec.get("volumeAttributesClassName") and is_handed_on)


def first_body(kind, name):
    body = sample(kind, name)
    if kind != "StatefulSet":
        return body
    claims = [{"metadata": {"name": "data"}, "spec": SAMPLES["PersistentVolumeClaim"]["spec"]}]
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    return body | {"spec": body["spec"] | policy | {"volumeClaimTemplates": claims}}


def story(kube, chance):
    """Object `name` is of the kind KINDS[name], in Git or as a stranger's."""
    names = chance.sample(range(len(KINDS)), 5)
    git = {name: first_body(KINDS[name], "sample") for name in names}
    steps = [{"do": "start"}, *({"do": "add", "name": name} for name in names)]
    steps += [{"do": "add namespace"}] * (chance.random() < 0.3)
    flags = []
    for _ in range(4):
        steps.append({"do": "sync", "flags": flags})
        flags = [flag for flag in FLAGS if chance.random() < 0.7]
        for _ in range(chance.randint(2, 6)):
            move, name = chance.random(), chance.choice(names)
            if move < 0.3:
                owned = chance.choice([f"ours-{chance.choice(names)}", "theirs-0", "theirs-7"])
                owner = chance.choice([f"ours-{name}"] * 4 + ["theirs-0", "theirs-7"])
                steps.append({"do": "own", "owner": owner, "owned": owned})
            elif move < 0.42:
                steps.append({"do": "webhook", "mutation": chance.choice(MUTATIONS)})
            elif move < 0.46:
                steps.append({"do": chance.choice(["remove namespace", "occupy namespace"])})
            elif name not in git:
                git[name] = first_body(KINDS[name], "sample")
                steps.append({"do": "add", "name": name})
            elif move < 0.62:
                del git[name]
                steps.append({"do": "remove", "name": name})
            elif move < 0.78:
                policy = {"argocd.argoproj.io/hook-delete-policy": chance.choice(POLICIES)}
                marks = chance.choice([*(hook | policy for hook in HOOKS), {}])
                steps.append({"do": "hook", "name": name, "marks": marks})
            else:
                edits = SchemaEdits(kube, git[name], chance)
                for edit in (edits.edit(git[name], []) for _ in range(15)):
                    if accepted(kube, changed := edited(git[name], edit)):
                        by_hand = chance.random() < 0.25
                        git[name] = git[name] if by_hand else changed
                        steps.append({"do": "hand" if by_hand else "edit", "name": name, **edit})
                        break
    return [*steps, {"do": "sync", "flags": flags}]


class World:
    def __init__(self, site):
        self.site, self.kube = site, site.kube
        self.annex = f"{site.namespace}-annex"
        self.git = {"anchor": sample("ConfigMap", "anchor")}
        self.hooks = {}  # annotations by name
        self.edited = set()
        self.mutations, self.clock = set(), itertools.count()
        self.findings = []
        namespaces = self.kube.list("v1", "Namespace")
        self.leaving = {key_of(ns)[2] for ns in namespaces if "deletionTimestamp" in ns["metadata"]}

    def admit(self, body):
        metadata = body["metadata"]
        if not metadata["name"].startswith("ours-") or "deletionTimestamp" in metadata:
            return
        if "deny" in self.mutations and "uid" not in metadata:
            raise Denied("nothing new here")
        if "label" in self.mutations:
            metadata.setdefault("labels", {})["injected"] = "yes"
        if "stamp" in self.mutations:
            metadata.setdefault("annotations", {})[STAMP] = str(next(self.clock))
        if containers := body.get("spec", {}).get("template", {}).get("spec", {}).get("containers"):
            if "image" in self.mutations:
                containers[0]["image"] = "mirror.invalid/" + containers[0]["image"].split("/")[-1]
            if "sidecar" in self.mutations and all(c["name"] != "sidecar" for c in containers):
                containers.append({"name": "sidecar", "image": "example.invalid/sidecar:1"})

    def live(self, name):
        """A stranger's object is made when it is first wanted."""
        body = first_body(KINDS[int(name.partition("-")[2])], name)
        found = self.kube.get(body["apiVersion"], body["kind"], name, self.site.namespace)
        wanted = not found and name.startswith("theirs")
        return self.kube.apply(body, "stranger", self.site.namespace) if wanted else found

    def patch(self, live, patch, manager):
        place = (live["apiVersion"], live["kind"], live["metadata"]["name"], self.site.namespace)
        with contextlib.suppress(ApiError):  # other people's edits are refused too
            self.kube.patch(*place, patch, manager=manager, type="json")

    def take(self, step):
        name = f"ours-{step.get('name')}"
        match step["do"]:
            case "add":
                self.git[name] = first_body(KINDS[step["name"]], name)
            case "remove":
                self.git.pop(name, None)
            case "edit" if name in self.git:
                if accepted(self.kube, changed := edited(self.git[name], step)):
                    self.git[name] = changed
                    self.edited.add(name)
            case "hand" if live := self.live(name):
                self.edited.add(name)
                changed = edited(live, step)
                patch = [{"op": "add", "path": f"/{k}", "value": v} for k, v in changed.items()]
                self.patch(live, patch, "kubectl-edit")
            case "own" if step["owner"] != step["owned"]:
                self.own(self.live(step["owner"]), self.live(step["owned"]))
            case "hook":
                self.hooks[name] = step["marks"]
            case "webhook":
                self.mutations ^= {step["mutation"]}
            case "add namespace":
                self.git["annex"] = manifest("v1", "Namespace", self.annex)
            case "remove namespace":
                self.git.pop("annex", None)
            case "occupy namespace" if self.kube.get("v1", "Namespace", self.annex):
                owner = self.kube.get("v1", "Namespace", self.site.namespace)
                body = placed(sample("PersistentVolumeClaim", "theirs"), self.annex)
                body["metadata"]["ownerReferences"] = [reference(owner)]
                self.kube.apply(body, "stranger")
            case "sync":
                self.sync(step["flags"])

    def own(self, owner, owned):
        if owner and owned:
            known = owned["metadata"].get("ownerReferences", [])
            value = known + [reference(owner)] * (reference(owner) not in known)
            patch = [{"op": "add", "path": "/metadata/ownerReferences", "value": value}]
            self.patch(owned, patch, "operator")

    def found(self, kind, detail):
        self.findings.append(Finding(kind, detail))

    def sync(self, flags):
        self.site.commit(*(annotated(b, self.hooks.get(name)) for name, b in self.git.items()))
        before = snapshot(self.kube, self.leaving)
        plan = self.site.plan(*flags)
        waits = ("--no-wait", "--timeout", "90s")
        result = self.site.run("sync", "--approve", plan["digest"], *waits, *flags)
        after = snapshot(self.kube, self.leaving)
        stuck = any(task["action"] in ("blocked", "unknown") for task in plan["tasks"])
        refused = stuck or plan["obstacles"] or (plan["dangers"] and FLAGS[1] not in flags)
        # A random edit can spoil a workload, and a sync that must wait for it rightly fails.
        gave_up = not self.edited.isdisjoint(NEVER_HEALTHY.findall(result.err))
        if result.code != bool(refused or gave_up):
            planned = [task for task in plan["tasks"] if task["action"] != "unchanged"]
            last = result.err.strip().rpartition("\n")[2]
            self.found(f"exit {result.code}: {gist(last)}", f"{result.text}planned: {planned}")
        # A hook's first task has its changes and its takes.
        running = [t for t in reversed(plan["tasks"]) if gave_up or t["phase"] != "SyncFail"]
        after_failure = {key_of(task) for task in plan["tasks"] if task["phase"] == "SyncFail"}
        tasks = {} if refused else {key_of(task): task for task in running}
        if result.code == 0 and (changed := self.changed_hooks(flags)):
            self.found("a hook is still a difference after its run", str(changed))
        taken = {key_of(each) for task in tasks.values() for each in task.get("takes", ())}
        for key in sorted(before.keys() | after.keys()):
            old, new, task = before.get(key), after.get(key), tasks.get(key, {})
            action, what = task.get("action"), f"{key[0]} {key[2]}"
            if old and new and old["metadata"]["uid"] == new["metadata"]["uid"]:
                if result.code == 0 and (action in ("prune", "replace") or key in taken):
                    deleting = [each for each in tasks.values() if each["takes"]]
                    detail = f"{new['metadata']}, by {task or deleting}\n{result.text}"
                    self.found("a listed delete did not happen", detail)
                survivors = {body["metadata"]["uid"] for body in after.values()}
                self.compare(old, new, task, survivors, done=result.code == 0)
            elif key[2] in IN_EVERY_NAMESPACE or (not old and key[2].startswith("data-ours")):
                continue
            elif action == "hook":
                was_hook = old and RUN_ANNOTATION in old["metadata"].get("annotations", {})
                if old and not (was_hook or task["reason"]):
                    self.found("an object became a hook in silence", f"{what}: {task}")
            elif old and action not in ("prune", "replace") and key not in taken:
                whose = "ours" if key[2].startswith("ours") else "somebody else's"
                self.found(f"unlisted delete of {whose}", f"{what}\n{result.text}")
            elif not new and key[2] in self.git and key not in after_failure:
                self.found("deleted though it is in Git", f"{what}\n{result.text}")
            elif new and not old and action != "create":
                self.found("unlisted creation", what)

    def changed_hooks(self, flags):
        tasks = self.site.plan(*flags)["tasks"] if any(self.hooks.values()) else ()
        return [t for t in tasks if t["action"] == "hook" and "has changed" in (t["reason"] or "")]

    def compare(self, old, new, task, survivors, done):
        what = f"{old['kind']} {old['metadata']['name']}"
        changes = task.get("changes", ()) if task.get("action") in ("update", "hook") else ()
        old, new = content(old), content(new)
        for side in (old, new):
            # The collector drops a dead owner; the stamp's value cannot be known ahead.
            owners = side["metadata"].get("ownerReferences", ())
            side["metadata"]["ownerReferences"] = [o for o in owners if o["uid"] in survivors]
            if side["metadata"]["name"].startswith("data-ours"):  # its retention policy decides
                side["metadata"]["ownerReferences"] = []
            side["metadata"].get("annotations", {}).pop(STAMP, None)
            side["metadata"].get("annotations", {}).pop(RUN_ANNOTATION, None)
        paths = [change["path"] for change in changes]
        for place, was, now in differences(without(old, paths), without(new, paths)):
            field = [step for step in place if isinstance(step, str)][-1]
            detail = f"{what}: {dotted(place)} went from {was} to {now}; listed: {paths}"
            self.found(f"unlisted change of {field}", detail)
        for change in changes if done else ():
            place, promised = locate(new, change["path"]), change["desired"]
            now = None if place is None else at(new, place)
            knowable = not re.search(
                rf"{STAMP}|nodePort|NodePort|clusterIP|\[\d+\]$", change["path"]
            )
            plain = not isinstance(promised, dict | list) and promised != "(hidden)"
            if knowable and plain and (now or None) != (promised or None):
                self.found("a listed change did not happen", f"{what}: {change}, but {now}")


def reference(owner):
    identity = {name: owner["metadata"][name] for name in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity}


def test_the_plan_is_the_whole_change(own_kube, new_site):
    def play(cases):
        for steps in cases:
            with new_site() as site, contextlib.ExitStack() as stack:
                world = World(site)
                stack.enter_context(webhook(site, HOOKED, world.admit))
                stack.callback(own_kube.delete, "v1", "Namespace", world.annex)
                for step in steps:
                    world.take(step)
            yield world.findings

    sweep(lambda chance: [story(own_kube, chance)], play, short_run=[1])
