"""Planning again from a memo gives what planning afresh gives."""

import random

import pytest

from core.cluster.values import Discovery, LiveObjects
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.observe.values import Observed
from core.plan.compare.comparer import Comparer
from core.plan.compare.fingerprint import Fingerprint
from core.plan.memo import Memo
from core.plan.planner import make_plan
from core.plan.values import Action, Options
from core.records.inventory import Inventory, Part
from tests.support.planning import HOME, RESOURCES, body, desired_of, live

SAID = [{}, {}, {}, {"refusal": "no"}, {"unanswered": "timeout"}, {"unchecked_because": "why"}]


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_changes(seed):
    chance = random.Random(seed)
    git = [
        body(
            f"{chance.choice(['ConfigMap', 'Widget', 'ServiceAccount'])}/o{chance.random()}",
            annotations={"argocd.argoproj.io/sync-wave": str(chance.randrange(3))},
            data={"a": "git"},
        )
        for _ in range(80)
    ]
    desired, memo, actions = desired_of(git), Memo(), set()
    comparer = Comparer(desired.inputs.config)
    cluster, comparisons = {}, {}

    def look(key, found, **said):
        cluster[key] = found
        compared = comparer.locally(desired.objects[key], found, Fingerprint(), None)
        comparisons[key] = replace(compared, **said)

    for key, each in desired.objects.items():
        look(key, live(each.body))
    inventory = Inventory(
        HOME, (Part({"metadata": {}}, dict.fromkeys(map(ObjectKey.of, git), "")),)
    )
    for _ in range(25):
        for key in chance.sample(list(cluster), chance.choice([0, 1, 1, 2, 30])):
            same = live(desired.objects[key].body)
            found = chance.choice([same, same, same, None, same | {"data": {"a": "edited"}}])
            look(key, found, **chance.choice(SAID))
        observed = Observed(
            cluster="cluster",
            context="staging",
            discovery=Discovery(list(RESOURCES.values()), set()),
            inventory=inventory,
            live=LiveObjects(dict(cluster)),
            comparisons=dict(comparisons),
        )
        again, afresh = (make_plan(desired, observed, Options(), m) for m in (memo, None))
        assert (again.tasks, again.digest) == (afresh.tasks, afresh.digest)
        assert [task.wave for task in again.tasks] == sorted(task.wave for task in again.tasks)
        assert len(again.tasks) == len(git)
        actions |= set(again.counts)
    assert actions >= {Action.UNCHANGED, Action.UPDATE, Action.CREATE, Action.BLOCKED}
