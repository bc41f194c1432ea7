"""Random commits, hand edits and syncs over two projects, checked against a simple model."""

import base64
import random

import pytest

from tests.support.site import annotated, config_map, secret
from tests.sweeps.sweep import MINUTES

OWNER = "config.k8s.io/owning-inventory"
NAMES = [f"o{n}" for n in range(6)]
POLICIES = ["must_match", "adopt_if_no_inventory", "adopt_all"]


def kind_of(name):
    return "Secret" if name in NAMES[:2] else "ConfigMap"


def body_of(name, value):
    make = secret if kind_of(name) == "Secret" else config_map
    return annotated(make(name, key=value), sync_wave=int(name[1]) % 2)


class World:
    """`live` maps a name to its value and owner; `git` and `listed` are for each project."""

    def __init__(self, sites, chance):
        self.sites, self.chance = sites, chance
        self.live = {}
        self.git = {name: {} for name in sites}
        self.listed = {name: set() for name in sites}
        self.any = next(iter(sites.values()))

    def value(self, name):
        return f"{'canary' if kind_of(name) == 'Secret' else 'plain'}-{self.chance.randrange(3)}"

    def commit(self, project):
        names = self.chance.sample(NAMES, self.chance.choice([0, 1, 2, 2, 3, 3]))
        self.git[project] = {name: self.value(name) for name in names}
        self.sites[project].commit(*(body_of(*each) for each in self.git[project].items()))

    def edit(self, _):
        name, site = self.chance.choice(NAMES), self.any
        kind, value = kind_of(name), self.value(name)
        if name not in self.live:
            site.kube.apply(body_of(name, value), "kubectl", site.namespace)
            self.live[name] = (value, None)
        elif self.chance.random() < 0.3:
            site.kube.delete("v1", kind, name, site.namespace)
            del self.live[name]
        else:
            site.edit(kind, name, {"stringData" if kind == "Secret" else "data": {"key": value}})
            self.live[name] = (value, self.live[name][1])

    def sync(self, project):
        git, policy = self.git[project], self.chance.choice(POLICIES)
        prune = self.chance.random() < 0.8
        flags = [
            "--inventory-policy",
            policy,
            "--allow-dangerous",
            *([] if prune else ["--no-prune"]),
        ]
        owners = {self.live[name][1] for name in git if name in self.live}
        allowed = {"must_match": {project}, "adopt_if_no_inventory": {project, None}}
        refused = not owners <= allowed.get(policy, owners)
        said = self.sites[project].sync(*flags, code=int(refused)).text
        assert "canary" not in said
        if refused:
            return
        leaving = {name for name in self.listed[project] - git.keys() if name in self.live}
        for name in leaving if prune else ():
            if self.live[name][1] == project:
                del self.live[name]
        for other in self.listed:  # what it takes from another project leaves that one's list
            self.listed[other] -= {n for n in git if self.live.get(n, (0, 0))[1] == other}
        self.listed[project] = set(git) | (set() if prune else leaving)
        self.live |= {name: (value, project) for name, value in git.items()}

    def check(self):
        found = {}
        for each in (*self.any.list("ConfigMap"), *self.any.list("Secret")):
            if (name := each["metadata"]["name"]) in NAMES:
                value = each["data"]["key"]
                value = base64.b64decode(value).decode() if each["kind"] == "Secret" else value
                found[name] = (value, each["metadata"]["annotations"].get(OWNER))
        assert found == self.live
        for project, site in self.sites.items():
            inventory = site.get("ConfigMap", f"gitops-tui-{project}") or {}
            listed = {key.split("_")[1] for key in inventory.get("data", ())}
            owned = {name for name, (_, owner) in found.items() if owner == project}
            assert owned <= listed == self.listed[project]
            in_sync = {n: found[n][0] for n in owned} == self.git[project]
            # An empty build is in sync only once a sync has emptied the inventory.
            accident = not self.git[project] and (listed or not inventory)
            site.plan(code=int(bool(accident or not in_sync)))


@pytest.mark.parametrize("seed", range(8 if MINUTES else 1))
def test_the_invariants_hold_after_every_step(site, neighbour, seed):
    site.flags += ["--name", "first"]
    chance = random.Random(seed)
    world = World({"first": site, "neighbour": neighbour}, chance)
    for project in world.sites:
        world.commit(project)
    for _ in range(30):
        step = chance.choice([world.commit, world.edit, world.sync, world.sync])
        step(chance.choice(list(world.sites)))
        world.check()
