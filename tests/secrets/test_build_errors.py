"""A build's errors and `--explain` can be read, and give no secret value away."""

import json

import pytest

from core.yamlio import problem_at
from tests.support.site import Site, config_map, secret

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  a: nginx\n"
POD = "kind: Pod\nspec:\n  containers:\n  - image: nginx\n    envFrom:\n    - secretRef:\n"
DRAFT = "http://json-schema.org/draft-07/schema#"  # built into Helm
GENERATOR = "secretGenerator:\n- name: s\n  literals:\n  - a=nginx\n"


@pytest.mark.parametrize(
    ("text", "line", "shown"),
    [
        (f"{SECRET}---\n{POD}", 11, "  - image: nginx"),
        (f"{SECRET}---\n{POD}", 6, "  a: ***"),
        (f"{SECRET}---\n  b: c\n{POD}", 8, "  ***"),
        (f"{SECRET}{POD}", 6, "  a: ***"),
        ("kind: ConfigMap\ndata:\n  a: b\n", 3, "  a: b"),
        ("kind: Secert\ndata:\n  a: b\n", 3, "  a: ***"),
        ("kind: ConfigMap\ndata:\n  password: b\n", 3, "  password: ***"),
        ("kind: ConfigMap\ndata:\n  a: db://u:p@host\n", 3, "  a: db://***@host"),
        ("kind: Pod\nenv:\n- name: API_TOKEN\n  value: b\n", 4, "  value: ***"),
        (f"resources:\n- web.yaml\n{GENERATOR}", 2, "- web.yaml"),
        (f"resources:\n- web.yaml\n{GENERATOR}", 6, "  - ***"),
        ("resources:\n- name: s\n  literals:\n  - a=b\n", 4, "  - ***"),
        ("patches:\n- path: p.yaml\n", 2, "- path: p.yaml"),
        ("patches:\n- patch: '[{op: add, path: /data/a, value: b}]'\n", 2, "- patch: ***"),
        ("gitops:\n  helm:\n    values: {a: b}\n", 3, "    values: ***"),
    ],
)
def test_a_line_is_quoted_unless_it_may_hold_a_secret(text, line, shown):
    assert dict(problem_at("fault", "f", line, text).excerpt)[line] == shown


@pytest.fixture
def project(repo):
    return Site(repo, "default", None, kubeconfig="/dev/null")


@pytest.mark.parametrize("word", ["serve", "duplicate", "keycloak"])
def test_an_error_in_a_file_with_a_secret_can_be_read(project, word):
    pod = f"kind: Pod\nspec:\n  args:\n  - {word}\n  - --key=canary-5be1\n  args: []\n"
    project.repo.write("a.yaml", f"{SECRET.replace('nginx', word)}  b: canary-5be1\n---\n{pod}")
    said = project.run("build").expect(2).text
    assert f"- {word}" in said and 'duplicate key "args"' in said
    assert "--key=" in said and "canary" not in said


@pytest.mark.parametrize(
    ("schema", "template", "cause"),
    [
        ({"pattern": "^x$"}, "", "at '/pin': (hidden) does not match pattern '^x$'"),
        ({"format": "email"}, "", "at '/pin': (hidden) is not valid email"),
        ({}, "{{ range .Values.pin }}{{ end }}", "can't iterate over (hidden)"),
        ({}, '{{ fail (print .Values.password " is weak") }}', "(hidden) is weak"),
    ],
)
def test_helm_does_not_quote_a_value(project, tools_on_path, schema, template, cause):
    project.repo.write("Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    project.repo.write("values.yaml", {"pin": "can'ary", "password": "canary-5be1"})
    project.repo.write(
        "values.schema.json", json.dumps({"$schema": DRAFT, "properties": {"pin": schema}})
    )
    project.repo.write("templates/a.yaml", template)
    said = project.run("build").expect(2).text
    assert cause in said and "ary" not in said


def copying(source, target, **options):
    from_field = {"kind": source[0], "name": source[1], "fieldPath": source[2], "options": options}
    return {
        "source": from_field,
        "targets": [{"select": {"name": target}, "fieldPaths": ["data.a"]}],
    }


def test_explain_follows_a_value_through_replacements(project):
    local = secret("s", login="bob:1234")
    local["metadata"]["annotations"] = {"config.kubernetes.io/local-config": "true"}
    maps = [config_map(name, a="", b="kept") for name in ("first", "second")]
    project.repo.write("a.yaml", [local, *maps, config_map("third", a="1234")])
    replacements = [
        copying(("Secret", "s", "stringData.login"), "first"),
        copying(("ConfigMap", "first", "data.a"), "second", delimiter=":", index=1),
    ]
    project.repo.write(
        "kustomization.yaml", {"resources": ["a.yaml"], "replacements": replacements}
    )
    for name in ("first", "second"):
        said = project.run("build", "--explain", f"configmap/{name}").expect(0).out
        assert "a: (hidden) " in said and "b: kept" in said
    assert "1234" in project.run("build", "--explain", "configmap/third").expect(0).out


@pytest.mark.parametrize("flags", [["--set", "a=1,db.password=canary-5be1"], ["-f", "prod.yaml"]])
def test_a_password_from_the_command_line(project, tools_on_path, monkeypatch, flags):
    project.repo.write("Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    project.repo.write("prod.yaml", {"db": {"password": "canary-5be1"}})
    project.repo.write("templates/a.yaml", '{{ fail (print .Values.db.password " is weak") }}')
    monkeypatch.chdir(project.repo.path)
    assert "(hidden) is weak" in project.run("build", *flags).expect(2).text


def test_a_line_of_an_env_file_that_is_read_as_a_key(project):
    project.repo.write("a.env", "tls.crt=\nMIIEvQ7canary2AN\nc2Vj/canary==\n")
    project.repo.write(
        "kustomization.yaml", {"secretGenerator": [{"name": "s", "envs": ["a.env"]}]}
    )
    said = project.run("build", "--explain", "secret/*").expect(0).text
    assert "tls.crt" in said and "canary" not in said


def test_explain_takes_an_object_whose_version_is_null(project):
    project.repo.write("a.yaml", SECRET.replace("v1", ""))
    project.repo.write("kustomization.yaml", {"resources": ["a.yaml"]})
    assert "a: (hidden)" in project.run("build", "--explain", "secret/s").expect(0).text


def copied_to_a_name(project, builder, where, source, **target):
    copy = {"source": source, "targets": [{"select": {"name": "settings"}, **target}]}
    plugin = {"apiVersion": "builtin", "kind": "ReplacementTransformer", "metadata": {"name": "r"}}
    project.repo.write("copy.yaml", copy if where == "file" else plugin | {"replacements": [copy]})
    field = {
        "inline": {"replacements": [copy]},
        "file": {"replacements": [{"path": "copy.yaml"}]},
        "transformer": {"transformers": ["copy.yaml"]},
    }[where]
    project.repo.write("settings.yaml", config_map("settings", team="blue"))
    project.repo.write("login.yaml", secret("login", key="canary-5be1"))
    generators = [{"name": "made", "literals": ["key=canary-5be1"]}]
    own = {"resources": ["settings.yaml", "login.yaml"], "secretGenerator": generators}
    project.repo.write("kustomization.yaml", own | field)
    project.configure(builder=builder)
    return project.run("build", "--allow-exec")


@pytest.mark.usefixtures("tools_on_path")
@pytest.mark.parametrize("builder", ["builtin", "kustomize"])
class TestAReplacementThatSetsAName:
    @pytest.mark.parametrize("where", ["inline", "file", "transformer"])
    @pytest.mark.parametrize(("name", "path"), [("login", "stringData.key"), ("made", "data.key")])
    def test_no_secret_value_gets_there_by_default(self, project, builder, where, name, path):
        done = copied_to_a_name(project, builder, where, {"name": name, "fieldPath": path})
        assert 'has no "fieldPaths"' in done.expect(2).err
        assert "canary" not in done.text and "Y2FuYXJ5" not in done.text

    def test_a_plain_value_does(self, project, builder):
        source = {"name": "settings", "fieldPath": "data.team"}
        assert "name: blue" in copied_to_a_name(project, builder, "inline", source).expect(0).out

    def test_a_secret_value_does_when_the_name_is_asked_for(self, project, builder):
        source = {"name": "login", "fieldPath": "stringData.key"}
        done = copied_to_a_name(project, builder, "inline", source, fieldPaths=["metadata.name"])
        assert "name: canary-5be1" in done.expect(0).out
