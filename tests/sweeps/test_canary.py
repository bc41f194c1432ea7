"""However its input is broken, a secret value reaches no output and nothing that is stored."""

import base64
import json
import re
import shutil
import zlib
from types import SimpleNamespace

import pytest

from core.diff.tasks import compare_objects
from core.plan.planner import make_plan
from tests.support.sops import AgeKey
from tests.sweeps.secret_origins import ORIGINS, SHAPES, SINKS, Origins, encoded
from tests.sweeps.slips import SLIPS, broken
from tests.sweeps.sweep import MINUTES, Finding, sweep

CANARY = "zq7canary4xw"
# In base64 it reads in one of three ways, by where in a text it begins.
SHORT = "q7~z"  # with a digit, five characters
FORMS = re.compile("|".join([CANARY, SHORT, *(encoded(CANARY[shift:][:9]) for shift in range(3))]))
NEAR = re.compile(f"{FORMS.pattern}|Secret|ENC")
FLAGS = ("--allow-replace", "--allow-dangerous")
SYNC = ("sync", "--yes", "--timeout", "20s", *FLAGS)
LOOKS = [
    ("plan", "-o", "json"),
    ("plan", "-o", "markdown"),
    ("diff", "--base", "HEAD~", "-o", "markdown"),
    ("sync", "--dry-run"),
    ("diff", "--base", "HEAD~1", "-o", "json"),
    ("diff", "--base", "HEAD~", "--expand"),
    ("plan", "--expand"),
    ("discover",),
    ("status",),
    ("config",),
    *(("build", "--explain", f"{kind}/*") for kind in ("secret", "configmap", "deployment")),
]


def story(origin, chance, length):
    def change():
        sinks = [sink for sink in SINKS if chance.random() < (0.1 if sink == "refused" else 0.4)]
        return {"do": "change", "shape": chance.choice([*SHAPES, "short"]), "sinks": sinks}

    steps = [{"origin": origin}, change(), {"do": "sync"}, change()]
    for _ in range(length):
        move = chance.random()
        if move < 0.1:
            steps.append(change())
        elif move < 0.2:
            steps.append({"do": chance.choice(["sync", "sync", "rollback", "remove"])})
        else:
            slips = [
                {"slip": chance.choice(SLIPS), "near": chance.random() < 0.7, "at": chance.random()}
                for _ in range(chance.choice([1, 1, 1, 2]))
            ]
            steps.append({"do": "break", "slips": slips, "look": chance.randrange(len(LOOKS))})
    return steps


class Project:
    def __init__(self, site, origin, age_key, plans):
        self.site, self.origin, self.plans = site, origin, plans
        self.make = getattr(Origins(site, age_key), origin)
        self.files, self.changes, self.findings = {}, 0, []
        self.last, self.is_refused = {}, False
        site.flags.append("--debug")
        if origin.startswith("flux"):  # --name is for one project
            site.flags = ["-n", site.namespace, "--debug"]

    def take(self, step):
        match step["do"]:
            case "change":
                self.changes += 1
                value = f"{SHORT}{self.changes % 10}"
                if step["shape"] != "short":
                    value = SHAPES[step["shape"]].format(f"{CANARY}{self.changes}")
                self.files = self.make(value, step["sinks"])
                self.commit(self.files)
                self.is_refused = "refused" in step["sinks"]
                if self.changes > 1:
                    self.plan()
                    self.run("diff", "--base", "HEAD~", "-o", "json")
            case "sync" if self.files:
                self.commit(self.files)
                if (result := self.run(*SYNC)).code and not self.is_refused:
                    self.findings.append(Finding(f"{self.origin} does not sync", result.text))
            case "rollback":
                self.run("rollback", *SYNC[1:])
            case "remove":
                self.commit({})
                self.run("plan", *FLAGS)
                self.run("diff", "--base", "HEAD~1")
                self.run("diff", "--ref", "HEAD~", "--base", "HEAD")
            case "break" if self.files:
                self.commit(self.with_slips(step["slips"]))
                if self.plan().out:
                    self.run(*LOOKS[step["look"]])

    def with_slips(self, slips):
        files = dict(self.files)
        for each in slips:
            lines = {name: text.split("\n") for name, text in files.items()}
            places = [(name, number) for name in lines for number in range(len(lines[name]))]
            near = [(n, at) for n, at in places if NEAR.search("".join(lines[n][at:][:3]))]
            places = (each["near"] and near) or places
            name, number = places[int(each["at"] * len(places))]
            files[name] = broken(files[name], each["slip"], number)
        return files

    def commit(self, files):
        repo = self.site.repo
        for path in repo.path.iterdir():
            if path.name != ".git":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, text in files.items():
            repo.write(name, text.encode())
        repo.commit()
        self.last = files

    def plan(self):
        saved = self.site.repo.path.parent / "plan.json"
        result = self.run("plan", "--out", saved)
        assert saved.exists() or result.code == 2, result.text
        if saved.exists():
            self.search("a saved plan", saved.read_text())
            saved.unlink()
        return result

    def run(self, *words):
        result = self.site.run(*words)
        self.search(f"the output of {words[0]}", result.text)
        if "internal error" in result.text:
            self.findings.append(Finding("internal error", f"{words}: {self.last}"))
        while self.plans:  # the console draws these
            for task in getattr(self.plans.pop(), "tasks", ()):
                self.search("a plan", f"{task} {json.dumps([task.before, task.after])}")
        return result

    def search(self, where, text):
        if found := FORMS.search(text):
            around = text[max(found.start() - 400, 0) : found.end() + 100]
            edited = {k: v for k, v in self.last.items() if v != self.files.get(k)}
            files = "".join(f"\n  {name}:\n{text}" for name, text in edited.items())
            self.findings.append(Finding(f"{self.origin} in {where}", f"{around}{files}"))

    def search_what_is_stored(self, home):
        self.run("history", "-o", "json")
        for kind in ("ConfigMap", "Secret", "Lease", "Event"):
            for body in self.site.list(kind):
                if body.get("involvedObject", body["metadata"])["name"].startswith("gitops-tui"):
                    packed = map(base64.b64decode, body.get("binaryData", {}).values())
                    self.search(f"a stored {kind}", f"{body} {list(map(zlib.decompress, packed))}")
        for path in home.rglob("*"):
            if path.is_file() and not any(part.startswith("git-v") for part in path.parts):
                self.search(path.name, path.read_text(errors="replace"))
                if path.name.startswith("debug.log"):
                    path.write_text("")


@pytest.fixture
def plans(monkeypatch):
    """Every plan and diff that the commands make."""
    made = []

    def noting(*arguments, **options):
        made.append(make_plan(*arguments, **options))
        return made[-1]

    def noting_diff(*arguments, **options):
        made.append(SimpleNamespace(tasks=compare_objects(*arguments, **options)))
        return made[-1].tasks

    monkeypatch.setattr("core.session.proposing.make_plan", noting)
    monkeypatch.setattr("core.diff.project.compare_objects", noting_diff)
    return made


@pytest.mark.slow
def test_a_canary_is_seen_nowhere(new_site, home, tmp_path, plans):
    age_key = AgeKey(tmp_path / "age.txt")
    age_key.install(home)

    def play(cases):
        for first, *steps in cases:
            with new_site() as site:
                project = Project(site, first["origin"], age_key, plans)
                project.commit({})
                for step in steps:
                    project.take(step)
                project.search_what_is_stored(home)
            yield project.findings

    def invent(chance):
        stories = [story(origin, chance, 8) for origin in ORIGINS]
        return chance.sample(stories, 2) if MINUTES else stories  # a round must end in time

    sweep(invent, play, short_run=[1], short_steps=5)
