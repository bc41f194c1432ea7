"""Hand-made model values, for tests of how things are drawn. Nothing here can write."""

from types import SimpleNamespace

from msgspec import Struct, field

from core.approval.requirements import Policy, requirements
from core.build.values import Origin
from core.diff.values import Diff, ProjectDiff
from core.health.values import HEALTHY, Health, HealthState
from core.jenkins.values import CheckResult, ControllerReport, JenkinsView, Verdict
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.plan.highlights import highlights_of
from core.plan.reasons import Cause
from core.plan.values import Action, Change, FieldOwner, Options, Phase, Plan, Step, Task
from core.records.values import SharedRun, StepTally, SyncRecord
from core.session.values import ClusterEvent, Container, Dependant, Exit, Link, LogLine, ProjectView
from core.source.values import Commit, Revision
from core.sync import events as run

NOW = 1_750_000_000.0  # 2025-06-15 15:06:40 UTC
REVISION = Revision("3f2a9c1d" * 5, "main")
PRE, WAVE_0, WAVE_1 = Step(Phase.PRE_SYNC, 0), Step(Phase.SYNC, 0), Step(Phase.SYNC, 1)


def key(kind, name, namespace="shop"):
    group = {"Deployment": "apps", "ReplicaSet": "apps", "Job": "batch"}.get(kind, "")
    return ObjectKey(group, kind, namespace, name)


WEB, MIGRATE, POD = key("Deployment", "web"), key("Job", "migrate"), key("Pod", "web-7d9c-x2k4p")


def body(kind, name, **rest):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **rest}


def _web(replicas, tag):
    container = {"name": "web", "image": f"shop/web:{tag}", "ports": [{"containerPort": 8080}]}
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container]}}}
    return body("Deployment", "web", spec=spec)


def _site(timeout):
    lines = ["server {", "  listen 8080;", "  root /srv;", "  gzip on;", "  index index.html;"]
    return "\n".join([*lines, f"  keepalive_timeout {timeout};", "}", ""])


TASKS = (
    Task(
        MIGRATE,
        Action.HOOK,
        Phase.PRE_SYNC,
        delete_policies=("BeforeHookCreation",),
        after=body("Job", "migrate"),
    ),
    Task(
        WEB,
        Action.UPDATE,
        impact=("rolls 3 pods",),
        changes=(
            Change(
                "spec.template.spec.containers[web].image",
                "shop/web:1.4.1",
                "shop/web:1.4.2",
                Origin("prod/kustomization.yaml", 12, REVISION.commit),
            ),
            Change(
                "spec.replicas",
                5,
                3,
                Origin("base/web.yaml", 8),
                FieldOwner("kubectl-scale", "2025-06-15T14:02:00Z", by_hand=True),
            ),
        ),
        before=_web(5, "1.4.1"),
        after=_web(3, "1.4.2"),
        server_checked=True,
    ),
    Task(
        key("ConfigMap", "site-9h2"),
        Action.CREATE,
        renamed_from=key("ConfigMap", "site-5tb"),
        changes=(Change("data[site.conf]", _site(30), _site(65)),),
        server_checked=True,
    ),
    *(Task(key("ConfigMap", f"page-{n}"), Action.UNCHANGED, server_checked=True) for n in range(4)),
    Task(
        key("Ingress", "web"),
        Action.CREATE,
        wave=1,
        after=body("Ingress", "web"),
        notes=(Cause.NOT_CHECKED.of("its class does not exist yet"),),
    ),
    Task(key("Service", "legacy"), Action.PRUNE, Phase.PRUNE, before=body("Service", "legacy")),
    Task(
        key("ConfigMap", "site-5tb"),
        Action.PRUNE,
        Phase.PRUNE,
        renamed_to=key("ConfigMap", "site-9h2"),
    ),
)


def plan(tasks=TASKS, **fields):
    return Plan("shop", "prod-eu", REVISION, Options(), tuple(tasks), "9c1e", **fields)


def record(number, outcome, message, **fields):
    started = NOW - 90_000 * (3 - number)
    made = SyncRecord(
        *(number, "sync", "deploy@bastion", started, started + 42, outcome, message),
        *(f"{number}b7e01c" * 5, "main", True, False, {"update": 2}),
    )
    return replace(made, **fields)


CRASHING = Health(HealthState.DEGRADED, "CrashLoopBackOff")
CONTAINERS = (
    Container("proxy", ready=True, running=True, ports=(8080, 9090)),
    Container("web", restarts=7, waiting="CrashLoopBackOff", last_exit=Exit(137, "OOMKilled", NOW)),
)


def view(**fields):
    pod = Dependant(POD, CRASHING, (), NOW - 200, CONTAINERS)
    made = ProjectView(
        "shop",
        "prod-eu",
        link=Link.LIVE,
        revision=REVISION,
        plan=plan(),
        health={WEB: HEALTHY},
        dependants={WEB: (Dependant(key("ReplicaSet", "web-7d9c"), HEALTHY, (pod,), NOW - 9000),)},
        events=(
            ClusterEvent(WEB, False, "ScalingReplicaSet", "Scaled up from 3 to 5", 1, NOW - 60),
            ClusterEvent(POD, True, "BackOff", 'Back-off pulling image "shop/web"', 7, NOW - 200),
        ),
        history=(
            record(2, run.Outcome.FAILED, "Job shop/migrate: exit code 1", restorable=False),
            record(1, run.Outcome.SUCCEEDED, ""),
        ),
    )
    return replace(made, **fields)


OTHERS_RUN = SharedRun(
    "ci@runner-4",
    "sync",
    REVISION.commit,
    NOW - 75,
    (StepTally(PRE, 1, 1), StepTally(WAVE_0, 6, 4, "web: 2 of 3 ready"), StepTally(WAVE_1, 1, 0)),
    WAVE_0,
    alive=True,
)
RUN_EVENTS = [
    run.RunStarted("sync", ((PRE, (MIGRATE,)), (WAVE_0, (WEB, TASKS[2].key)), (WAVE_1, (POD,)))),
    run.StepStarted(PRE),
    run.HookOutput(PRE, MIGRATE, ("applying 0042_orders.sql", '{"a":["b"]}', "done")),
    run.TaskProgress(PRE, MIGRATE, run.TaskState.DONE, "succeeded"),
    run.StepFinished(PRE),
    run.StepStarted(WAVE_0),
    run.TaskProgress(WAVE_0, TASKS[2].key, run.TaskState.DONE, "created"),
    run.TaskProgress(
        WAVE_0, WEB, run.TaskState.WAITING, "2 of 3 ready; pod web-7d9c-x2k4p: ImagePullBackOff"
    ),
]
_PLUGINS = CheckResult("plugins", Verdict.FAIL, "git is 5.2.0, not 5.7.0", "Restart the pod.")
_CHECKS = (
    CheckResult("credentials", Verdict.OK, "user and password are set"),
    CheckResult("watch-labels", Verdict.WARN, "Secret ci lacks one", "Label it.", repairable=True),
    _PLUGINS,
    CheckResult("groovy", Verdict.SKIP, "no rights to read its status", unchecked=True),
)
JENKINS = JenkinsView(
    (
        ControllerReport(
            "ci", "shop", "operator", None, Verdict.FAIL, _PLUGINS.evidence, _CHECKS, True
        ),
    )
)


class StillProject(Struct, eq=False):
    view: ProjectView = field(default_factory=view)
    jenkins: JenkinsView | None = JENKINS
    last_contact: float | None = NOW - 1
    is_read_only = False
    label = "shop"
    reader = SimpleNamespace(config=SimpleNamespace(protected_contexts=()))

    @property
    def context(self):
        return self.view.context

    def connect(self):
        pass

    def with_its_deployer(self, options):
        return options

    @property
    def inspector(self):
        return self

    async def logs(self, key, container=None, **options):
        for name in [container] if container else ["proxy", "web"]:
            yield LogLine(POD.name, name, NOW, f"{name} says {'so much ' * 12}and ends")

    async def live_object(self, key):
        return body(
            key.kind, key.name, status={"conditions": [{"type": "Ready", "status": "False"}]}
        )

    async def changes_of(self, record):
        return None, TASKS[1:2]

    def follow_jenkins(self):
        pass

    def with_object(self, task):
        return task

    async def explain(self, task):
        return task


class StillDiffs:
    async def branches(self):
        return ["main"]

    async def folders_beside(self, project):
        return ["../prod", "../qa"]

    async def against(self, project, folder):
        return await self.with_base(folder)

    async def with_base(self, base):
        return Diff((ProjectDiff("shop", None, REVISION, base, tasks=TASKS[1:3]),))


class StillSync(Struct, eq=False):
    """In place of the operation, which would read Git and the cluster."""

    project: StillProject
    plan: Plan
    awaits_signatures = False

    @classmethod
    async def prepare(cls, project, options, **more):
        if project.view.error:
            raise project.view.error
        return cls(project, project.view.plan)

    @property
    def write(self):
        return self.plan

    async def highlighted(self, tasks):
        return replace(self.plan, tasks=tasks, highlights=highlights_of(tasks))

    async def commits(self):
        return (Commit(REVISION.commit, "Release bot", NOW, "Release web 1.4.2"),)

    def requirements(self):
        view = self.project.view
        return requirements(self.plan, Policy((view.context,) if view.protected else ()))

    def outdated(self):
        return None

    def overtakes(self):
        return []

    async def commits_undone(self):
        return await self.commits()
