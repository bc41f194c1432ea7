import os

import pytest

from core.config.values import Selection
from core.model.errors import Refused
from core.operations.operation import Flags, grant
from core.operations.promote import Promote
from tests.edit.shop import (
    WEB,
    application,
    changes,
    chart,
    container,
    flux_overlays,
    kustomized,
    overlays,
    tagged,
)
from tests.support.site import config_map, secret

pytestmark = pytest.mark.usefixtures("tools_on_path")
RELEASED = ["-  newTag: v1  # released", "+  newTag: v2  # released"]


def test_the_line_that_sets_the_image_is_edited(repo, promote):
    overlays(
        repo,
        tagged("v1") + "namePrefix: prod-\n",
        tagged("v2") + "replicas: [{name: web, count: 3}]\n",
    )
    assert "no terminal" in promote("staging", "prod", yes=False, code=1).err and not changes(repo)
    assert "prod/kustomization.yaml:5" in promote("staging", "prod").out
    assert changes(repo) == {"prod/kustomization.yaml": RELEASED}
    assert "Nothing to promote" in promote("staging", "prod").out
    promote("staging", "prod", "--field", "spec.replicas")
    assert kustomized(repo.path / "prod")["spec"]["replicas"] == 3
    assert (
        "no object has the field"
        in promote("staging", "prod", "--field", "spec.replica", code=2).err
    )


def test_a_base_is_never_edited_for_one_overlay(repo, promote):
    overlays(
        repo, staging="images: [{name: shop/web, newName: 'hub:5000/web', digest: 'sha256:ab'}]\n"
    )
    promote("staging", "prod")
    assert list(changes(repo)) == ["prod/kustomization.yaml"]
    assert container(kustomized(repo.path / "prod"))["image"] == "hub:5000/web@sha256:ab"


@pytest.mark.parametrize("how", ["overlay", "broken overlay", "link", "application", "helmfile"])
def test_what_another_environment_builds_on_is_left(repo, promote, how):
    overlays(repo, tagged("v1"), tagged("v2"))
    if how == "link":
        (repo.path / "dr").symlink_to("prod")
    elif how == "helmfile":
        repo.write("helmfile.yaml", {"releases": [{"name": "dr", "chart": "./prod"}]})
    elif how == "application":
        repo.write("apps/live.yaml", application(repo, "live", path="prod"))
        repo.write(
            "apps/dr.yaml", application(repo, "dr", path="prod", kustomize={"namePrefix": "dr-"})
        )
    else:
        repo.write(
            "dr/kustomization.yaml", {"resources": ["../prod", *["gone.yaml"] * (how != "overlay")]}
        )
    repo.commit()
    assert (" dr" if how != "helmfile" else "cannot be built") in promote(
        "staging", "prod", code=1
    ).out
    assert not changes(repo)


def test_a_folder_is_the_one_project_that_deploys_it(repo, promote):
    overlays(repo, tagged("v1"), tagged("v2"))
    repo.write(
        "apps/live.yaml", application(repo, "live", path="prod", kustomize={"namePrefix": "a-"})
    )
    repo.commit()
    promote("./staging", "./prod")
    assert changes(repo) == {"prod/kustomization.yaml": RELEASED}


def test_plain_manifests_that_other_environments_may_share_are_left(repo, promote):
    repo.write("common/web.yaml", WEB)
    repo.write("next/web.yaml", WEB.replace("web:1", "web:2"))
    repo.write("prod/own.yaml", config_map("own"))
    live = {"name": "live", "paths": [{"glob": f"{name}/*.yaml"} for name in ("common", "prod")]}
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": [live]}})
    repo.commit()
    assert "may be deployed with common" in promote("next", "live", code=1).out
    assert not changes(repo)


def test_nothing_is_written_through_a_link_out_of_the_repository(repo, promote, tmp_path):
    overlays(repo, staging=tagged("v2"))
    (outside := tmp_path / "web.yaml").write_text(WEB)
    (repo.path / "plain").mkdir()
    (repo.path / "plain/web.yaml").symlink_to(outside)
    repo.commit()
    assert "outside the repository" in promote("staging", "plain", code=1).out
    assert outside.read_text() == WEB and not changes(repo)


def test_uncommitted_work_is_neither_lost_nor_committed(repo, promote):
    overlays(repo, tagged("v1"), tagged("v2"))
    file = repo.write("prod/kustomization.yaml", "resources:\n- ../base\n" + tagged("v9"))
    assert "kustomization.yaml:5, which is not committed" in promote("staging", "prod", code=1).out
    file.write_text(file.read_text().replace("v9", "v1") + "# mine\n")
    assert "uncommitted changes" in promote("staging", "prod", "--commit", code=1).err
    promote("staging", "prod")
    assert changes(repo) == {"prod/kustomization.yaml": [*RELEASED, "+# mine"]}


def test_a_commit_has_the_edited_files_alone(repo, promote):
    overlays(repo, tagged("v1"), tagged("v2"))
    repo.write("staged.txt", "mine")
    repo.git("add", "staged.txt")
    promote("staging", "prod", "--commit")
    assert repo.git("show", "--format=%s", "--name-only").split("\n") == [
        "Promote staging to prod",
        "",
        "prod/kustomization.yaml",
    ]
    assert repo.git("status", "--short") == "A  staged.txt"


def test_a_commit_that_fails_leaves_no_edit(repo, promote):
    overlays(repo, tagged("v1"), tagged("v2"))
    (repo.path / ".git/index.lock").touch()
    assert "nothing was changed" in promote("staging", "prod", "--commit", code=2).err
    assert not changes(repo)


@pytest.mark.parametrize("name", ["prod/kustomization.yaml", "base/web.yaml"])
async def test_a_file_that_changes_during_the_question_stops_it(repo, name):
    overlays(repo, tagged("v1"), tagged("v2"))
    edits = await Promote.prepare(Selection(), str(repo.path / "staging"), str(repo.path / "prod"))
    with (repo.path / name).open("a") as file:
        file.write("# mine\n")
    with pytest.raises(Refused, match="has changed since"):
        await edits.run(grant(edits.requirements(Flags(yes=True)))).result()
    assert changes(repo) == {name: ["+# mine"]}


def test_no_secret_value_is_promoted_or_shown(repo, promote):
    for name, value in (("staging", "tr0ub4dor-staging"), ("prod", "c0rrect-horse-prod")):
        repo.write(f"{name}/secret.yaml", secret("db", password=value))
        repo.write(f"{name}/web.yaml", WEB.replace("calm", value))
    repo.commit()
    fields = (
        "--field",
        "stringData.*",
        "--field",
        "spec.template.spec.containers[*].env[MODE].value",
    )
    said = promote("staging", "prod", *fields, code=1).text
    assert "2 not placed" in said and "tr0ub4dor" not in said and "horse" not in said
    assert not changes(repo)


@pytest.mark.parametrize(
    "names", [("staging", "prod"), ("chart/values-staging.yaml", "chart/values-prod.yaml")]
)
def test_values_files(repo, promote, names):
    chart(
        repo, staging="image: {tag: '2.10'}\nreplicaCount: 2\n", prod="# Busy.\nreplicaCount: 9\n"
    )
    projects = [
        {"name": n, "id": "./chart", "helm": {"values_files": [f"values-{n}.yaml"]}}
        for n in ("staging", "prod")
    ]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    repo.commit()
    promote(*names)
    assert changes(repo) == {"chart/values-prod.yaml": ["+image:", '+  tag: "2.10"']}


def test_values_in_the_config(repo, promote):
    chart(repo)
    projects = [{"name": "staging", "id": "./chart", "helm": {"values": {"image": {"tag": "v2"}}}}]
    projects += [{"name": name, "id": "./chart"} for name in ("prod", "dr")]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    repo.commit()
    promote("staging", "prod")
    assert changes(repo) == {
        "gitops-tui.yaml": ["+    helm:", "+      values:", "+        image:", "+          tag: v2"]
    }


SOURCES = {
    "valuesObject": lambda tag: {
        "path": "chart",
        "helm": {"valuesObject": {"image": {"tag": tag}}},
    },
    "values": lambda tag: {"path": "chart", "helm": {"values": f"image:\n  tag: {tag}\n"}},
    "parameters": lambda tag: {
        "path": "chart",
        "helm": {"parameters": [{"name": "image.tag", "value": tag}]},
    },
    "kustomize": lambda tag: {"path": "base", "kustomize": {"images": [f"shop/web:{tag}"]}},
}


@pytest.mark.parametrize(
    "names", [("canary", "live"), ("apps/canary.yaml", "apps/live.yaml")], ids=["name", "file"]
)
@pytest.mark.parametrize("source", SOURCES)
def test_applications(repo, promote, source, names):
    chart(repo)
    overlays(repo)
    for name, tag in (("canary", "v2"), ("live", "v1"), ("dr", "v1")):
        repo.write(f"apps/{name}.yaml", application(repo, name, **SOURCES[source](tag)))
    repo.commit()
    before = (repo.path / "apps/live.yaml").read_text()
    promote(*names)
    assert list(changes(repo)) == ["apps/live.yaml"]
    after = (repo.path / "apps/live.yaml").read_text()
    assert "v2" in after and (source == "values" or after == before.replace("v1\n", "v2\n"))


def test_an_application_set_is_edited_in_one_element(repo, promote):
    chart(repo)
    template = application(repo, "{{env}}", **SOURCES["parameters"]("{{tag}}"))
    elements = [
        {"env": "dr", "tag": "v1"},
        {"env": "canary", "tag": "v2"},
        {"env": "live", "tag": "v1"},
    ]
    spec = {
        "generators": [{"list": {"elements": elements}}],
        "template": {k: template[k] for k in ("metadata", "spec")},
    }
    file = repo.write(
        "apps/set.yaml",
        template | {"kind": "ApplicationSet", "metadata": {"name": "web"}, "spec": spec},
    )
    repo.commit()
    before = file.read_text()
    promote("canary", "live")
    assert (
        file.read_text()
        == before.replace("live\n        tag: v1", "live\n        tag: v2")
        != before
    )


def test_helm_releases_in_overlays_need_no_chart(repo, promote):
    source = {"kind": "HelmRepository", "spec": {"url": "https://charts.invalid"}}
    staging = {
        "chart": {"spec": {"version": "1.1.0"}},
        "values": {"image": {"tag": "v2"}, "debug": True},
    }
    flux_overlays(repo, source, {"chart": "web", "version": "1.0.0"}, staging)
    promote("apps/staging", "apps/prod")
    assert list(changes(repo)) == ["apps/prod/kustomization.yaml"]
    spec = kustomized(repo.path / "apps/prod", "HelmRelease")["spec"]
    assert (spec["chart"]["spec"]["version"], spec["values"]) == ("1.1.0", {"image": {"tag": "v2"}})


def test_a_helm_release_of_a_base_gets_a_patch_when_it_is_expanded(repo, promote):
    chart(repo)
    source = {"kind": "GitRepository", "spec": {"url": repo.url, "ref": {"branch": "main"}}}
    flux_overlays(repo, source, {"chart": "./chart"}, {"values": {"image": {"tag": "v2"}}})
    promote("apps/staging", "apps/prod", "--expand")
    assert list(changes(repo)) == ["apps/prod/kustomization.yaml"]
    assert kustomized(repo.path / "apps/prod", "HelmRelease")["spec"]["values"] == {
        "image": {"tag": "v2"}
    }


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("prod", "./prod/"), "are the same"),
        ((".", "prod"), "which overlay"),
        (("staging", "prdo"), 'did you mean "prod"'),
        (("staging", "values.yaml"), "a values file"),
    ],
)
def test_bad_input(repo, promote, words, said):
    repo.write("values.yaml", "a: 1\n")
    overlays(repo)
    assert said in promote(*words, code=2).err


def test_a_sparse_checkout_is_refused(repo, promote):
    repo.write("dr/kustomization.yaml", {"resources": ["../prod"]})
    overlays(repo, tagged("v1"), tagged("v2"))
    repo.git("sparse-checkout", "set", "base", "prod", "staging")
    assert "dr/kustomization.yaml" in promote("staging", "prod", code=2).err


def test_a_secret_is_not_copied_along_with_its_list(repo, promote):
    repo.write("base/web.yaml", WEB)
    repo.write("base/kustomization.yaml", {"resources": ["web.yaml"]})
    repo.write("prod/secret.yaml", secret("db", key="c0rrect-horse"))
    repo.write("prod/kustomization.yaml", {"resources": ["../base", "secret.yaml"]})
    repo.write("staging/web.yaml", WEB.replace("--quiet", "--quiet, c0rrect-horse"))
    repo.commit()
    said = promote("staging", "prod", "--field", "spec.*.spec.containers[*].args", code=1).text
    assert "horse" not in said and not changes(repo)


def test_a_release_that_cannot_be_built_does_not_hold_up_the_values_of_another(repo, promote):
    chart(repo, staging="image: {tag: v2}\n", prod="image: {tag: v1}\n", dr="image: 3\n")
    helms = {name: {"values_files": [f"values-{name}.yaml"]} for name in ("staging", "prod", "dr")}
    projects = [{"name": name, "id": "./chart", "helm": helm} for name, helm in helms.items()]
    repo.write("gitops-tui.yaml", {"gitops": {"manifest_projects": projects}})
    repo.commit()
    promote("staging", "prod")
    assert changes(repo) == {"chart/values-prod.yaml": ["-image: {tag: v1}", "+image: {tag: v2}"]}


def test_a_file_keeps_its_mode(repo, promote):
    overlays(repo, tagged("v1"), tagged("v2"))
    (file := repo.path / "prod/kustomization.yaml").chmod(0o640)
    promote("staging", "prod")
    assert "v2" in file.read_text() and os.stat(file).st_mode & 0o777 == 0o640
