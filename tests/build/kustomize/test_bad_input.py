"""Bad input gets its file, line and cause, all at once, and never a Secret's value."""

import pytest

from core.build.kustomize.folder import MAX_DEPTH
from core.model.errors import InputError
from tests.build.kustomize.peer import build, write

K = "kustomization.yaml"
MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  key: hunter2\n"
PLUGIN = "apiVersion: example.com/v1\nkind: Sealer\nmetadata: {name: x}\n"
DOUBLING = [{"op": "copy", "from": "/metadata", "path": f"/metadata/{n}"} for n in range(60)]


def problems(root, path=".", **options):
    with pytest.raises(InputError) as caught:
        build(root, path, **options)
    return caught.value.problems


CASES = {
    "no kustomization": (
        {K: "\nresources: [b]", "b/a.yaml": MAP},
        f"{K}:2",
        "has no kustomization",
    ),
    "two kustomizations": ({K: "resources: []", "Kustomization": ""}, f"{K}:1", "keep one"),
    "empty": ({K: "# nothing"}, f"{K}:1", "is empty"),
    "a misspelt field": ({K: "\nresorces: []"}, f"{K}:2", 'did you mean "resources"'),
    "a number": ({K: "images:\n- name: a\n  newTag: 1.2"}, f"{K}:3", "put it in quotes"),
    "a missing file": ({K: "resources:\n- no.yaml"}, f"{K}:2", '"no.yaml" does not exist'),
    "no name": ({K: "resources: [a]", "a": f"{MAP}---\nkind: Pod"}, "a:6", "metadata.name"),
    "a cycle": (
        {K: "resources: [b]", f"b/{K}": "resources: [../c]", f"c/{K}": "\nresources: [../b]"},
        f"c/{K}:2",
        "a cycle",
    ),
    "a file outside": (
        {K: "resources: [b]", f"b/{K}": "resources: [../a]", "a": MAP},
        f"b/{K}:1",
        "outside the kustomization's folder",
    ),
    "colliding ids": ({K: "resources: [a, b]", "a": MAP, "b": MAP}, "b:1", "defined at a:1"),
    "colliding in a namespace": (
        {K: "resources: [a]\nnamespace: ns", "a": f"{MAP}---\n{MAP}  namespace: b"},
        f"{K}:2",
        "a:1 and a:6",
    ),
    "a patch that matches nothing": (
        {K: "resources: [a]\npatches: [{path: p}]", "a": MAP, "p": f"\n{MAP}  namespace: b"},
        "p:2",
        "there is no v1 ConfigMap b/a; there is v1 ConfigMap a",
    ),
    "a broken inline patch": (
        {K: "patches:\n- patch: |\n    a: 1\n    a: 2\n"},
        f"{K}:4",
        "duplicate key",
    ),
    "an unresolved var": (
        {K: "vars:\n- name: V\n  objref: {kind: Pod, name: x}"},
        f"{K}:3",
        "there is none",
    ),
    "a component as a resource": (
        {K: "resources: [b]", f"b/{K}": "kind: Component\nresources: []"},
        f"{K}:1",
        "list it under components",
    ),
    "a plugin": ({K: "transformers: [p]", "p": PLUGIN}, "p:1", "runs no code"),
    "a bad selector": (
        {K: "patches:\n- path: a\n  target:\n    name: '('", "a": MAP},
        f"{K}:4",
        "regular expression",
    ),
    "a patch that doubles without end": (
        {K: "resources: [a]\npatches: [{path: p, target: {}}]", "a": MAP, "p": DOUBLING},
        "p:52",
        "too large",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_names_file_line_and_cause(name, tmp_path):
    files, place, cause = CASES[name]
    (problem,) = problems(write(tmp_path, files))
    assert f"{problem.file}:{problem.line}" == place
    assert cause in problem.message


def test_every_error_is_reported_together_but_not_its_consequences(tmp_path):
    files = {
        K: "resources:\n- gone.yaml\n- broken.yaml\n- base\npatches:\n- path: p\n- path: lost\n"
        "secretGenerator:\n- name: s\n  literals: [nothing]\n",
        "broken.yaml": "a: [",
        f"base/{K}": "typo: 1\nnamePrefix: []",
        "p": MAP,
    }
    places = [(problem.file, problem.line) for problem in problems(write(tmp_path, files))]
    assert places == [
        (K, 2),
        ("broken.yaml", 1),
        (f"base/{K}", 1),
        (f"base/{K}", 2),
        (K, 10),
        (K, 7),
    ]


def test_a_symbolic_link_cannot_lead_out(tmp_path):
    write(tmp_path, {"outside.yaml": MAP, f"app/{K}": "resources: [link.yaml]"})
    (tmp_path / "app/link.yaml").symlink_to("../outside.yaml")
    assert "outside the kustomization's folder" in problems(tmp_path, "app")[0].message


@pytest.mark.parametrize("entry", ["../base", "link"])
def test_a_base_may_be_outside_a_folder_but_not_outside_a_commit(tmp_path, entry):
    files = {f"base/{K}": "resources: [a]", "base/a": MAP, f"repo/{K}": f"resources: [{entry}]"}
    root = write(tmp_path, files) / "repo"
    (root / "link").symlink_to("../base")
    assert build(root).manifests[0].origin.file == "../base/a"
    assert "outside the repository" in problems(root, confined=True)[0].message


def test_the_depth_of_bases_is_bounded(tmp_path):
    files = {f"{n}/{K}": f"resources: [../{n + 1}]" for n in range(MAX_DEPTH + 1)}
    write(tmp_path, files | {f"{MAX_DEPTH + 1}/{K}": "configMapGenerator: [{name: a}]"})
    assert len(build(tmp_path, "1").manifests) == 1
    assert f"more than {MAX_DEPTH} deep" in problems(tmp_path, "0")[0].message


@pytest.mark.parametrize(
    "fields",
    [
        "secretGenerator: [{name: t, literals: [hunter2]}]",
        "secretGenerator: [{name: t, literals: [a=hunter2, a=hunter2]}]",
        "secretGenerator: [{name: t, literals: [hunter2=, hunter2=]}]",
        "secretGenerator: [{name: t, literals: [{a: hunter2}]}]",
        "secretGenerator: [{name: t, literals: a=hunter2}]",
        "secretGenerator: [{name: t, files: [a=hunter2]}]",
        "secretGenerator: [{name: t, envs: [a=hunter2]}]",
        "secretGenerator: [{name: t, envs: [e, e]}]",
        "secretGenerator: [{name: s, literals: [a=hunter2]}]",
        "patches: [{patch: '{kind: Secret, metadata: {name: x}, data: {a: hunter2}}'}]",
        "patches: [{patch: '{kind: Secret, data: {a: hunter2'}]",
        "patches: [{target: {}, patch: '- {op: test, path: /stringData/key, value: hunter2x}'}]",
        "patches: [{target: {}, patch: '{kind: S, metadata: {name: s}, stringData: hunter2}'}]",
        "patchesStrategicMerge: ['password: hunter2']",
        "replacements: [{source: {fieldPath: stringData.key, options: {delimiter: x, index: 5}},"
        " targets: [{select: {}}]}]",
        "replacements: [{sourceValue: hunter2, targets: [{select: {}, fieldPaths: [a.b]}]}]",
    ],
)
def test_no_error_shows_a_secret(tmp_path, fields):
    write(tmp_path, {K: f"resources: [s]\n{fields}", "s": SECRET, "e": "a=hunter2\nhunter2\n"})
    assert "hunter2" not in repr(problems(tmp_path))


@pytest.mark.parametrize(
    ("fields", "notice"),
    [
        ("namePrefix: a\nnamePrefix: b", f"{K}:3: this key is repeated"),
        ("patches: [{path: a, target: {kind: Pod}}]", f"{K}:2: the target of this patch matches"),
        ("vars: [{name: V, objref: {version: v1, kind: ConfigMap, name: a}}]", "is never used"),
        ("generators: [g]", 'g:4: unknown field "literal"'),
    ],
)
def test_what_kustomize_passes_over_gets_a_notice(tmp_path, fields, notice):
    config = "apiVersion: builtin\nkind: SecretGenerator\nmetadata: {name: s}\nliteral: []"
    built = build(write(tmp_path, {K: f"resources: [a]\n{fields}", "a": MAP, "g": config}))
    (only,) = built.notices
    assert notice in only
