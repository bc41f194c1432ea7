"""A chart's hooks mean what they mean in Helm."""

import pytest

from core.build.helm_hooks import read_chart_directives
from core.build.helm_release import Release, ReleaseName, ReleaseState
from tests.support.charts import facts, helm_hook, password, write_chart
from tests.support.manifests import manifest
from tests.support.site import annotated, config_map, secret

HOOK_SECRET = helm_hook(secret("db", password="x{{ randAlphaNum 20 }}"), "pre-install")
HOOK, WEIGHT, POLICY = "helm.sh/hook", "helm.sh/hook-weight", "helm.sh/hook-delete-policy"
ARGO_HOOK = {"argocd.argoproj.io/hook": "PostSync"}


def hooks(site, *flags):
    return [(t["phase"], t["name"]) for t in site.plan(*flags)["tasks"] if t["action"] == "hook"]


@pytest.mark.parametrize(
    ("marks", "event", "phases", "wave", "slips"),
    [
        ({HOOK: "pre-upgrade"}, "install", [], 0, 0),
        ({HOOK: "pre-install"}, "upgrade", [], 0, 0),
        ({HOOK: "pre-upgrade,post-rollback"}, "rollback", ["PostSync"], 0, 0),
        ({HOOK: " Pre-Install ,post-install"}, "install", ["PreSync", "PostSync"], 0, 0),
        ({HOOK: "pre-install", WEIGHT: "-5"}, "install", ["PreSync"], -5, 0),
        ({HOOK: "pre-install", WEIGHT: "1.5"}, "install", ["PreSync"], 0, 1),
        ({HOOK: "pre-install", POLICY: "never"}, "install", ["PreSync"], 0, 1),
        ({HOOK: "pre-install", **ARGO_HOOK}, "install", ["PreSync"], 0, 0),
        (ARGO_HOOK, "install", ["PostSync"], 0, 0),
        ({WEIGHT: "5"}, "install", [], 0, 0),
        ({"argocd.argoproj.io/sync-wave": "soon"}, "install", [], 0, 1),
    ],
)
def test_annotations_in_a_chart(marks, event, phases, wave, slips):
    release = Release(ReleaseName("a", "b"), ReleaseState(event), helm_hooks=True)
    directives, said = read_chart_directives(annotated(config_map("a"), marks), release)
    assert (list(directives.hook_phases), directives.wave, len(said)) == (phases, wave, slips)


def test_install_hooks_run_first_and_upgrade_hooks_later(site):
    others = [helm_hook(config_map(e), e) for e in ("pre-upgrade", "post-install", "pre-rollback")]
    first = write_chart(site.repo, config_map("app"), HOOK_SECRET, *others)
    assert hooks(site) == [("PreSync", "db"), ("PostSync", "post-install")]
    site.sync()
    made = password(site)
    assert site.get("ConfigMap", "pre-upgrade") is None
    site.repo.commit()
    site.sync()
    assert (password(site), bool(site.get("ConfigMap", "pre-upgrade"))) == (made, True)
    assert site.get("ConfigMap", "pre-rollback") is None
    site.run("rollback", "--to", first, "--yes").expect(0)
    assert site.get("ConfigMap", "pre-rollback")
    site.configure(helm={"hooks": "argo"})
    assert [name for _, name in hooks(site)] == ["db", "pre-upgrade", "post-install"]


def test_hooks_of_equal_weight_run_in_turn_by_name(site, audit):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    unbound = manifest("v1", "PersistentVolumeClaim", "c", spec=claim | {"storageClassName": "no"})
    write_chart(
        site.repo,
        config_map("app"),
        helm_hook(config_map("b"), "pre-install", policy="hook-succeeded"),
        helm_hook("a", "pre-install", delay="1s"),
        helm_hook("a", "pre-delete", outcome="fail"),
        helm_hook(unbound, "pre-install"),
        helm_hook(config_map("z"), "pre-install", weight=-1),
    )
    said = site.sync().text
    writes = [(each.verb == "delete", each.name) for each in site.writes(audit)]
    assert writes == [*((False, name) for name in "zabc"), (True, "b"), (False, "app")]
    created = site.get("PersistentVolumeClaim", "c")["metadata"]["creationTimestamp"]
    assert created >= site.get("Job", "a")["status"]["completionTime"]
    assert "hook type pre-delete is no part of a sync" in said


def test_an_install_that_failed_goes_on_without_a_new_password(site):
    def chart(before, after):
        jobs = [
            helm_hook("before", "pre-install", weight=1, exit_code=before),
            helm_hook("after", "post-install", policy="hook-failed", exit_code=after),
        ]
        write_chart(site.repo, config_map("app"), HOOK_SECRET, *jobs)

    chart("1", "0")
    site.sync(code=1)
    chart("0", "1")
    site.sync(code=1)
    made = password(site)
    assert site.get("Job", "after") is None
    chart("0", "0")
    site.sync()
    assert (password(site), bool(site.get("Job", "after")), hooks(site)) == (made, True, [])


def test_a_chart_synced_before_releases_had_a_record_is_installed(site):
    write_chart(site.repo, config_map("app"), HOOK_SECRET, helm_hook("migrate", "pre-upgrade"))
    site.sync()
    (inventory,) = site.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")
    without = {"metadata": {"annotations": {"gitops-tui/releases": None}}}
    site.edit("ConfigMap", inventory["metadata"]["name"], without)
    assert hooks(site) == [("PreSync", "migrate")]


def test_slips_are_notices(site):
    twice = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    k: x\n    k: z\n"
    write_chart(
        site.repo,
        twice,
        facts("b", which="1"),
        facts("b", which="2"),
        helm_hook(config_map("b"), "pre-install"),
        helm_hook(config_map("twin", at="before"), "pre-install"),
        helm_hook(config_map("twin", at="after"), "post-install", weight="heavy"),
    )
    said = site.sync().text
    assert site.get("ConfigMap", "a")["metadata"]["labels"]["k"] == "z"
    data = [site.get("ConfigMap", name)["data"] for name in ("b", "twin")]
    assert data == [{"which": "2"}, {"at": "after"}]
    assert 'templates/0.yaml renders a duplicate key "k"; the last wins' in said
    assert "twice; the one of templates/2.yaml wins" in said
    assert "is both a hook and an ordinary object" in said
    assert '"heavy" is not an integer' in said
