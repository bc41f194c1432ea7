"""Random hand edits of public projects on a real API server, captured. `make capture-sweep`."""

import json
import random
import re
import shutil
from collections import Counter
from difflib import SequenceMatcher

import pytest
import yaml

from core.build.files import FileCache
from tests.build.kustomize.peer import FAILS, ours, theirs
from tests.edit.random_edits import WORKLOADS, as_people_save, hand_edit
from tests.edit.shop import Folder
from tests.support.charts import helm
from tests.support.repo import Repo
from tests.support.site import API_VERSIONS, Site
from tests.support.tools import find_tool
from tests.sweeps.sweep import MINUTES, seeds

OVERLAYS = (
    "podinfo/deploy/overlays/production",
    "podinfo/deploy/overlays/dev",
    "podinfo/kustomize",
    "microservices-demo/kustomize/tests/memorystore-with-all-components",
    "microservices-demo/kustomize/tests/spanner-with-all-components",
    "argo-cd/manifests/namespace-install-with-hydrator",
    "argo-cd/manifests/ha/namespace-install-with-hydrator",
)
CHARTS = ("podinfo/charts/podinfo",)
EDITS_A_ROUND = 6
GENERATED_NAME = re.compile(r"-[245-9bcdfghkmt]{10}$")
EMPTY_VALUE = re.compile(rb": *(\{ ?\}|\[\]|null|\"\"|) *(#.*)?\s*$")


class Project:
    """Its edits add up from round to round, as those of a real one do."""

    def __init__(self, name, corpus, tmp_path, kube, chance):
        top, _, self.folder = name.partition("/")
        self.root, self.is_chart = tmp_path / name.replace("/", "-"), name in CHARTS
        shutil.copytree(corpus / top, self.root, copy_function=shutil.copyfile)
        for file in sorted((self.root / self.folder).glob("[kv]*.yaml")):
            file.write_bytes(as_people_save(chance, file.read_bytes()))
        self.repo = Repo(self.root)
        self.repo.commit()
        self.values = self.root / self.folder / "values-prod.yaml"
        flags = ["-f", self.values] if self.is_chart else []
        self.site = Folder(Site(self.repo, kube.create_namespace(), kube), self.folder, *flags)
        listed = (corpus / "buildable.txt").read_text().split()
        self.others = [
            each.partition("/")[2] for each in listed if each.startswith(f"{top}/") and each != name
        ]
        self.files, self.namespaces = FileCache(), {self.site.namespace}

    def built(self):
        return list(yaml.load_all(self.site.run("build").expect(0).out, yaml.CSafeLoader))

    def rendered(self, *flags):
        text = helm(
            "template",
            "podinfo",
            self.root / self.folder,
            "-n",
            self.site.namespace,
            "--skip-tests",
            *flags,
        )
        return list(filter(None, yaml.safe_load_all(text.stdout)))

    def built_by_others(self):
        if self.is_chart:
            return self.rendered()
        return [ours(self.root, folder, files=self.files) for folder in self.others]

    def edit_by_hand(self, chance):
        site, edits = self.site, {}
        bodies = [
            each for each in self.built() if each["kind"] in (*WORKLOADS, "Service", "ConfigMap")
        ]
        # A generated ConfigMap gets another name with its content, so it cannot end in sync.
        bodies = [each for each in bodies if not GENERATED_NAME.search(each["metadata"]["name"])]
        bodies.sort(key=lambda each: chance.random() / (3 if each["kind"] in WORKLOADS else 1))
        for written in bodies[:EDITS_A_ROUND]:
            kind, name = written["kind"], written["metadata"]["name"]
            self.namespaces.add(namespace := written["metadata"].get("namespace", site.namespace))
            place = (API_VERSIONS.get(kind, "v1"), kind, name, namespace)
            what, body, old = hand_edit(chance, written, site.kube.get(*place))
            patch = [
                {"op": "add", "path": f"/{top}", "value": body[top]}
                for top in ("spec", "data")
                if top in body
            ]
            patch += [
                {"op": "add", "path": f"/metadata/{top}", "value": body["metadata"][top]}
                for top in ("labels", "annotations")
            ]
            site.kube.patch(*place, patch, manager="kubectl-edit", type="json")
            edits[f"{kind} {namespace}/{name}"] = what, old
        return edits

    def play(self, chance):
        """Each edit's name, and whether it was placed."""
        site = self.site
        site.sync("--no-wait", "--remove-surplus")
        files = {path: path.read_bytes() for path in self.root.rglob("*.y*ml")}
        others, edits = self.built_by_others(), self.edit_by_hand(chance)
        result = site.run("capture", "--yes", "--commit")
        left = set(re.findall(r"^! not placed  (\S+ \S+)", result.out, re.M))
        result.expect(1 if left else 0)
        assert left <= edits.keys() and self.repo.git("status", "--short") == ""
        for subject in edits.keys() - left:
            assert f"~ {subject}\n" in result.out, f"{edits[subject]} went unnoticed\n{result.out}"
        for task in json.loads(site.run("plan", "-o", "json").out)["projects"][0]["tasks"]:
            if f"{task['kind']} {task['namespace']}/{task['name']}" not in left:
                by_hand = [each for each in task.get("surplus", ()) if "kubectl" in str(each)]
                assert task["action"] in ("unchanged", "hook") and not by_hand, (
                    f"{task}\n{result.out}"
                )
        if self.is_chart:
            built = self.built()
            assert all(body in built for body in self.rendered("-f", self.values))
        else:
            assert (
                ours(self.root, self.folder)
                == theirs(find_tool("kustomize"), self.root / self.folder)
                != FAILS
            )
        assert self.built_by_others() == others
        old = [text.encode() for _, texts in edits.values() for text in texts]
        for path, before in files.items():
            require_other_lines_untouched(before, path.read_bytes(), old)
        if left and not self.is_chart:
            print(result.out)
        return [(what, subject not in left) for subject, (what, _) in edits.items()]


def require_other_lines_untouched(before, after, old_values):
    was, now = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for tag, a, b, c, d in SequenceMatcher(None, was, now).get_opcodes() if was != now else ():
        for line in was[a:b] if tag != "equal" else ():
            only_gains_its_end = any(new.rstrip(b"\r\n") == line for new in now[c:d])
            assert (
                only_gains_its_end
                or EMPTY_VALUE.search(line)
                or any(old in line for old in old_values)
            ), line
    assert (b"\r\n" in before) == (b"\r\n" in after) and before[:3] == after[:3]
    assert after.count(b"\r\n") in (0, after.count(b"\n"))


@pytest.mark.parametrize(
    ("names", "share"), [(OVERLAYS, 0.95), (CHARTS, 0.3)], ids=["kustomize", "helm"]
)
def test_random_hand_edits_are_captured(corpus, kube, tmp_path, names, share):
    projects, outcomes = {}, Counter()
    try:
        for turn, seed in enumerate(seeds([1])):
            chance = random.Random(seed)
            name = names[turn % len(names) if MINUTES else 0]
            print(f"SWEEP_SEED={seed} {name}", flush=True)
            if name not in projects:
                projects[name] = Project(name, corpus, tmp_path, kube, chance)
            outcomes.update(projects[name].play(chance))
    finally:
        for namespace in {each for project in projects.values() for each in project.namespaces}:
            kube.delete("v1", "Namespace", namespace)
        placed = sum(count for (_, is_placed), count in outcomes.items() if is_placed)
        left = {what: count for (what, is_placed), count in outcomes.items() if not is_placed}
        print(f"placed {placed} of {outcomes.total()} edits; not placed: {left}")
    assert placed >= share * outcomes.total() > 0
