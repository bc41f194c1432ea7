"""Each action, guard, danger and digest input, as tables against the pure planner."""

import msgspec
import pytest

from core.approval.digest import what_moved
from core.cluster.values import Discovery, LiveObjects, Unreadable
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.desired.repeated_keys import fold_repeated_keys
from core.plan.desired.unhonoured import unhonoured_notices
from core.plan.neighbours import Unlistable
from core.plan.reasons import Cause, Switch
from core.plan.values import Change, Plan, Work
from core.records.inventory import Lineage
from core.records.inventory_ref import InventoryRef
from core.records.past_syncs import rollback_target
from core.records.values import SharedRun, SyncRecord
from core.sync.events import Outcome
from tests.support.planning import (
    RESOURCES,
    body,
    desired_of,
    label_of,
    live,
    outcome,
    plan_of,
    task_of,
)

C, CLAIM = "ConfigMap/c", "PersistentVolumeClaim/c"
OLD, NEW = (body(C, data={"a": value}) for value in "12")
STAYS = body("ConfigMap/stays")
HOOK = {"argocd.argoproj.io/hook": "PreSync"}
IMMUTABLE = {"immutable": "data"}
DANGEROUS, REPLACE = {"allow_dangerous": True}, {"allow_replace": True}


def option(text):
    return {"argocd.argoproj.io/sync-options": text}


def using(label, field="configMap", name="c"):
    return body(label, spec={"volumes": [{field: {"name": name, "secretName": name}}]})


def table(names, cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases)


def again(label, **annotations):
    return [body(label, annotations=annotations, spec={"a": 2})], [live(body(label, spec={"a": 1}))]


# Git, the cluster, what the dry-run said, flags, and the outcome.
ACTIONS = {
    "absent": ([NEW], [], {}, {}, "create"),
    "equal": ([OLD], [live(OLD)], {}, {}, "unchanged"),
    "differs": ([NEW], [live(OLD)], {}, {}, "update"),
    "hook": ([body(C, annotations=HOOK)], [], {}, {}, "hook hook_changed"),
    "unanswered": ([NEW], [], {"unanswered": "timeout"}, {}, "unknown unreadable"),
    "refused": ([NEW], [], {"refusal": "no"}, {}, "blocked refused"),
    "nobody's": ([NEW], [live(OLD, None)], {}, {}, "blocked unowned"),
    "another's": ([NEW], [live(OLD, "other")], {}, {}, "blocked other_inventory"),
    "going": ([NEW], [live(OLD, deletionTimestamp="now")], {}, {}, "blocked being_deleted"),
    "held": ([NEW], [live(OLD)], {"conflicts": ("a",)}, {}, "blocked conflict"),
    "forced": ([NEW], [live(OLD)], {"conflicts": ("a",)}, {"force_conflicts": True}, "update"),
    "immutable": ([NEW], [live(OLD)], IMMUTABLE, {}, "blocked needs_replace"),
    "replaced": ([NEW], [live(OLD)], IMMUTABLE, REPLACE, "replace immutable"),
    "no successor": (
        *([NEW], [live(OLD)], IMMUTABLE | {"refusal": "no"}, REPLACE),
        "blocked successor_refused",
    ),
    "Force": (*again(C, **option("Force=true")), IMMUTABLE, {}, "replace immutable"),
    "both options": (
        *again(C, **option("Force=true,Replace=true")),
        {},
        {},
        "replace always_replaced",
    ),
    "claim": (*again(CLAIM), IMMUTABLE, REPLACE, "blocked replace_loses_data"),
    "claim, allowed": (*again(CLAIM), IMMUTABLE, REPLACE | DANGEROUS, "replace immutable"),
    "Namespace": (*again("Namespace/c"), IMMUTABLE, REPLACE | DANGEROUS, "blocked never_replaced"),
    "its Namespace left out": (
        *([NEW, body("Namespace/ns")], [], {}, {"only": (C,)}),
        "blocked needs_unselected",
    ),
}


@table(("git", "cluster", "said", "flags", "expected"), ACTIONS)
def test_action(git, cluster, said, flags, expected):
    label = label_of(ObjectKey.of(git[0]))
    assert outcome(plan_of(git, cluster, said={label: said}, **flags), label) == expected


@pytest.mark.parametrize(
    ("policy", "unowned", "others"),
    [
        ("must_match", "blocked unowned", "blocked other_inventory"),
        ("adopt_if_no_inventory", "update adopted", "blocked other_inventory"),
        ("adopt_all", "update adopted", "update adopted_from"),
    ],
)
def test_adoption(policy, unowned, others):
    desired = desired_of([NEW], inventory_policy=policy)
    found = [outcome(plan_of(others=[live(OLD, p)], desired=desired), C) for p in (None, "other")]
    assert found == [unowned, others]


def marked(label=C, **annotations):
    return live(body(label, annotations=annotations))


def below(made, *owners, project=None):
    return live(made, project, owners or [C])


SPACE, OURS = "Namespace/b", live(C)
CRD = "CustomResourceDefinition/widgets.example.com"
OUR_CRD = live(body(CRD, spec={"group": "example.com", "names": {"kind": "Widget"}}))
INSIDE = body("Secret/s", "b")
WIDGET_USER = body("Widget/w", spec={"settings": {"configMapRef": {"name": C.split("/")[1]}}})
CANNOT = {"unlistable": {"Pod": Unlistable("503")}}
MAY_NOT = {"unlistable": {"Widget": Unlistable("no right", lasting=True)}}
NO_CLAIMS = {"unlistable": {"PersistentVolumeClaim": Unlistable("no right", lasting=True)}}
RETENTION = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
OWNS_CLAIMS = live(body("StatefulSet/db", spec=RETENTION))


def down(group):
    return {"seen": {"discovery": Discovery(list(RESOURCES.values()), {group})}}


# What left Git (the first is judged), what stays in Git, strangers, flags, and the outcome.
GUARDS = {
    "nothing objects": ([OURS], [], [], {}, "prune"),
    "--no-prune": ([OURS], [], [], {"prune": False}, "keep pruning_off"),
    "unmarked": ([live(C, None)], [], [], {}, "keep not_marked"),
    "moved": ([live(C, "other")], [], [], {}, "keep moved"),
    "one object, two keys": ([live(C, uid="ConfigMap/stays")], [], [], {}, "keep still_desired"),
    "Helm's keep": (
        [marked(**{"helm.sh/resource-policy": "keep"})],
        [],
        [],
        {},
        "keep keep_annotation",
    ),
    "Flux's keep, as a label": (
        *([live(C, labels={"kustomize.toolkit.fluxcd.io/prune": "Disabled"})], [], [], {}),
        "keep keep_annotation",
    ),
    "hook": ([marked(**HOOK)], [], [], {}, "keep is_hook"),
    "home": ([live("Namespace/ns")], [], [], DANGEROUS, "keep holds_inventory"),
    "Prune=false": ([marked(**option("Prune=false"))], [], [], DANGEROUS, "keep prune_false"),
    "Delete=false": ([marked(**option("Delete=false"))], [], [], {}, "prune"),
    "Prune=confirm": ([marked(**option("Prune=confirm"))], [], [], {}, "keep prune_confirm"),
    "claim": ([live(CLAIM)], [], [], {}, "keep loses_data"),
    "claim, allowed": ([live(CLAIM)], [], [], DANGEROUS, "prune"),
    "used in Git": ([OURS], [using("Pod/p")], [], {}, "keep used_in_git"),
    "used by a stranger": ([OURS], [], [live(using("Pod/p"), None)], {}, "keep in_use"),
    "used by what goes too": ([OURS, live(using("Pod/p"))], [], [], {}, "prune"),
    "used by what is kept": ([OURS, live(using("Pod/p"), "other")], [], [], {}, "keep in_use"),
    "used by a stranger's resource": ([OURS], [], [live(WIDGET_USER, None)], {}, "keep in_use"),
    "used by a resource that goes too": ([OURS, live(WIDGET_USER)], [], [], {}, "prune"),
    "used by a run that has ended": (
        *([OURS], [], [live(WIDGET_USER | {"status": {"finishedAt": "then"}}, None)], {}),
        "prune",
    ),
    "users unknown": ([OURS], [], [], CANNOT, "keep use_unknown"),
    "empty Namespace": (
        [live(SPACE)],
        [],
        [live(body("ServiceAccount/default", "b"), None)],
        DANGEROUS,
        "prune",
    ),
    "Namespace in use": ([live(SPACE)], [INSIDE], [], DANGEROUS, "keep holds_desired"),
    "occupied Namespace": ([live(SPACE)], [], [live(INSIDE, None)], DANGEROUS, "keep holds_others"),
    "dependant of a stayer": (
        [live(SPACE)],
        [],
        [below(INSIDE, "x")],
        DANGEROUS,
        "keep holds_others",
    ),
    "dependant of a goer": (
        *([live(SPACE), live(body(C, "b"))], [], [below(INSIDE)], DANGEROUS),
        "prune",
    ),
    "Namespace unknown": ([live(SPACE)], [], [], DANGEROUS | MAY_NOT, "keep contents_unknown"),
    "CRD in use": ([OUR_CRD], [body("Widget/w")], [], DANGEROUS, "keep holds_desired"),
    "occupied CRD": ([OUR_CRD], [], [live("Widget/w", None)], DANGEROUS, "keep holds_others"),
    "emptied CRD": ([OUR_CRD, live("Widget/w")], [], [], DANGEROUS, "prune"),
    "takes a stranger's": ([OURS], [], [below("Secret/s")], {}, "prune"),
    "takes what is in Git": (
        [OURS],
        [body("Secret/s")],
        [below("Secret/s", project="shop")],
        {},
        "keep in_git",
    ),
    "takes a project's": ([OURS], [], [below("Secret/s", project="other")], {}, "keep anothers"),
    "takes a claim": (
        [OURS],
        [],
        [below("Widget/w"), below(CLAIM, "Widget/w")],
        {},
        "keep loses_data",
    ),
    "takes what is used": (
        [OURS],
        [using("Pod/p", "secret")],
        [below("Secret/c")],
        {},
        "keep used_in_git",
    ),
    "takes what is marked": (
        *([OURS], [], [below(body("Secret/s", annotations={"helm.sh/resource-policy": "keep"}))]),
        *(DANGEROUS, "keep marked_to_stay"),
    ),
    "takes what is kept": (
        *(
            [OURS, below(body("Secret/s", annotations=option("Prune=false")), project="shop")],
            [],
            [],
        ),
        *({}, "keep prune_false"),
    ),
    "takes an occupied Namespace": (
        *(
            [live("PersistentVolume/v")],
            [],
            [below(SPACE, "PersistentVolume/v"), live(INSIDE, None)],
        ),
        *(DANGEROUS, "keep holds_others"),
    ),
    "dependants unknown": ([live("Widget/w")], [], [], CANNOT, "keep takes_unknown"),
    "dependants forbidden": ([OURS], [], [], MAY_NOT, "prune"),
    "a workload's forbidden": ([live("Deployment/d")], [], [], MAY_NOT, "prune"),
    "an operator's forbidden": ([live("Widget/w")], [], [], NO_CLAIMS, "keep takes_unknown"),
    "forbidden, and meant": ([live("Widget/w")], [], [], NO_CLAIMS | DANGEROUS, "prune"),
    "a known owner's forbidden": ([OURS], [], [below("Secret/s")], MAY_NOT, "keep takes_unknown"),
    "claims forbidden": ([OWNS_CLAIMS], [], [], NO_CLAIMS, "keep takes_unknown"),
    "retained claims forbidden": ([live("StatefulSet/db")], [], [], NO_CLAIMS, "prune"),
    "an API is down": ([live("Widget/w")], [], [], down("a.example"), "keep takes_unknown"),
    "metrics are down": ([live("Widget/w")], [], [], down("metrics.k8s.io"), "prune"),
}


@table(("leaving", "git", "others", "flags", "expected"), GUARDS)
def test_guard(leaving, git, others, flags, expected):
    plan = plan_of([STAYS, *git], [live(STAYS), *leaving], others, **flags)
    assert outcome(plan, label_of(ObjectKey.of(leaving[0]))) == expected


def test_what_cannot_be_read_is_never_pruned():
    key = ObjectKey.of(OLD)
    unread = {"live": LiveObjects({key: Unreadable("503")})}
    assert outcome(plan_of([], [OURS], seen=unread), C) == "unknown unreadable"
    locked = desired_of([STAYS], unreadable="no key")
    assert outcome(plan_of(ours=[OURS], desired=locked), C) == "keep build_incomplete"


def volume(policy):
    spec = {"persistentVolumeReclaimPolicy": policy, "claimRef": {"uid": CLAIM}}
    return live(body("PersistentVolume/v", spec=spec), None)


# What is pruned (the first is judged), strangers, and what goes along; * marks the derived.
TAKES = {
    "a chain": (
        [OURS],
        [below("Widget/w"), below("Secret/s", "Widget/w")],
        ["Secret/s", "Widget/w"],
    ),
    "another owner stays": ([OURS], [below("Secret/s", C, "x")], []),
    "both owners go": ([OURS, live("Widget/w")], [below("Secret/s", C, "Widget/w")], ["Secret/s"]),
    "a cycle": ([live(C, owners=["Secret/s"])], [below("Secret/s")], ["Secret/s"]),
    "what is pruned anyway": ([OURS, below("Secret/s", project="shop")], [], []),
    "pods": ([OURS], [below("Pod/p"), below("Widget/w", "Pod/p")], ["*Pod/p", "*Widget/w"]),
    "Endpoints": ([live("Service/s")], [live("Endpoints/s", None)], ["*Endpoints/s"]),
    "a token": (
        [live("ServiceAccount/a")],
        [
            live(
                body(
                    "Secret/t",
                    annotations={"kubernetes.io/service-account.uid": "ServiceAccount/a"},
                ),
                None,
            )
        ],
        ["Secret/t"],
    ),
    "a volume": ([live(CLAIM)], [volume("Delete")], ["*PersistentVolume/v"]),
    "a retained volume": ([live(CLAIM)], [volume("Retain")], []),
}


@table(("leaving", "others", "expected"), TAKES)
def test_takes(leaving, others, expected):
    task = task_of(plan_of([STAYS], leaving, others, **DANGEROUS), leaving[0]["metadata"]["uid"])
    assert ["*" * each.derived + label_of(each.key) for each in task.takes] == expected


def test_an_orphaning_prune_takes_nothing():
    desired = desired_of([STAYS], prune_propagation_policy="orphan")
    assert task_of(plan_of(ours=[OURS], others=[below(CLAIM)], desired=desired), C).takes == ()


def quota(count, **annotations):
    return body("ResourceQuota/q", annotations=annotations, spec={"hard": {"secrets": count}})


OVER = "exceeded quota: q, requested: secrets=1"
LATER = {"argocd.argoproj.io/sync-wave": "1"}
MENDED = {
    "raised": ([quota(2)], [live(quota(1))], OVER, "create"),
    "not raised": ([quota(1)], [live(quota(1))], OVER, "blocked refused"),
    "raised too late": ([quota(2, **LATER)], [live(quota(1))], OVER, "blocked refused"),
    "another quota": ([quota(2)], [live(quota(1))], "exceeded quota: q2, used", "blocked refused"),
    "removed": ([], [live(quota(1))], OVER, "blocked prune_first"),
    "a new account": ([body("ServiceAccount/a")], [], 'serviceaccount "a" not found', "create"),
    "new default limits": ([body("LimitRange/l")], [], "must specify limits.cpu", "create"),
}


@table(("git", "cluster", "complaint", "expected"), MENDED)
def test_a_refusal_that_the_sync_mends(git, cluster, complaint, expected):
    said = {C: {"refusal": complaint, "complaint": complaint}}
    assert outcome(plan_of([NEW, *git], cluster, said=said), C) == expected


MANY = [body(f"ConfigMap/c{n}") for n in range(10)]
DANGERS = {
    "none": ({"git": MANY[:5]}, []),
    "empty": ({"git": []}, [Cause.EMPTIED_BUILD]),
    "over half": ({"git": MANY[:4]}, [Cause.MASS_PRUNE]),
    "origin": ({"git": MANY, "lineage": Lineage(repository_id="elsewhere")}, [Cause.OTHER_ORIGIN]),
    "path": ({"git": MANY, "lineage": Lineage(path="other")}, [Cause.OTHER_PATH]),
    "stale": (
        {"git": MANY, "lineage": Lineage(commit="a"), "seen": {"descends": False}},
        [Cause.STALE_CLONE],
    ),
    "shallow": ({"git": MANY, "lineage": Lineage(commit="a"), "seen": {"descends": None}}, []),
    "rollback": (
        {
            "git": MANY,
            "lineage": Lineage(commit="a"),
            "seen": {"descends": False},
            "rollback_to": "b",
        },
        [],
    ),
}


@table(("given", "expected"), DANGERS)
def test_danger(given, expected):
    plan = plan_of(ours=list(map(live, MANY)), **given)
    assert [danger.cause for danger in plan.dangers] == expected


def test_rights_are_asked_for_what_the_plan_does():
    plan = plan_of([STAYS], [live(STAYS), OURS], denied=["delete"])
    assert [str(each) for each in plan.obstacles] == [
        "forbidden: you may not delete ConfigMap ns/c"
    ]


INTERRUPTED = SharedRun("ci", "sync", None, 0, (), None, alive=False)
WORK = {
    "none": ({"git": [OLD], "ours": [live(OLD)]}, set()),
    "objects": ({"git": [NEW]}, {Work.OBJECTS}),
    "hooks": ({"git": [body(C, annotations=HOOK)]}, {Work.HOOKS, Work.CHANGED_HOOKS}),
    "letting go": ({"git": [OLD], "ours": [live(OLD), live("Secret/s", None)]}, {Work.INVENTORY}),
    "an interrupted run": (
        {"git": [OLD], "ours": [live(OLD)], "seen": {"unfinished_run": INTERRUPTED}},
        {Work.INTERRUPTED_RUN},
    ),
}


@table(("given", "expected"), WORK)
def test_work(given, expected):
    assert plan_of(**given).work == expected


BASE = {"git": [NEW], "ours": [live(OLD), live("Widget/w")]}
CLUSTER, PROJECT, FLAGS = (
    "it is for another cluster",
    "it is for another project",
    "the flags differ",
)
CONTENT, CHANGES = "the content in Git changed", "the changes to the cluster differ"
STAMPED = (Change("data.a", "1", "2"), Change("written", "then", "now", stamped=True))
DIGEST = {
    "cluster": ({"seen": {"cluster": "other"}}, CLUSTER),
    "context": ({"seen": {"context": "renamed"}}, None),
    "inventory": (
        {"desired": desired_of([NEW], inventory_ref=InventoryRef("shop", "other", "x"))},
        PROJECT,
    ),
    **{name: ({name: True}, FLAGS) for name in (*Switch, "forget_helm_release")},
    **{name: ({name: False}, FLAGS) for name in ("prune", "hooks")},
    "only": ({"only": ("*/*",)}, FLAGS),
    "exclude": ({"exclude": ("Pod/*",)}, FLAGS),
    "policy": ({"desired": desired_of([NEW], inventory_policy="adopt_all")}, FLAGS),
    "propagation": ({"desired": desired_of([NEW], prune_propagation_policy="orphan")}, FLAGS),
    "Git": ({"git": [body(C, data={"a": "3"})]}, CONTENT),
    "live value": ({"ours": [live(body(C, data={"a": "0"})), live("Widget/w")]}, CHANGES),
    "recreated": ({"ours": [live(OLD), live("Widget/w", uid="new")]}, CHANGES),
    "one prune less": ({"ours": [live(OLD)]}, CHANGES),
    "a dependant": ({"others": [below("Secret/s", "Widget/w")]}, CHANGES),
    "a pod": ({"others": [below("Pod/p", "Widget/w")]}, None),
    "status": ({"ours": [live(OLD, resourceVersion="9"), live("Widget/w") | {"status": 1}]}, None),
    "a stamp": ({"said": {C: {"changes": STAMPED}}}, None),
    "a warning": ({"said": {C: {"warnings": ("old API",)}}}, None),
}


@table(("changed", "moved"), DIGEST)
def test_digest(changed, moved):
    assert what_moved(plan_of(**BASE).digest, plan_of(**BASE | changed).digest) == moved


def test_a_plan_survives_json():
    git = [NEW, body("Job/h", annotations=HOOK), body("Secret/s", stringData={"k": "hunter2"})]
    ours = [live(OLD), live("Widget/w"), live(CLAIM), live("Service/s", None)]
    plan = plan_of(git, ours, [below("Secret/t", "Widget/w")], exclude=("Pod/*",))
    text = msgspec.json.encode(plan)
    assert b"hunter2" not in text
    again = msgspec.json.decode(text, type=Plan)
    assert (again.tasks, again.options, again.let_go) == (plan.tasks, plan.options, plan.let_go)
    assert msgspec.json.encode(again) == text


@pytest.mark.parametrize("cause", Cause)
def test_each_front_end_words_a_remedy_in_its_own_terms(cause):
    reason = cause.of(*"abcd")
    switch = reason.unlocked_by
    assert switch is None or switch.flag in str(reason)
    assert ("<box>" in reason.worded(lambda _: "<box>", "tick")) == (switch is not None)


def run(commit, what="sync", **fields):
    record = SyncRecord(0, what, "who", 0, 0, Outcome.SUCCEEDED, "", commit, None, True, False, {})
    return replace(record, **fields)


ROLLBACKS = {
    "the one before": ([run("b"), run("a")], "a"),
    "synced twice": ([run("b"), run("b"), run("a")], "a"),
    "after a failure": ([run("b", outcome=Outcome.FAILED), run("a")], "a"),
    "only pruned": ([run("c"), run("b", "prune"), run("a")], "a"),
    "pruned last": ([run("c", "prune"), run("b"), run("a")], "a"),
    "partial": ([run("c"), run("b", partial=True), run("a")], "a"),
    "uncommitted files": ([run("a", restorable=False), run("a")], "a"),
}


@table(("history", "expected"), ROLLBACKS)
def test_rollback_target(history, expected):
    assert rollback_target(history).commit == expected


def test_no_rollback_target():
    with pytest.raises(GitopsError, match="--to"):
        rollback_target([run("b"), run("a", "prune")])


def env(*pairs):
    return [{"name": pair[0], "value": pair[2:]} for pair in pairs]


FROM_SECRET = [{"name": "A", "valueFrom": {}}, *env("A=$(A)x")]
TWO_NAMES = [{"containerPort": 1, "name": name} for name in "ab"]
TWO_PROTOCOLS = [{"containerPort": 1}, {"containerPort": 1, "protocol": "UDP"}]
REPEATED = {
    "last wins": ("env", env("A=1", "B=2", "A=3"), env("B=2", "A=3")),
    "read on the way": ("env", env("A=1", "B=$(A)$$(A)", "A=$(A)2"), env("B=1$$(A)", "A=12")),
    "read from a Secret": ("env", FROM_SECRET, FROM_SECRET),
    "one port": ("ports", [{"containerPort": 1}, TWO_NAMES[0]], TWO_NAMES[:1]),
    "two names": ("ports", TWO_NAMES, TWO_NAMES),
    "two protocols": ("ports", TWO_PROTOCOLS, TWO_PROTOCOLS),
}


@table(("field", "written", "sent"), REPEATED)
def test_repeated_keys(field, written, sent):
    folded, repeated = fold_repeated_keys(body("Pod/p", spec={"containers": [{field: written}]}))
    assert folded["spec"]["containers"][0][field] == sent
    assert bool(repeated) == (written != sent)


@pytest.mark.parametrize(
    ("annotations", "noticed"),
    [
        ({"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}, True),
        ({"kapp.k14s.io/change-group": "a"}, True),
        ({"kapp.k14s.io/delete-strategy": "orphan"}, False),
        (option("Validate=false"), True),
        (option("prune=false"), True),
        (option("Prune=false,ServerSideApply=true"), False),
        ({"example.com/anything": "a"}, False),
    ],
)
def test_an_instruction_that_is_not_honoured_is_noticed(annotations, noticed):
    made = body(C, annotations=annotations)
    assert bool(unhonoured_notices([(ObjectKey.of(made), made)])) == noticed
