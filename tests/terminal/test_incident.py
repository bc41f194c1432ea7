"""An on-call engineer's day, at 80x24 on a real terminal and a real API server."""

import re

from tests.support.manifests import manifest, pod, workload
from tests.support.site import annotated, config_map, hook, secret

TWO = {"containers": [{"name": n, "image": f"example.invalid/{n}:1"} for n in ("main", "proxy")]}
READ = {"apiGroups": ["*"], "verbs": ["get", "list", "watch"]}


def console(terminal, site, **options):
    return terminal(site.repo.path, *site.flags, **options)


def shows(screen, *wanted):
    return screen.wait_for(lambda text: all(each in text for each in wanted))


def bells(screen):
    return re.sub(rb"\x1b\][^\a\x1b]*\a", b"", screen.output).count(b"\a")


def cell(screen, text):
    """Of the first character of `text`."""
    y, line = next((y, line) for y, line in enumerate(screen.lines) if text in line)
    return screen.screen.buffer[y][line.index(text)]


def test_a_crash_loop_is_seen_explained_and_rolled_back(site, terminal, audit):
    login = secret("login", password="canary-5f2c91d7")
    site.repo.write("objects.yaml", [login, workload("Deployment", "web", 2, log="listening")])
    good = site.repo.commit("First release")
    site.sync()
    crash = {
        "outcome": "crash",
        "exit_code": "137",
        "log": "login canary-5f2c91d7\nFATAL no memory",
    }
    site.repo.write("objects.yaml", [login, workload("Deployment", "web", 2, **crash)])
    bad = site.repo.commit("Cache everything")
    site.run("sync", "--yes", "--timeout", "2s").expect(1)

    screen = console(terminal, site)
    shows(screen, "IN SYNC", "1 degraded", f"Last sync FAILED {bad[:7]}")
    assert bells(screen) == 0  # it had ended before

    screen.press("G", "!")
    shows(screen, "container main: CrashLoopBackOff", "exit code 137 (OOMKilled)", "restart")
    shows(screen, "FATAL no memory", "BackOff Back-off restarting", f"{bad[:7]} Cache everything")
    assert any("previous=true" in each.uri for each in audit.requests(subresource="log"))
    screen.press("t")
    screen.wait_for(re.compile(r"! Pod \S+ +0/1 +[1-9] +\d+s"))
    screen.press("t", "L")
    shows(screen, "3 pods", "│ listening", "│ FATAL no memory", "main ended with exit code 137")
    screen.press("i")
    shows(screen, "Available True", "kind: Deployment", "uid: ")

    screen.press("6")
    shows(screen, "Cache everything", "First release", "~ Deployment web", "+ Secret login")
    screen.wait_for(re.compile(r"\d\d:\d\d by \S+, in \d+ s"))
    screen.press("enter")
    shows(screen, f"Git against #1, {good[:7]}", "+ crash", "+ login (hidden)")
    screen.press("escape", "j", "b")
    screen.wait_for("y roll back")
    screen.press("y")
    shows(screen, "ROLLBACK SUCCEEDED", f"ROLLED BACK to {good[:7]}", "= healthy")
    shows(screen, "~ Deployment web updated")
    assert bells(screen) == 1 and screen.screen.title == "repo: rollback succeeded"

    screen.press("s")
    who = site.history()[0]["who"]
    shows(screen, f"was rolled back to {good[:7]} by {who}", "Type the name of the context")
    screen.press("y", "enter")
    screen.wait_for("That is not the name")
    assert len(site.history()) == 3 and b"canary-5f2c91d7" not in screen.output
    assert f"rolled back to {good[:7]}" in site.run("plan", "-o", "markdown").out


def test_logs_by_container_with_search_wrap_and_time(site, terminal, audit):
    logs = {"log.main": f"start {'wide ' * 20}END", "log.proxy": "routing"}
    site.deploy(
        workload("Deployment", "web", 2, spec=TWO, **logs), pod("alone", "Never", log="by itself")
    )
    screen = console(terminal, site)
    screen.wait_for("IN SYNC")
    screen.send("/deploy/web\rL")
    screen.wait_for(lambda text: text.count("proxy │ routing") == text.count("END") == 2)
    screen.send("/rout\r")
    screen.wait_for(lambda _: cell(screen, "routing").bg != cell(screen, "start").bg)
    screen.press("W")
    screen.wait_until_gone("END")
    screen.press("@")
    screen.wait_for(re.compile(r"\d\d:\d\d:\d\d \w{5} proxy"))
    screen.send("Cproxy\r")
    screen.wait_for(lambda text: text.count("routing") == 2 and "start" not in text)
    screen.send("h/pod/alone\rL")
    shows(screen, "│ by itself", "main ended with exit code 0")
    screen.pause(1)
    assert len(audit.requests(name="alone", subresource="log")) == 1  # it has finished


def test_a_diff_of_files_hooks_and_generated_names(site, terminal):
    def release(port, argument):
        settings = "".join(f"key{n}: {port if n == 20 else n}\n" for n in range(40))
        web, migrate = workload("Deployment", "web", 0), hook("migrate", policy="HookSucceeded")
        web["spec"]["template"]["spec"]["volumes"] = [{"name": "c", "configMap": {"name": "app"}}]
        migrate["spec"]["template"]["spec"]["containers"][0]["args"] = [argument]
        generator = [{"name": "app", "files": ["settings.yaml"]}]
        site.repo.write("settings.yaml", settings)
        site.repo.write(
            "kustomization.yaml", {"resources": ["objects.yaml"], "configMapGenerator": generator}
        )
        site.commit(web, migrate)

    release(8080, "up-to-41")
    site.sync()
    release(9090, "up-to-42")
    screen = console(terminal, site)
    shows(screen, "- key20: 8080", "+ key20: 9090", "18 equal lines")
    assert len({cell(screen, text).bg for text in ("9090", "key20: 9", "key19")}) == 3
    assert cell(screen, "key19").fg != cell(screen, ": 19").fg
    screen.press("F")
    screen.wait_for("key3: 3")
    screen.press("F", "g")
    shows(screen, "changed since it last ran", "- up-to-41", "+ up-to-42")
    screen.send("/deploy/web\r")
    screen.wait_for(re.compile(r"configMap.name\n.*\n.*\n.*(kustomization|settings).yaml:\d"))
    screen.press("v", "v")
    screen.wait_for("too narrow for two columns")
    screen.resize(170, 60)
    screen.wait_for(re.compile(r"Cluster +│ +Git"))
    screen.press("v", "A")
    shows(screen, "+ up-to-42", "+ key20: 9090", "configMap.name", "renamed to app-")
    screen.press("s")
    screen.wait_for("up-to-41 → up-to-42")


def test_a_watcher_sees_the_hooks_their_logs_and_the_failure(site, terminal, kube):
    site.deploy(config_map("a"))
    failing = hook("smoke", "PostSync", delay="3s", outcome="fail", log="GET / 200\nGET /cart 500")
    site.commit(hook("migrate", log="schema 42"), config_map("a", key="2"), failing)
    screen = console(terminal, site, kubeconfig=kube.kubeconfig_for("view", site.namespace))
    shows(screen, "OUT OF SYNC", "read-only")
    screen.press("2")
    with site.spawn("sync", "--yes") as runner:
        shows(screen, "POSTSYNC  (3 OF 3)", "waiting for Job smoke", "~ ConfigMap a updated")
        assert runner.wait(120) == 1
    shows(screen, "SYNC FAILED", "exit code 1", "│ GET /cart 500", "Last sync FAILED")
    assert bells(screen) == 1 and screen.screen.title == "repo: sync failed"
    screen.press("3")
    screen.wait_for(re.compile(r"migrate +done.*│ schema 42.*smoke +failed", re.S))
    screen.close()

    no_logs = [READ | {"resources": ["configmaps", "jobs", "pods", "replicasets", "events"]}]
    later = console(terminal, site, kubeconfig=kube.kubeconfig_for(no_logs, site.namespace))
    later.wait_for("Last sync FAILED")
    later.press("2", "l")
    shows(later, "SYNC FAILED", "exit code 1", "the log cannot be read")
    assert "/cart" not in later.text
    assert "/cart" not in str(site.list("ConfigMap"))


def test_everything_is_within_reach_at_80x24(site, terminal):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    site.deploy(config_map("old"), manifest("v1", "PersistentVolumeClaim", "data", spec=spec))
    site.commit(*(annotated(config_map(f"new-{n:02}"), sync_wave=n // 15) for n in range(30)))
    screen = console(terminal, site)
    shows(screen, "OUT OF SYNC", "6 History", "7 Logs", "9 Plan")
    screen.press("/", *"pc/data", "home", "right", "v", "enter", "l")
    shows(screen, 'switch on "allow dangerous"', "s opens the dialog")
    assert "--allow" not in screen.text
    screen.press("s")
    screen.wait_for("j k scroll")
    assert "new-29" not in screen.text
    screen.press(*"j" * 40)
    screen.wait_for(re.compile("new-29.*sandbox: +│", re.S))
    screen.press(*"k" * 40)
    screen.wait_for(re.compile("Deletes.*sandbox: +│", re.S))
    screen.press(*"sandxox", "left", "left", "left", "delete", "b", "enter")
    shows(screen, "SYNC SUCCEEDED", "+ ConfigMap new-00 created")
    screen.press("escape", "g")
    screen.wait_for(re.compile("✓ ConfigMap new-01 +created"))
    assert site.get("ConfigMap", "old") is None


def test_a_secret_value_is_hidden_in_live_objects_their_pods_and_the_history(site, terminal):
    def release(value, **script):
        env = [{"name": "DSN", "value": f"db://app:{value}@db"}]
        spec = {"containers": [{"name": "main", "image": "example.invalid/web:1", "env": env}]}
        site.commit(
            secret("login", password=value), workload("Deployment", "web", 1, spec, **script)
        )

    release("canary-old-7d1e40")
    site.sync()
    release("canary-new-b93a62", outcome="pending")  # so the old pod stays
    site.sync("--no-wait")
    screen = console(terminal, site, columns=160, rows=120)
    screen.wait_for("Deployment web")
    screen.press("t")
    screen.wait_for(lambda text: len(re.findall(r"└ . Pod", text)) == 2)
    for row in ("Deployment", "ReplicaSet", "Pod", "ReplicaSet", "Pod"):
        screen.press("i")
        screen.wait_for(re.compile(rf"│ {row} .* in the cluster.*name: DSN.*\(hidden\)", re.S))
        screen.press("h", "j")
    screen.send("/secret/login\ri")
    screen.wait_for("password: (hidden)")
    screen.press("6", "enter")
    shows(screen, "Git against #1", "data.password", "env[DSN]")
    assert not re.search(rb"canary|Y2FuYXJ5", screen.output)
