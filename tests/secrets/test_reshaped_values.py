"""What a template or a variable makes of a secret value is secret too."""

import hashlib
import json

import pytest

from core.build.helm.reshaped import StandIns
from tests.support.charts import facts, write_chart
from tests.support.site import Site, config_map, secret
from tests.support.sops import AgeKey

OLD, NEW = "Canary5be1:Marker77d0", "Canaryc07d:Marker19aa"
SHAPES = {
    "checksum": "sha256sum .Values.key",
    "part": 'index (splitList ":" .Values.key) 1',
    "loud": 'printf "db://%s@host" (upper .Values.key)',
    "twice": "b64enc (b64enc .Values.key)",
}
PUBLIC = {"public": "sha256sum .Values.size", "copy": 'printf "db://u:%s@host" .Values.key'}
PUBLIC_HASH = hashlib.sha256(b"small").hexdigest()


def assert_hidden(said):
    for value in (OLD, NEW):
        assert hashlib.sha256(value.encode()).hexdigest() not in said
    assert not any(part in said.lower() for part in ("canary", "marker", "utjgdvly"))


def test_a_value_from_the_cluster(site, tools_on_path):
    def store(value):
        for name, data in ("values", {"values.yaml": f"key: {value}"}), ("db", {"key": value[:10]}):
            site.kube.apply(secret(name, **data), namespace=site.namespace)

    found = 'lower (b64dec (lookup "v1" "Secret" .Release.Namespace "db").data.key)'
    write_chart(site.repo, facts(found=found, **SHAPES, **PUBLIC))
    site.configure(helm={"values_from": [{"kind": "Secret", "name": "values"}]})
    store(OLD)
    assert_hidden(site.sync().text)
    store(NEW)
    plan = site.plan(code=1)
    assert_hidden(json.dumps(plan))
    shown = {each["path"]: (each["live"], each["desired"]) for each in plan["tasks"][0]["changes"]}
    assert shown.pop("data.copy") == ("(hidden)", "db://u:(hidden)@host")
    assert shown == {f"data.{name}": ("(hidden)", "(hidden)") for name in (*SHAPES, "found")}
    site.run("sync", "--approve", plan["digest"]).expect(0)
    assert site.get("ConfigMap", "facts")["data"]["part"] == "Marker19aa"


@pytest.fixture
def project(repo, tools_on_path):
    return Site(repo, "default", None, kubeconfig="/dev/null")


def explained(project, *flags):
    said = project.run("build", "--explain", "configmap/facts", *flags).expect(0).text
    assert_hidden(said)
    assert said.count("(hidden)") >= len(SHAPES)
    return said


@pytest.mark.parametrize("through", ["chart", "helmCharts", "binary"])
def test_a_value_from_sops(project, tmp_path, monkeypatch, through):
    key, repo = AgeKey(tmp_path / "key"), project.repo
    monkeypatch.setenv("SOPS_AGE_KEY_FILE", str(key.file))
    as_binary = ["--input-type", "binary", "--output-type", "binary"] * (through == "binary")
    file = key.encrypt(repo.write("secrets.yaml", {"key": OLD}), *as_binary)
    folder, flags = ".", ["-f", file]
    if through == "helmCharts":
        chart = {"name": "shop", "additionalValuesFiles": ["secrets.yaml"]}
        repo.write("kustomization.yaml", {"helmCharts": [chart]})
        folder, flags = "charts/shop", []
    write_chart(repo, facts(**SHAPES, **PUBLIC), folder=folder)
    assert PUBLIC_HASH in explained(project, *flags)


@pytest.mark.parametrize("through", ["--set", "-f"])
def test_a_password_that_git_does_not_have(project, through):
    shapes = {name: code.replace(".key", ".password") for name, code in (SHAPES | PUBLIC).items()}
    write_chart(project.repo, facts(**shapes))
    file = project.repo.write("../mine.yaml", {"password": OLD})
    said = explained(project, through, file if through == "-f" else f"password={OLD}")
    assert PUBLIC_HASH in said and "db://u:(hidden)@host" in said


def test_a_chart_that_refuses_stand_ins_has_more_hidden(project):
    insists = '{{ if not (hasPrefix "Can" .Values.key) }}{{ fail "no key" }}{{ end }}'
    stored = secret("s", key="{{ .Values.key }}")
    image = 'printf "%s/%s:%s" .Release.Name .Values.size .Chart.Version'
    write_chart(project.repo, facts(image=image, **SHAPES, **PUBLIC), insists, stored)
    said = explained(project, "--set", f"key={OLD}")
    assert "shop/small:1.0.0" in said and PUBLIC_HASH not in said


def test_the_checksum_of_a_common_word(project):
    write_chart(project.repo, facts(checksum="sha256sum .Values.password", mode='"admin-mode"'))
    said = (
        project.run("build", "--explain", "configmap/facts", "--set", "password=admin")
        .expect(0)
        .text
    )
    assert "checksum: (hidden)" in said and "admin-mode" in said


def test_a_chart_without_secret_values_is_not_rendered_again():
    stand_ins = StandIns(["2", "true"], [secret("s", key="made-up-5be1"), config_map("c", a="b")])
    values = b"# as it is\ndebug: 'true'\nreplicas: 2\n"
    assert stand_ins.values_file(values) == values
    assert stand_ins.reshaped_values(pytest.fail, []) == set()


@pytest.mark.parametrize(
    ("text", "stand_in"),
    [("a09f-Zz", "b01a-Gg"), ("u:a09f-Zz@host", "u:b01a-Gg@host"), ("пароль12", "xxxxxx23")],
)
def test_a_stand_in_has_the_shape_of_its_value(text, stand_in):
    assert StandIns(["a09f-Zz", "пароль12"], []).text(text) == stand_in
