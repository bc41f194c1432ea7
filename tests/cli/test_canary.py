"""A Secret's value is searched for everywhere that it must not be."""

import base64
import json
import stat
import zlib

from tests.support.manifests import workload
from tests.support.site import config_map, hook, secret
from tests.sweeps.secret_origins import Origins

OLD, NEW = "canary-first-5be1", "canary-second-c07d"
FORMS = [
    form for value in (OLD, NEW) for form in (value, base64.b64encode(value.encode()).decode())
]


def test_no_output_screen_log_cache_or_record_holds_a_secret(site, terminal, home):
    def commit(value, **script):
        site.commit(
            secret("s", password=value),
            config_map("c"),
            hook("h", log=f"got {value}", **script),
            workload("Deployment", "w"),
        )

    site.flags += ["--ref", "main", "--debug"]
    commit(OLD)
    said = [site.sync().text]
    commit(NEW, outcome="fail")
    said += [site.run("plan", "-o", style).expect(1).text for style in ("text", "json", "markdown")]
    said += [
        site.sync("--dry-run").text,
        site.sync(code=1).text,
        site.run("rollback", "--yes").text,
    ]
    said += [site.run(each, "-o", "json").text for each in ("status", "history", "config")]
    said.append(site.run("build", "--explain", "secret/s").expect(0).text)
    screen = terminal(*site.words("console"), columns=160, rows=48)
    said.append(screen.wait_for("~ Secret s"))
    screen.press("1", "/", *"secret", "enter")
    screen.wait_for("data.password")
    for key in "vv234":
        said.append(screen.text)
        screen.press(key)
        screen.pause(0.4)
    site.repo.write("objects.yaml", f"apiVersion: v1\nkind: Secret\nstringData:\n  a: {NEW}\n b: [")
    site.repo.commit()
    said += [screen.text, site.run("plan").expect(2).text]

    for record in site.list("ConfigMap"):
        packed = record.get("binaryData", {}).values()
        said += [
            json.dumps(record),
            *(zlib.decompress(base64.b64decode(v)).decode() for v in packed),
        ]
    said.append(json.dumps([site.list("Event"), site.list("Lease")]))
    files = [path for path in home.rglob("*") if path.is_file() and "git-v1" not in path.parts]
    assert any(path.name == "debug.log" and path.stat().st_size for path in files)
    said += [path.read_text(errors="replace") for path in files]
    assert [form for form in FORMS if any(form in text for text in said)] == []
    for folder in (".cache", ".local/state"):
        assert stat.S_IMODE((home / folder / "gitops-tui").stat().st_mode) == 0o700


def test_no_screen_holds_a_copy_of_a_secret(site, terminal):
    def commit(value):
        files = Origins(site, None).local_secret(value, ["data", "env", "argument"])
        for name, text in files.items():
            site.repo.write(name, text)
        site.repo.commit()

    for value in (f"{OLD}-0", OLD):
        commit(value)
        site.sync()
    commit(NEW)
    screen = terminal(*site.words("console"), columns=160, rows=60)
    said = []
    for keys in ("", "v", "v", "8", "9", "6", ["enter"]):
        screen.press(*keys)
        screen.wait_for("succeeded" if keys == "6" else "(hidden)")
        screen.pause(0.3)
        said.append(screen.text)
    assert len(set(said)) == len(said)
    assert [form for form in FORMS if any(form in text for text in said)] == []
