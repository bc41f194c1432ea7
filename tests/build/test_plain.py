import json
import os

import pytest
import yaml

from core.build import checks, files
from core.model.errors import InputError
from tests.support.projects import build, config_map, config_of, names, open_project

WEB = config_map("web")


def test_streams_json_and_lists(repo):
    listed = [yaml.safe_load(config_map(name)) for name in "de"]
    repo.write("a b/é.YAML", f"{config_map('a')}---\n{config_map('b')}")
    repo.write("c.json", json.dumps(yaml.safe_load(config_map("c")), indent="\t"))
    repo.write("d.yml", {"apiVersion": "v1", "kind": "List", "items": listed})
    repo.write(
        "f.yml", {"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "f"}}]}
    )
    repo.write(".hidden/g.yaml", config_map("g"))
    built = build(repo.path)
    assert names(built) == list("abcdef")
    assert built.manifests[5].body["kind"] == "Pod"
    assert str(built.locate(built.manifests[1], ("data", "key"))) == "a b/é.YAML:13"
    assert str(built.locate(built.manifests[4], ("metadata", "absent"))) == "d.yml:12"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".gitlab-ci.yml", "test:\n  script: [!reference [.setup, script]]\n"),
        (".drone.yml", "kind: pipeline\nname: default\n"),
        ("values.yaml", "kind: DaemonSet\nreplicas: 2\n"),
        ("skaffold.yaml", "apiVersion: skaffold/v4beta1\nkind: Config\n"),
        ("datasource.yaml", "apiVersion: 1\ndatasources: []\n"),
        ("empty.yaml", ""),
        ("playbook.yaml", "- hosts: all\n"),
    ],
)
def test_what_is_plainly_no_manifest_is_skipped_with_a_notice(repo, file, text):
    repo.write("web.yaml", WEB)
    repo.write(file, text)
    built = build(repo.path)
    assert names(built) == ["web"]
    assert file in built.notices[0]


FAULTS = {
    "no name": ("kind: Service\napiVersion: v1\n", ":1: metadata.name is missing"),
    "kind alone": ("kind: Service\n", "apiVersion is missing"),
    "cut short": ("apiVersion: apps/v1\n", "kind is missing"),
    "capitals": (WEB.replace("kind", "Kind"), 'is "Kind" misspelt'),
    "neither kind nor version": ("metadata: {name: a}\nspec: {}\n", "kind is missing"),
    "not a kind": (WEB.replace("ConfigMap", "ConfigMap."), ":2: invalid kind"),
    "numeric name": (config_map(12), ":4: metadata.name must be a string"),
    "path in a name": (config_map("a/b"), ":4: invalid metadata.name"),
    "placeholder": (config_map("web-${STAGE}"), ":4: metadata.name is an unrendered template"),
    "label": (
        WEB.replace("data:\n  key", "  labels: {a: yes}\ndata:\n  key"),
        ':5: metadata.labels["a"]',
    ),
    "metadata": ("apiVersion: v1\nkind: Pod\nmetadata: [a]\n", ":3: metadata must be a map"),
    "generateName": (WEB.replace("name:", "generateName:"), ":4: only a hook"),
    "stray separator": (WEB.replace("\ndata:", "\n---\ndata:"), ":6: this document has no"),
    "missing separator": (WEB + WEB, ':7: duplicate key "apiVersion"'),
    "array": (json.dumps([yaml.safe_load(WEB)]), "a bare list"),
    "list item": ("apiVersion: v1\nkind: List\nitems:\n- 1\n", ":4: an object must be a map"),
    "twice": (
        f"{WEB}---\n{WEB}",
        ":8: duplicate object: ConfigMap web is also defined at a.yaml:1",
    ),
    "lfs": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
    "sops": (WEB + "sops:\n  mac: ENC[AES256_GCM,data:x]\n", ":7: encrypted with SOPS"),
    "git-crypt": ("\0GITCRYPT\0abc", "git-crypt"),
    "vault": ("$ANSIBLE_VAULT;1.1;AES256\n6231\n", "Ansible Vault"),
    "misnamed": ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "rename"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_near_misses_are_errors(repo, name):
    text, message = FAULTS[name]
    repo.write("a.yaml", text)
    with pytest.raises(InputError) as raised:
        build(repo.path)
    assert raised.value.problems[0].file == "a.yaml"
    assert message in str(raised.value)


def test_every_fault_is_reported_at_once(repo):
    repo.write("a.yaml", "a: [")
    repo.write("b.yaml", config_map(1))
    (repo.path / "c.yaml").symlink_to("nowhere")
    os.mkfifo(repo.path / "d.yaml")
    with pytest.raises(InputError) as raised:
        build(repo.path)
    assert sorted(p.file for p in raised.value.problems) == ["a.yaml", "b.yaml", "c.yaml", "d.yaml"]


def test_hooks_may_have_generated_names_and_local_config_is_left_out(repo):
    hook = {"generateName": "a-", "annotations": {"argocd.argoproj.io/hook": "PreSync"}}
    local = {"name": "b", "annotations": {"config.kubernetes.io/local-config": "true"}}
    repo.write(
        "a.yaml", [{"apiVersion": "v1", "kind": "Pod", "metadata": m} for m in (hook, local)]
    )
    built = build(repo.path)
    assert [manifest.body["metadata"] for manifest in built.manifests] == [hook]
    assert "local-config" in built.notices[0]


def test_a_file_is_read_once_whatever_leads_to_it(repo):
    repo.write("apps/web.yaml", WEB)
    (repo.path / "alias").symlink_to("apps")
    (repo.path / "apps/loop").symlink_to("..")
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": "**/w*"}, {"glob": "apps/*"}]}))
    assert [str(m.origin) for m in build(repo.path).manifests] == ["apps/web.yaml:1"]


def test_a_glob_that_matches_nothing_is_said(repo):
    repo.write("apps/web.yaml", WEB)
    repo.write("gitops-tui.yaml", config_of({"paths": [{"glob": "apps"}]}))
    (notice,) = build(repo.path).notices
    assert 'no file matches the glob "apps"' in notice and "apps/**/" in notice


def test_a_commit_cannot_link_out_of_itself(repo, tmp_path):
    (tmp_path / "outside.yaml").write_text(WEB)
    (repo.path / "a.yaml").symlink_to(tmp_path / "outside.yaml")
    repo.commit()
    with pytest.raises(InputError, match=r"a\.yaml: a symbolic link that leads out"):
        build(repo.url)


@pytest.mark.parametrize("flags", [{}, {"ref": "main"}])
def test_a_submodule_that_is_not_checked_out(repo, flags):
    repo.write(".gitmodules", '[submodule "lib"]\n\tpath = lib\n\turl = ../lib\n')
    (repo.path / "lib").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},lib")
    repo.commit()
    with pytest.raises(InputError, match="lib: a Git submodule"):
        build(repo.path, **flags)


def test_limits(repo, monkeypatch):
    repo.write("a.yaml", f"{config_map('a')}---\n{config_map('b')}")
    monkeypatch.setattr(checks, "MAX_OBJECTS", 1)
    with pytest.raises(InputError, match="limit of 1 objects"):
        build(repo.path)
    for limit in ("MAX_BUILD_VALUES", "MAX_BUILD_BYTES"):
        repo.write("b.yaml", config_map("c"))
        with monkeypatch.context() as patch, pytest.raises(InputError, match="for one build"):
            patch.setattr(files, limit, 10)
            build(repo.path)
    os.truncate(repo.path / "a.yaml", files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        build(repo.path)


def test_a_new_commit_parses_only_what_changed(repo):
    repo.write("a.yaml", config_map("a"))
    repo.write("b.yaml", config_map("b"))
    repo.commit()
    project = open_project(repo.url)
    before = project.build(project.snapshot()).manifests
    repo.write("b.yaml", config_map("b", "2"))
    repo.commit()
    after = project.build(project.snapshot()).manifests
    assert after[0].body is before[0].body
    assert after[1].body["data"] == {"key": "2"}
