"""What is pruned and what is kept, on a real API server."""

import pytest

from tests.support.manifests import manifest, pod, workload
from tests.support.site import annotated, config_map, definition, placed, secret

STAYS = config_map("stays")
OWNER = "config.k8s.io/owning-inventory"
DANGEROUS = "--allow-dangerous"


def kept_because(site, name, *flags):
    task = site.tasks(*flags)[name]
    assert task["action"] == "keep"
    return task["reason"]


def held(body):
    return body | {"metadata": body["metadata"] | {"finalizers": ["example.com/hold"]}}


def mounting(name):
    return {"volumes": [{"name": "v", "configMap": {"name": name}}]}


def test_only_listed_objects_go_and_with_preconditions(site, kube, audit):
    site.deploy(STAYS, config_map("leaves"))
    live = site.get("ConfigMap", "leaves")
    marks = {name: live["metadata"][name] for name in ("labels", "annotations")}
    kube.apply(STAYS | {"metadata": {"name": "copy", **marks}}, namespace=site.namespace)
    site.deploy(STAYS)
    (delete,) = site.writes(audit, verb="delete")
    pinned = {name: live["metadata"][name] for name in ("uid", "resourceVersion")}
    assert (delete.name, delete.body["preconditions"]) == ("leaves", pinned)
    assert delete.body["propagationPolicy"] == "Foreground"
    assert site.inventory() == {f"{site.namespace}_stays__ConfigMap"}


def test_propagation_policy_takes_effect(site):
    site.configure(prune_propagation_policy="orphan")
    site.deploy(STAYS, workload("Deployment", "web"))
    site.deploy(STAYS)
    assert site.get("Deployment", "web") is None
    assert len(site.list("Pod")) == 1


@pytest.mark.parametrize("by", ["flag", "config"])
def test_with_pruning_off_the_entry_stays(site, by):
    site.deploy(STAYS, config_map("leaves"))
    if by == "config":
        site.configure(prune=False)
    site.commit(STAYS)
    site.sync(*(["--no-prune"] if by == "flag" else []))
    site.configure(prune=True)
    assert site.actions() == {"ConfigMap/leaves": "prune"}


def test_prune_command_applies_nothing(site):
    site.deploy(config_map("c", a="1"), config_map("leaves"))
    site.commit(config_map("c", a="2"), config_map("new"))
    site.run("prune", "--approve", site.plan("--prune-only")["digest"]).expect(0)
    assert "Nothing to prune" in site.run("plan", "--prune-only").expect(0).out
    assert site.actions() == {"ConfigMap/c": "update", "ConfigMap/new": "create"}


def test_an_object_that_moved_to_another_project_keeps_its_uid(site, neighbour):
    site.deploy(STAYS, config_map("moves"))
    uid = site.uid("ConfigMap", "moves")
    site.commit(STAYS)
    neighbour.commit(config_map("moves"))
    (head,) = site.list("ConfigMap", labels="cli-utils.sigs.k8s.io/inventory-id")
    neighbour.sync("--inventory-policy", "adopt_all")
    assert "ConfigMap/moves" not in site.tasks()
    # As when the neighbour's run is killed before it takes the entry out.
    site.edit("ConfigMap", head["metadata"]["name"], {"data": head["data"]})
    assert "another project" in kept_because(
        site, "ConfigMap/moves", "--inventory-policy=adopt_all"
    )
    site.sync("--inventory-policy", "adopt_all")
    assert (site.uid("ConfigMap", "moves"), site.actions(code=0)) == (uid, {})


@pytest.mark.parametrize("meanwhile", ["taken", "recreated", "protected", "used"])
def test_everything_is_checked_again_just_before_the_delete(site, kube, meanwhile):
    site.deploy(STAYS, config_map("leaves"))
    site.commit(STAYS, pod("gate", ignore="true"))
    with site.spawn("sync", "--yes") as process:
        process.says("gate: waiting")
        if meanwhile == "recreated":
            marks = site.get("ConfigMap", "leaves")["metadata"]["annotations"]
            kube.delete("v1", "ConfigMap", "leaves", site.namespace)
            kube.apply(annotated(config_map("leaves"), marks), namespace=site.namespace)
        elif meanwhile == "used":
            kube.apply(pod("user", spec=mounting("leaves")), namespace=site.namespace)
        else:
            mark = {OWNER: "other"} if meanwhile == "taken" else {"helm.sh/resource-policy": "keep"}
            site.edit("ConfigMap", "leaves", {"metadata": {"annotations": mark}})
        site.edit("Pod", "gate", {"status": {"phase": "Succeeded"}}, subresource="status")
        assert process.wait(60) == 0
        assert "leaves: kept: " in process.said()
    assert site.get("ConfigMap", "leaves")


@pytest.mark.parametrize(
    "mark",
    [
        {"helm.sh/resource-policy": "keep"},
        {"cli-utils.sigs.k8s.io/on-remove": "keep"},
        {"client.lifecycle.config.k8s.io/deletion": "detach"},
    ],
)
def test_keep_annotations_release_the_object(site, mark):
    site.deploy(STAYS, annotated(config_map("kept"), mark))
    site.deploy(STAYS)
    assert site.get("ConfigMap", "kept")["metadata"]["annotations"] == mark
    assert site.actions(code=0) == {}


@pytest.mark.parametrize(("compare", "code"), [("", 1), ("IgnoreExtraneous", 0)])
def test_prune_false(site, compare, code):
    kept = annotated(config_map("kept"), sync_options="Prune=false", compare_options=compare)
    site.deploy(STAYS, kept)
    site.commit(STAYS)
    site.sync(DANGEROUS)
    assert site.actions(code=code) == {"ConfigMap/kept": "keep"}


def test_delete_false_guards_against_removing_the_whole_project(site):
    a, b = (annotated(config_map(name), sync_options="Delete=false") for name in "ab")
    site.deploy(a, b)
    site.deploy(a)
    site.commit()
    site.sync(DANGEROUS)
    assert (bool(site.get("ConfigMap", "a")), site.get("ConfigMap", "b")) == (True, None)


CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


@pytest.mark.parametrize(
    "body",
    [
        manifest("v1", "PersistentVolumeClaim", "x", spec=CLAIM),
        annotated(config_map("x"), sync_options="Prune=confirm"),
    ],
    ids=["claim", "confirm"],
)
def test_some_prunes_need_consent(site, body):
    site.deploy(STAYS, body)
    site.deploy(STAYS)
    assert DANGEROUS in kept_because(site, f"{body['kind']}/x")
    site.sync(DANGEROUS)
    assert site.get(body["kind"], "x") is None


def test_a_namespace_is_kept_until_nothing_else_is_in_it(site, kube):
    name = f"{site.namespace}-b"
    space = manifest("v1", "Namespace", name)
    service = manifest("v1", "Service", "s", spec={"ports": [{"port": 80}], "selector": {"a": "b"}})
    inside = [placed(body, name) for body in (workload("Deployment", "web"), service)]
    site.deploy(STAYS, space, *inside)
    site.commit(STAYS, *inside)
    assert "still in Git" in kept_because(site, f"Namespace/{name}", DANGEROUS)
    kube.apply(secret("theirs", a="b"), namespace=name)
    site.commit(STAYS)
    assert f"Secret {name}/theirs" in kept_because(site, f"Namespace/{name}", DANGEROUS)
    kube.delete("v1", "Secret", "theirs", name)
    site.sync(DANGEROUS)
    assert kube.get("v1", "Namespace", name) is None


@pytest.mark.slow
def test_a_namespace_that_is_terminating_already_is_awaited(site, kube):
    name = f"{site.namespace}-b"
    site.deploy(STAYS, manifest("v1", "Namespace", name))
    kube.apply(held(config_map("stuck")), namespace=name)
    kube.delete("v1", "Namespace", name)
    kube.wait_for(
        lambda: "deletionTimestamp" in kube.get("v1", "ConfigMap", "stuck", name)["metadata"]
    )
    site.commit(STAYS)
    with site.spawn("sync", "--yes", DANGEROUS) as process:
        process.says("example.com/hold")
        kube.patch("v1", "ConfigMap", "stuck", name, {"metadata": {"finalizers": None}})
        assert process.wait(90) == 0
    assert site.actions(code=0) == {}


def test_a_namespace_that_another_project_uses_is_kept(site, neighbour):
    name = f"{site.namespace}-b"
    site.deploy(STAYS, manifest("v1", "Namespace", name))
    neighbour.deploy(placed(workload("Deployment", "theirs"), name))
    site.commit(STAYS)
    assert f"Deployment {name}/theirs" in kept_because(site, f"Namespace/{name}", DANGEROUS)
    assert neighbour.actions(code=0) == {}


def test_a_kept_object_keeps_its_namespace(site):
    name = f"{site.namespace}-b"
    kept = placed(annotated(config_map("kept"), sync_options="Prune=false"), name)
    site.deploy(STAYS, manifest("v1", "Namespace", name), kept)
    site.commit(STAYS)
    assert "kept" in kept_because(site, f"Namespace/{name}", DANGEROUS)


def test_the_inventorys_namespace_comes_first_and_never_goes(site, kube, audit):
    name = site.namespace = f"{site.namespace}-own"
    site.flags = ["-n", name]
    site.commit(STAYS)
    assert "does not exist" in site.sync(code=1).err
    site.deploy(
        STAYS, manifest("v1", "Namespace", name), manifest("v1", "ServiceAccount", "default")
    )
    assert audit.writes(user=kube.sandbox.user)[0].resource == "namespaces"
    site.commit(STAYS)
    assert "inventory" in kept_because(site, f"Namespace/{name}", DANGEROUS)


def test_a_crd_is_kept_while_others_have_objects_of_it(site, kube):
    group = f"{site.namespace}.example"
    crd, ours = definition(group, scope="Cluster"), manifest(f"{group}/v1", "Widget", "ours")
    site.deploy(STAYS, crd, placed(ours, "ignored"))
    site.deploy(STAYS, crd, ours)
    assert f"_ours_{group}_Widget" in site.inventory()
    kube.apply(manifest(f"{group}/v1", "Widget", "theirs"))
    site.commit(STAYS)
    name = f"CustomResourceDefinition/widgets.{group}"
    assert "Widget theirs" in kept_because(site, name, DANGEROUS)
    kube.delete(f"{group}/v1", "Widget", "theirs")
    site.sync(DANGEROUS)
    assert site.get(crd["kind"], f"widgets.{group}") is None


def test_a_kind_that_is_gone_counts_as_deleted(site, kube):
    group = f"{site.namespace}.example"
    crd = kube.apply(definition(group))
    kube.list(f"{group}/v1", "Widget")
    site.deploy(STAYS, manifest(f"{group}/v1", "Widget", "w"), config_map("leaves"))
    site.commit(STAYS)
    unserved = [{"op": "replace", "path": "/spec/versions/0/served", "value": False}]
    site.edit(crd["kind"], crd["metadata"]["name"], unserved, type="json")
    kube.wait_for(lambda: site.actions().get("Widget/w") == "unknown")
    kube.apply(definition(group))
    kube.delete(crd["apiVersion"], crd["kind"], crd["metadata"]["name"], wait=True)
    kube.wait_for(lambda: site.actions() == {"ConfigMap/leaves": "prune"})
    site.sync()
    assert site.inventory() == {f"{site.namespace}_stays__ConfigMap"}


def test_one_object_in_two_api_groups_is_not_pruned(site):
    about = {"kind": "ConfigMap", "name": "stays", "namespace": site.namespace}
    site.deploy(STAYS, manifest("v1", "Event", "e", involvedObject=about))
    site.commit(STAYS, manifest("events.k8s.io/v1", "Event", "e", regarding=about))
    (old,) = (task for task in site.plan()["tasks"] if task["group"] == "" and task["name"] == "e")
    assert (old["action"], "another API group" in old["reason"]) == ("keep", True)


def test_what_is_in_use_waits_for_a_later_sync(site, kube):
    site.deploy(STAYS, config_map("used"))
    kube.apply(workload("Deployment", "theirs", spec=mounting("used")), namespace=site.namespace)
    site.deploy(STAYS)
    assert f"Deployment {site.namespace}/theirs" in kept_because(site, "ConfigMap/used")
    kube.kubectl("delete", "-n", site.namespace, "deployment/theirs", "--cascade=foreground")
    site.sync()
    assert site.get("ConfigMap", "used") is None


def test_what_a_strangers_custom_resource_names_is_kept(site, kube):
    group = f"{site.namespace}.example"
    site.deploy(STAYS, definition(group), config_map("used"))
    theirs = manifest(f"{group}/v1", "Widget", "theirs", spec={"configMapRef": {"name": "used"}})
    kube.apply(theirs, namespace=site.namespace)
    site.deploy(STAYS, definition(group))
    assert f"Widget {site.namespace}/theirs" in kept_because(site, "ConfigMap/used")
    assert site.get("ConfigMap", "used")


def test_what_git_still_uses_is_kept(site):
    user = workload("Deployment", "web", spec=mounting("used"))
    site.deploy(user, config_map("used"))
    site.commit(user)
    assert "in Git still uses it" in kept_because(site, "ConfigMap/used")


def test_a_user_and_what_it_uses_go_together_in_order(site, audit):
    user = workload("Deployment", "web", spec=mounting("used"))
    site.deploy(STAYS, user, annotated(config_map("used"), sync_wave=3))
    site.deploy(STAYS)
    assert [each.name for each in site.writes(audit, verb="delete", code=200)] == ["web", "used"]


def test_a_kustomize_inventory_keeps_what_its_graph_says_is_used(site):
    group = f"{site.namespace}.example"
    site.repo.write(
        "crd.yaml",
        [definition(group), manifest(f"{group}/v1", "Widget", "w", spec={"from": "app"})],
    )
    spec = {"kind": "ConfigMap", "fieldSpecs": [{"kind": "Widget", "path": "spec/from"}]}
    site.repo.write("references.yaml", {"nameReference": [spec]})
    for value in ("old", "new"):
        place = {"name": "legacy", "namespace": site.namespace}
        content = {
            "namespace": site.namespace,
            "resources": ["crd.yaml"],
            "configurations": ["references.yaml"],
            "configMapGenerator": [{"name": "app", "literals": [f"mode={value}"]}],
            "inventory": {"type": "ConfigMap", "configMap": place},
        }
        site.repo.write("kustomization.yaml", content)
        site.repo.commit()
        said = site.sync().out
    assert f"Widget {site.namespace}/w still uses it" in said
    assert list(site.actions().values()) == ["prune"]


def test_prunes_go_highest_wave_first_then_prune_last(site, audit):
    waves = [annotated(config_map(f"w{n}"), sync_wave=n) for n in (1, 2, 3)]
    last = annotated(config_map("last"), sync_wave=9, sync_options="PruneLast=true")
    user = annotated(
        config_map("z"),
        {"config.kubernetes.io/depends-on": f"/namespaces/{site.namespace}/ConfigMap/a"},
    )
    site.deploy(STAYS, last, *waves, config_map("a"), user)
    site.deploy(STAYS)
    order = [each.name for each in site.writes(audit, verb="delete")]
    assert order == ["w3", "w2", "w1", "z", "a", "last"]


def test_a_stuck_deletion_names_its_finalizer_and_keeps_its_entry(site):
    site.configure(prune_timeout="1s")
    site.deploy(STAYS, held(annotated(config_map("stuck"), sync_wave=1)), config_map("later"))
    site.commit(STAYS)
    said = site.sync(code=1).err
    assert "prune_timeout of 1s" in said
    assert "example.com/hold" in said
    assert site.get("ConfigMap", "later")
    assert "terminating" in site.tasks()["ConfigMap/stuck"]["notes"][0]
    site.sync("--no-wait")
    assert f"{site.namespace}_stuck__ConfigMap" in site.inventory()
    site.edit("ConfigMap", "stuck", {"metadata": {"finalizers": None}})
    site.sync()
    assert site.inventory() == {f"{site.namespace}_stays__ConfigMap"}


def test_a_denied_prune_is_reported_and_offered_again(site, kube):
    site.deploy(STAYS, config_map("guarded"), config_map("other"))
    api, name = "admissionregistration.k8s.io/v1", site.namespace
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"]}
    policy = {
        "matchConstraints": {
            "resourceRules": [rule | {"resources": ["configmaps"], "resourceNames": ["guarded"]}]
        },
        "validations": [{"expression": "false", "message": "not on my watch"}],
    }
    kube.apply(manifest(api, "ValidatingAdmissionPolicy", name, spec=policy))
    binding = {"policyName": name, "validationActions": ["Deny"]}
    kube.apply(manifest(api, "ValidatingAdmissionPolicyBinding", name, spec=binding))
    trial = ("delete", "-n", name, "cm/guarded", "--dry-run=server")
    kube.wait_for(lambda: kube.kubectl(*trial, check=False).returncode)
    site.commit(STAYS)
    try:
        assert "not on my watch" in site.sync(code=1).err
        assert site.actions() == {"ConfigMap/guarded": "prune"}
    finally:
        kube.delete(api, "ValidatingAdmissionPolicyBinding", name)


def test_names_that_no_inventory_key_can_hold(site):
    names = ["a:b", "a_b", "a__b", "with space"]
    site.deploy(STAYS, *(manifest("rbac.authorization.k8s.io/v1", "Role", n) for n in names))
    site.commit(STAYS)
    assert site.actions() == {f"Role/{name}": "prune" for name in names}
    site.sync()
    assert site.list("Role") == []


class TestAccidents:
    def test_an_empty_build(self, site):
        site.deploy(STAYS, config_map("other"))
        site.commit()
        assert "everything would be deleted (2 objects)" in site.sync(code=1).err
        site.sync(DANGEROUS)
        assert site.get("ConfigMap", "stays") is None

    def test_an_empty_build_that_was_never_synced_is_not_in_sync(self, site):
        site.commit()
        assert "the build is empty" in site.run("plan").expect(1).out

    @pytest.mark.parametrize(("left", "code"), [(5, 0), (4, 1)])
    def test_pruning_over_half(self, site, left, code):
        maps = [config_map(f"c{n}") for n in range(10)]
        site.deploy(*maps)
        site.commit(*maps[:left])
        site.sync(code=code)

    def test_a_stale_clone(self, site):
        first = site.commit(STAYS)
        site.deploy(STAYS, config_map("newer"))
        assert "does not descend" in site.sync("--ref", first, code=1).err
        assert site.get("ConfigMap", "newer")

    def test_another_origin_under_the_same_name(self, site, neighbour):
        neighbour.deploy(config_map("theirs"))
        site.commit(STAYS)
        assert "last synced from" in site.sync("--name", "neighbour", code=1).err
        assert site.get("ConfigMap", "theirs")

    @pytest.mark.parametrize("command", ["sync", "prune"])
    def test_a_misspelt_kind_prunes_nothing(self, site, command):
        site.deploy(STAYS, config_map("other"))
        site.commit(STAYS | {"kind": "Configmap"}, config_map("other"))
        assert "no kind Configmap" in site.run(command, "--yes").expect(1).err
        assert site.get("ConfigMap", "stays")

    def test_a_broken_file_prunes_nothing(self, site):
        site.repo.write("more.yaml", config_map("more"))
        site.deploy(STAYS)
        site.repo.write("more.yaml", "kind: [")
        assert "more.yaml:" in site.sync(code=2).err
        assert site.get("ConfigMap", "more")
