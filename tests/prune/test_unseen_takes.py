"""What becomes of a delete when a kind that could go with it was not listed."""

import pytest

from core.model.keys import ObjectKey
from core.plan.unseen_takes import Doubt, Remedy, weigh_doubts
from core.plan.values import Action, Task
from tests.support.manifests import manifest, workload
from tests.support.site import config_map

FORBIDDEN = Doubt("forbidden", lasting=True, group_kind=("a.example", "Gadget"))
API_DOWN = Doubt("its API does not answer", lasting=False)


@pytest.mark.parametrize(
    ("live", "doubts", "remedy"),
    [
        (config_map("c"), [FORBIDDEN], Remedy.ORPHAN),
        (config_map("c"), [FORBIDDEN, API_DOWN], Remedy.HOLD),
        (workload("Deployment", "web"), [FORBIDDEN], Remedy.NOTE),
        (workload("Deployment", "web"), [API_DOWN], Remedy.HOLD),
        (manifest("a.example/v1", "Widget", "w"), [FORBIDDEN], Remedy.HOLD),
    ],
)
def test_a_prune_is_held_where_more_could_go(live, doubts, remedy):
    task = Task(ObjectKey.of(live), Action.PRUNE)
    assert weigh_doubts(task, live, [], doubts) == (doubts[-1], remedy)
