"""Files that the real sops encrypted, for a key that the real age made."""

import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.build.sops import decrypter
from core.build.sops.keys import Keys
from core.model.errors import InputError
from tests.support.manifests import manifest
from tests.support.projects import build, config_map, open_project
from tests.support.sops import AS_FOR_FLUX, AgeKey

CANARY = "canary-5f1d"
SECRET = manifest("v1", "Secret", "db", stringData={"password": CANARY})
K = "kustomization.yaml"
INPUTS = {
    "a.env": f"# a note\nPASSWORD={CANARY}\n",
    "a.ini": f"[db]\npassword = {CANARY}\n",
    "a.json": json.dumps({"password": CANARY, "port": 1}),
    "a.yaml": f"# a note\npassword: {CANARY}\n---\nsecond: [1, é]\n",
    "a.pem": CANARY,
}


def pod(name, secret):
    container = {"name": "c", "image": "i", "envFrom": [{"secretRef": {"name": secret}}]}
    return manifest("v1", "Pod", name, spec={"containers": [container]})


def by_name(built):
    return {each.body["metadata"]["name"]: each for each in built.manifests}


def unknown(built):
    return [name for name, each in by_name(built).items() if each.unreadable]


@pytest.fixture(scope="module")
def key(tmp_path_factory, tools_on_path):
    return AgeKey(tmp_path_factory.mktemp("age") / "key")


@pytest.fixture
def unlocked(key, home):
    return key.install(home)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("s.yaml", AS_FOR_FLUX),
        ("s.yaml", ()),
        ("s.json", ()),
        ("s.yaml", ("--input-type", "binary", "--output-type", "binary")),
    ],
)
def test_a_manifest_with_its_key_and_without(repo, key, home, name, options):
    key.encrypt(repo.write(name, json.dumps(SECRET) if "json" in name else SECRET), *options)
    repo.write("plain.yaml", config_map("plain"))
    project = open_project(repo.path)
    locked = project.build(project.snapshot())
    assert unknown(locked) == ["db" if options == AS_FOR_FLUX else f"{name}-1"]
    assert "plain" in by_name(locked)
    assert "ENC[" not in str([each.body for each in locked.manifests])
    with pytest.raises(InputError, match=f"{name}:.*{key.recipient}.*SOPS_AGE_KEY_FILE"):
        project.build(project.snapshot(), to_print=True)
    key.install(home)
    built = project.build(project.snapshot())
    assert by_name(built)["db"].body == SECRET
    assert CANARY in built.secret_values
    assert not {"v1", "Secret", "db"} & built.secret_values


def test_joined_files_keep_their_lines_and_their_secrets(repo, key, unlocked):
    text = f"{config_map('é')}  pin: 1234\n  list:\n  # a note\n  - {CANARY}\n"
    first = key.encrypt(repo.write("../1.yaml", text), *AS_FOR_FLUX).read_text()
    second = key.encrypt(repo.write("../2.yaml", SECRET), *AS_FOR_FLUX).read_text()
    joined = repo.write("all.yaml", "---\n".join([first, config_map("plain"), second]))
    built = build(repo.path)
    found = by_name(built)
    assert found["é"].body["data"] == {"key": "1", "pin": 1234, "list": [CANARY]}
    assert found["é"].secret_values == {"1", "1234", CANARY}
    assert (found["plain"].secret_values, found["db"].body) == (frozenset(), SECRET)
    line = built.locate(found["db"], ("stringData", "password")).line
    assert "password: ENC[" in joined.read_text().split("\n")[line - 1]


def test_sops_runs_once_for_a_content(repo, key, unlocked, monkeypatch):
    key.encrypt(repo.write("s.yaml", SECRET))
    project = open_project(repo.path)
    project.build(project.snapshot())
    monkeypatch.delattr(decrypter, "output_of")
    assert CANARY in project.build(project.snapshot()).secret_values


def test_a_file_edited_without_sops_is_an_error(repo, key, unlocked):
    file = key.encrypt(repo.write("s.yaml", SECRET), *AS_FOR_FLUX)
    file.write_text(file.read_text().replace("kind: Secret", "kind: ConfigMap"))
    with pytest.raises(InputError, match=r"s\.yaml:\d+: encrypted with SOPS, but edited without"):
        build(repo.path)


def test_no_error_quotes_plain_text(repo, key, unlocked):
    key.encrypt(repo.write("s.yaml", f"{config_map('a', CANARY)}---\nnote: {CANARY}\n"))
    key.encrypt(
        repo.write("t.yaml", f"a: [{CANARY}"), "--input-type", "binary", "--output-type", "binary"
    )
    with pytest.raises(InputError) as raised:
        build(repo.path)
    assert {problem.file for problem in raised.value.problems} == {"s.yaml", "t.yaml"}
    assert CANARY not in repr(raised.value.problems)


def test_generator_inputs_build_as_kustomize_builds_what_sops_prints(repo, key, unlocked, tool):
    generator = {"name": "made", "envs": ["a.env"], "files": list(INPUTS)}
    for folder in ("ours", "theirs"):
        repo.write(f"{folder}/{K}", {"secretGenerator": [generator]})
    for name, text in INPUTS.items():
        file = key.encrypt(repo.write(f"ours/{name}", text))
        repo.write(f"theirs/{name}", subprocess.check_output([tool("sops"), "--decrypt", file]))
    built = build(repo.path / "ours")
    (name,) = by_name(built)
    assert f"name: {name}\n" in subprocess.check_output(
        [tool("kustomize"), "build", repo.path / "theirs"], text=True
    )
    assert base64.b64decode(built.manifests[0].body["data"]["PASSWORD"]).decode() == CANARY
    assert CANARY in built.secret_values


def test_a_config_map_keeps_the_ciphertext(repo, key, unlocked):
    file = key.encrypt(repo.write("a.env", INPUTS["a.env"]))
    repo.write(K, {"configMapGenerator": [{"name": "made", "files": ["a.env"]}]})
    assert build(repo.path).manifests[0].body["data"] == {"a.env": file.read_text()}
    repo.write(K, {"configMapGenerator": [{"name": "made", "envs": ["a.env"]}]})
    with pytest.raises(InputError, match="list it under secretGenerator"):
        build(repo.path)


def test_what_draws_on_an_unknown_object_is_unknown(repo, key, home):
    key.encrypt(repo.write("s.yaml", SECRET), *AS_FOR_FLUX)
    key.encrypt(repo.write("patch.yaml", f"{config_map('patched')}  pin: 12\n"), *AS_FOR_FLUX)
    key.encrypt(repo.write("a.env", INPUTS["a.env"]))
    repo.write("pods.yaml", [pod("hashed", "made"), pod("by-name", "db")])
    repo.write("maps.yaml", "---\n".join(map(config_map, ["patched", "copy", "apart"])))
    copy = {
        "source": {"kind": "Secret", "name": "db", "fieldPath": "stringData.password"},
        "targets": [{"select": {"name": "copy"}, "fieldPaths": ["data.key"]}],
    }
    kustomization = {
        "namespace": "shop",
        "resources": ["s.yaml", "pods.yaml", "maps.yaml"],
        "secretGenerator": [{"name": "made", "envs": ["a.env"]}],
        "patches": [{"path": "patch.yaml"}],
        "replacements": [copy],
    }
    repo.write(K, kustomization)
    built = build(repo.path)
    assert by_name(built).keys() - set(unknown(built)) == {"by-name", "apart"}
    key.install(home)
    found = by_name(built := build(repo.path))
    assert unknown(built) == []
    assert found["db"].body["metadata"]["namespace"] == "shop"
    assert found["patched"].body["data"] == {"key": "1", "pin": 12}
    assert found["copy"].body["data"] == {"key": CANARY}
    assert CANARY in found["copy"].secret_values


@pytest.mark.parametrize(
    ("fields", "all_unknown"),
    [
        ({"resources": ["pod.yaml", "s.yaml"]}, False),
        ({"resources": ["pod.yaml", "s.yaml"], "namePrefix": "a-"}, True),
        ({"resources": ["pod.yaml"], "patches": [{"path": "s.yaml"}]}, True),
    ],
)
def test_an_object_with_an_encrypted_name(repo, key, fields, all_unknown):
    key.encrypt(repo.write("s.yaml", SECRET))
    repo.write("pod.yaml", pod("user", "db"))
    repo.write(K, fields)
    built = build(repo.path)
    assert unknown(built)
    assert (len(unknown(built)) == len(built.manifests)) == all_unknown


def test_values_of_a_kustomizations_chart(repo, key, unlocked):
    repo.write("charts/c/Chart.yaml", {"apiVersion": "v2", "name": "c", "version": "1.0.0"})
    repo.write("charts/c/templates/a.yaml", config_map("a", "{{ .Values.a }} {{ .Values.b }}"))
    key.encrypt(repo.write("a.yaml", {"a": CANARY}))
    key.encrypt(repo.write("b.yaml", {"b": "second-canary"}))
    chart = {"name": "c", "valuesFile": "a.yaml", "additionalValuesFiles": ["b.yaml"]}
    repo.write(K, {"helmCharts": [chart]})
    built = build(repo.path)
    assert built.manifests[0].body["data"] == {"key": f"{CANARY} second-canary"}
    assert {CANARY, "second-canary"} <= built.secret_values


class Vault(BaseHTTPRequestHandler):
    """A transit engine whose ciphertext is the plain text."""

    def do_PUT(self):
        self.server.tokens.append(self.headers["X-Vault-Token"])
        (value,) = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).values()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": {"plaintext": value, "ciphertext": value}}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def vault(monkeypatch):
    monkeypatch.setenv("VAULT_TOKEN", "users-token")
    monkeypatch.delenv("VAULT_ADDR", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Vault) as server:
        server.tokens, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("name", INPUTS)
def test_a_vault_named_in_the_file_needs_consent(repo, key, vault, monkeypatch, home, name):
    file = repo.write(name, INPUTS[name])
    key.encrypt(file, "--hc-vault-transit", f"{vault.url}/v1/sops/keys/k")
    repo.write(K, {"secretGenerator": [{"name": "made", "files": [name]}]})
    vault.tokens.clear()
    assert "--trust-host 127.0.0.1" in build(repo.path).manifests[0].unreadable
    age_key = key.install(home)
    assert unknown(build(repo.path)) == []
    assert vault.tokens == []
    age_key.unlink()
    assert unknown(build(repo.path, trusted_hosts=("127.0.0.1",))) == []
    monkeypatch.setenv("VAULT_ADDR", vault.url)
    assert unknown(build(repo.path)) == []
    assert vault.tokens == ["users-token"] * 2


@pytest.mark.parametrize("name", ["a.env", "a.ini", "a.json", "a.yaml"])
def test_a_key_type_in_capitals_is_not_tried(repo, key, vault, name):
    file = repo.write(name, INPUTS[name])
    key.encrypt(file, "--hc-vault-transit", f"{vault.url}/v1/sops/keys/k")
    file.write_text(file.read_text().replace("hc_vault", "HC_VAULT"))
    repo.write(K, {"secretGenerator": [{"name": "made", "files": [name]}]})
    vault.tokens.clear()
    try:
        said = build(repo.path).manifests[0].unreadable
    except InputError as error:
        said = str(error)
    assert "encrypted with SOPS" in said
    assert vault.tokens == []


@pytest.mark.parametrize(
    ("kind", "entry", "tried"),
    [
        ("pgp", {"fp": "AB12"}, True),
        ("kms", {"arn": "arn:aws:kms:eu-west-1:123:key/ab-12"}, True),
        ("kms", {"arn": "arn:aws:kms:a.example/:123:key/ab-12"}, False),
        ("azure_kv", {"vault_url": "https://trusted.example/"}, True),
        ("azure_kv", {"vault_url": "https://other.example"}, False),
        ("azure_kv", {"vault_url": "https://trusted.example@other.example"}, False),
        ("hc_vault", {"vault_address": "https://trusted.example", "VAULT_ADDRESS": "x"}, False),
        ("hc_vault", {"vault_address": "https://trusted.example", "key_name": "../x"}, False),
        ("new_kind", {"url": "https://trusted.example"}, False),
    ],
)
def test_which_keys_are_tried(kind, entry, tried):
    assert bool(Keys([(kind, entry)], ["trusted.example"]).usable_types) == tried
