"""A team at work: two clones, two names for the cluster, and every slip that people make."""

import json
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.approvers import entry, make_key
from tests.support.charts import facts, write_chart
from tests.support.repo import Repo
from tests.support.site import config_map, placed, secret
from tests.support.team import OWNER, Team
from tests.sweeps.sweep import Finding, sweep

EDITS = {"edit": 5, "add": 3, "remove": 2, "move": 6, "rename": 2, "drop": 1, "new": 1, "rule": 2}
COMMANDS = {"sync": 12, "rollback": 4, "retire": 2, "freeze": 1, "lift": 2}
WAYS = ["all", "all", "all", "one", "one", "sub-folder", "by name", "from cluster"]
WAYS += ["solo", "solo", "solo without -n", "chart", "chart without -f"]
RULE = {"name": "prod-*", "approvals": 1, "approvers_file": "approvers"}
SWITCHED = "{{ if .Values.tls }}\napiVersion: v1\nkind: Secret\nmetadata: {name: tls}\n{{ end }}"
TALLY = Counter()


def invent(chance):
    weights = EDITS | COMMANDS

    def step():
        (what,) = chance.choices(list(weights), list(weights.values()))
        made = {"do": what, "n": chance.randrange(100), "m": chance.randrange(100)}
        if what in COMMANDS:
            made |= {"way": chance.choice(WAYS), "context": chance.choice(["prod-eu", "my-eu"])}
            made |= {"clone": chance.choice(["own", "own", "pulled", "stale"])}
            made["signed"] = chance.random() < 0.6
        return made

    return [[{"do": "start"}, *(step() for _ in range(40))]]


class Play:
    """Git holds `folders`, each a map from an object's name to its value."""

    def __init__(self, kube, folder):
        self.kube, self.namespaces = kube, [kube.create_namespace() for _ in range(2)]
        self.team = Team(Repo(folder / "repo"), self.namespaces[0], kube)
        self.key = make_key(folder, "ann")
        self.folders = {name: {f"{name}{n}": "0" for n in range(3)} for name in ("a", "b", "solo")}
        self.projects = {"a": {}, "b": {}}
        self.has_rule, self.serial = False, 0
        self.commits = {}  # what each held
        self.frozen, self.ruled = set(), set()  # inventory ids
        self.synced = {}  # by inventory id and run number: its objects after that run
        self.team.repo.write("approvers", entry("ann", self.key))
        write_chart(self.team.repo, facts("chart", key=".Values.size"), SWITCHED, folder="chart")
        self.commit()
        self.other = self.team.clone("other")

    def close(self):
        for name in self.namespaces:
            self.kube.delete("v1", "Namespace", name)

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def commit(self):
        repo, namespace = self.team.repo, self.team.namespace
        for name, objects in self.folders.items():
            for old in (repo.path / name).glob("*.yaml"):
                old.unlink()
            for own, value in objects.items():
                body = (secret if own.endswith("1") else config_map)(own, key=f"value-{value}")
                repo.write(f"{name}/{own}.yaml", placed(body, namespace))
        repo.write("prod.yaml", {"tls": True, "size": self.fresh("size")})
        self.team.configure(contexts=[RULE] * self.has_rule, **self.projects)
        held = {name: dict(objects) for name, objects in self.folders.items()}
        self.commits[repo.commit()] = held, self.has_rule

    def edit(self, do, n, m):
        names = sorted(self.folders)
        name, other = names[n % len(names)], names[m % len(names)]
        objects = self.folders[name]
        one = sorted(objects)[m % len(objects)]
        if do in ("edit", "add"):
            objects[one if do == "edit" else self.fresh("o")] = self.fresh("v")
        elif do in ("remove", "move") and len(objects) > 1:
            value = objects.pop(one)
            self.folders[other].update({one: value} if do == "move" else {})
        elif do == "rename" and name in self.projects:
            self.team.repo.git("mv", name, new := self.fresh("p"))
            self.folders[new] = self.folders.pop(name)
            self.projects[new] = {"formerly": [name, *self.projects.pop(name).get("formerly", ())]}
        elif do == "drop" and name in self.projects and len(self.projects) > 1:
            self.team.repo.git("rm", "-rq", name)
            del self.projects[name], self.folders[name]
        elif do == "new" and len(objects) > 1:
            new = self.fresh("p")
            self.projects[new], self.folders[new] = {}, {one: objects.pop(one)}
        elif do == "rule":
            self.has_rule = not self.has_rule
        self.commit()

    def live(self):
        """By name: the UID, the owner and the data."""
        found = (each for kind in ("ConfigMap", "Secret") for each in self.team.list(kind))
        return {
            meta["name"]: (meta["uid"], meta["annotations"][OWNER], each.get("data"))
            for each in found
            if OWNER in (meta := each["metadata"]).get("annotations", ())
        }

    def records(self):
        """By inventory id: its name, and its runs."""
        found = [
            each
            for name in self.namespaces
            for each in self.kube.list("v1", "ConfigMap", name, "gitops-tui/state")
        ]
        by_name = {each["metadata"]["name"]: each for each in found}
        return {
            each["metadata"]["labels"]["gitops-tui/state"]: (
                project,
                json.loads(
                    by_name.get(f"{name}.history", {"data": {"history": "[]"}})["data"]["history"]
                ),
            )
            for name, each in by_name.items()
            if (project := each["metadata"]["annotations"].get("gitops-tui/project"))
        }

    def command_line(self, step, held, records):
        """Where somebody stands, and the flags that they remember."""
        here = self.team if step["clone"] == "own" else self.other
        here = here.called(step["context"])
        kubeconfig = json.loads(here.kubeconfig.read_text())
        kubeconfig["contexts"][0]["context"]["namespace"] = self.namespaces[1]
        here.kubeconfig.write_text(json.dumps(kubeconfig))
        listed = sorted(set(held) - {"solo"})
        known = sorted({name for name, _ in records.values()}) or listed
        name, n = listed[step["n"] % len(listed)], ("-n", here.namespace)
        way = "one" if step["way"] == "all" and step["do"] == "rollback" else step["way"]
        if step["do"] == "retire":
            return here.at(".", "--project", known[step["n"] % len(known)])
        return {
            "all": here.at("."),
            "one": here.at(".", "--project", name),
            "sub-folder": here.at(name, *n),
            "by name": here.at(name, *n, "--name", name),
            "from cluster": here.at(".", *n, "--project", known[step["n"] % len(known)]),
            "solo": here.at("solo", *n),
            "solo without -n": here.at("solo"),
            "chart": here.at("chart", *n, "-f", here.repo.path / "prod.yaml"),
            "chart without -f": here.at("chart", *n),
        }[way]

    def command(self, step):
        if step["clone"] == "pulled":
            self.other.repo.git("pull", "-q")
        by_recipe = step["way"] == "from cluster" and step["do"] != "retire"
        clone = self.team if step["clone"] == "own" or by_recipe else self.other
        held, has_rule = self.commits[clone.repo.git("rev-parse", "HEAD")]
        before, records = self.live(), self.records()
        here, do = self.command_line(step, held, records), step["do"]
        flags = ["--from-cluster"] * by_recipe
        if do in ("freeze", "lift"):
            done = here.run("freeze", *flags, *(["--lift"] if do == "lift" else ["--reason", "x"]))
            said = {line.split()[0] for line in done.out.splitlines()}
            ids = {id_ for id_, (name, _) in records.items() if name in said or id_ in said}
            if do == "lift":
                self.frozen = set() if done.out else self.frozen
                self.team.run("freeze", "--lift") if done.out else None
            elif len(ids) == len(said):  # two projects of one name cannot be told apart here
                self.frozen |= ids
            return self.bugs(done)
        if step["signed"] and do == "sync":
            here.run("approve", "--yes", "--key", self.key, *flags)
        done = here.run(do, "--yes", "--timeout", "60s", *flags)
        TALLY[f"{do} exits {done.code}"] += 1
        after, now = self.live(), self.records()
        ran = {
            id_: runs[0]
            for id_, (_, runs) in now.items()
            if runs
            and runs[:1] != records.get(id_, ("", []))[1][:1]
            and runs[0]["outcome"] == "succeeded"
        }
        findings = [
            *self.bugs(done),
            *self.lost(step, held, before, after, records, ran),
            *self.passed(step, has_rule, before, after),
            *(self.unrestored(ran, now, after, held) if do == "rollback" else ()),
        ]
        for id_, run in ran.items():
            self.synced[id_, run["number"]] = {n: o[2] for n, o in after.items() if o[1] == id_}
            if do == "sync" and has_rule and step["context"] == "prod-eu":
                self.ruled.add(id_)
            elif do == "sync" and not has_rule and step["signed"]:
                self.ruled.discard(id_)
        self.frozen, self.ruled = self.frozen & now.keys(), self.ruled & now.keys()
        return [Finding(kind, f"{detail}\n{done.text}") for kind, detail in findings]

    def bugs(self, done):
        return [Finding("an internal error", done.text)] * ("internal error" in done.text)

    def lost(self, step, held, before, after, records, ran):
        """A rollback and a retirement may take a project's own objects, and no other's."""
        folder_of = {own: name for name, objects in held.items() for own in objects}
        for name, (uid, owner, _) in before.items():
            if after.get(name, [None])[0] == uid or name not in (*folder_of, "tls", "chart"):
                continue
            is_own = name not in folder_of or folder_of[name] in self.names_of(records[owner][0])
            # Nothing tells of a folder that no config lists, and that was never synced.
            is_unknown = folder_of.get(name) == "solo" and "solo" not in dict(records.values())
            if not (is_unknown or (is_own and step["do"] != "sync")):
                yield f"a {step['do']} deleted what is in Git", f"{name} of {owner}"

    def names_of(self, project):
        later = (name for name, own in self.projects.items() if project in own.get("formerly", ()))
        return {project, *later, *self.projects.get(project, {}).get("formerly", ())}

    def passed(self, step, has_rule, before, after):
        is_signed = step["signed"] and step["do"] == "sync"
        for name in before.keys() | after.keys():
            if before.get(name) != after.get(name):
                owners = {side[name][1] for side in (before, after) if name in side}
                if owners & self.frozen:
                    yield "a write passed a freeze", name
                by_config = has_rule and step["context"] == "prod-eu"
                if not is_signed and (owners & self.ruled or by_config):
                    yield "a write passed without approval", name

    def unrestored(self, ran, records, after, held):
        for id_, run in ran.items():
            numbers = (r["number"] for r in records[id_][1][1:] if r["commit"] == run["commit"])
            states = [self.synced[id_, n] for n in numbers if (id_, n) in self.synced]
            now = {name: data for name, (_, owner, data) in after.items() if owner == id_}
            # What waits to be handed over is no part of either state.
            kept = {
                own
                for folders in (held, self.commits[run["commit"]][0])
                for name, objects in folders.items()
                for own in objects
                if name not in self.names_of(records[id_][0])
            }
            if not any(
                all(now.get(n) == state.get(n) for n in (now | state).keys() - kept)
                for state in states
            ):
                yield "a rollback left something else", f"{now} is none of {states}"


def test_a_team(kube, tmp_path):
    def play(cases):
        for case in cases:
            game, findings = Play(kube, Path(tempfile.mkdtemp(dir=tmp_path))), []
            try:
                for step in case:
                    if step["do"] in EDITS:
                        game.edit(**step)
                    elif step["do"] == "start":
                        start = {
                            "do": "sync",
                            "n": 0,
                            "context": "prod-eu",
                            "clone": "own",
                            "signed": False,
                        }
                        for way in ("all", "solo", "chart"):
                            findings += game.command(start | {"way": way})
                    else:
                        findings += game.command(step)
            finally:
                game.close()
            yield findings

    try:
        sweep(invent, play, short_run=[1], short_steps=24)
    finally:
        print(dict(sorted(TALLY.items())))
    assert TALLY["sync exits 0"] >= 3
