"""Who is sent credentials, with a Git server on loopback."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.model.errors import GitopsError, SourceError
from tests.support.projects import build, config_map, config_of, names, open_project
from tests.support.repo import Repo

K = "kustomization.yaml"
LOGIN = "Basic " + base64.b64encode(b"me:canary").decode()
TOKEN = "Basic " + base64.b64encode(b"token-canary:").decode()
MOVED = {
    "old": "/team/{0}",
    "older": "/old/{0}",
    "away": "http://{1}/public/{0}",
    "loop": "/loop/{0}",
    "login": "/public/sign-in",
}


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.add(self.headers["Authorization"])
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/moved/"))
            return self.end_headers()
        if moved := MOVED.get(self.path.split("/")[1]):
            self.send_response(301)
            rest = self.path.split("/", 2)[2]
            self.send_header("Location", moved.format(rest, self.server.other_name))
            return self.end_headers()
        if self.path.startswith("/public/") or self.headers["Authorization"] in (LOGIN, TOKEN):
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    def publish(path, file, content, *submodule):
        work = Repo(tmp_path / "work" / path)
        work.write(file, content)
        commit = work.pin(*submodule) if submodule else work.commit()
        work.git("clone", "--quiet", "--bare", ".", str(tmp_path / "served" / path))
        work.git("-C", str(tmp_path / "served" / path), "update-server-info")
        return commit

    handler = partial(Handler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        running.logins, running.publish = set(), publish
        running.at = f"127.0.0.1:{running.server_port}"
        running.other_name = f"localhost:{running.server_port}"
        running.app = publish("team/app.git", "a.yaml", config_map("a"))
        (tmp_path / "served/team/web.yaml").write_text(config_map("web"))
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def test_credentials_in_a_url_are_used_but_never_stored(server, home):
    (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    assert names(build(f"http://me:canary@{server.at}/team/app.git")) == ["a"]
    assert [f for f in home.rglob("*") if f.is_file() and b"canary" in f.read_bytes()] == []
    with pytest.raises(SourceError, match="Authentication failed") as raised:
        build(f"http://me:canary2@{server.at}/team/app.git")
    assert "canary" not in str(raised.value)


@pytest.fixture
def helper(server, home):
    """A credential helper that knows the server under both its names."""
    (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
    lines = (f"http://me:canary@{at}\n" for at in (server.at, server.other_name))
    (home / ".git-credentials").write_text("".join(lines))


def test_the_helper_is_asked_for_the_user_in_a_url(server, helper):
    assert names(build(f"http://me@{server.at}/team/app.git")) == ["a"]


def test_a_token_in_place_of_a_user_is_used_but_never_stored(server, helper, home):
    assert names(build(f"http://token-canary@{server.at}/team/app.git")) == ["a"]
    assert [f for f in home.rglob("*") if f.is_file() and b"token-canary" in f.read_bytes()] == []


def test_a_submodule_on_its_own_host_gets_the_login(server):
    server.publish("team/top.git", "b.yaml", config_map("b"), "app", "../app.git", server.app)
    assert names(build(f"http://me:canary@{server.at}/team/top.git")) == ["a", "b"]


def test_a_submodule_on_another_host_gets_none(server, helper, repo):
    repo.pin("app", f"http://me@{server.at}/team/app.git", server.app)
    with pytest.raises(GitopsError, match=r"app: a Git submodule.*--trust-host 127\.0\.0\.1"):
        build(repo.url)
    assert LOGIN not in server.logins
    assert names(build(repo.url, trusted_hosts=("127.0.0.1",))) == ["a"]


def test_a_web_file_gets_a_login_only_on_a_trusted_host(server, helper, repo):
    repo.write("kustomization.yaml", {"resources": [f"http://{server.at}/team/web.yaml"]})
    with pytest.raises(GitopsError, match=r"--trust-host 127\.0\.0\.1"):
        build(repo.path)
    assert server.logins == {None}
    assert names(build(repo.path, trusted_hosts=("127.0.0.1",))) == ["web"]
    repo.git("remote", "add", "origin", f"http://{server.at}/team/top.git")
    assert names(build(repo.path)) == ["web"]


@pytest.mark.parametrize(
    "what", ["file", "redirect", "base", "moved base", "submodule", "id", "chart"]
)
def test_a_remote_cannot_reach_a_server_on_this_machine(server, helper, what):
    there = f"http://{server.other_name}/team"
    file, content, *submodule = {
        "file": (K, {"resources": [f"{there}/web.yaml"]}),
        "redirect": (K, {"resources": [f"http://{server.at}/moved/{there}/web.yaml"]}),
        "base": (K, {"resources": [f"{there}/app.git"]}),
        "moved base": (K, {"resources": [f"http://{server.at}/away/app.git"]}),
        "submodule": ("b.txt", "b", "app", f"{there}/app.git", server.app),
        "id": ("gitops-tui.yaml", config_of({"id": f"{there}/app.git"})),
        "chart": (K, {"helmCharts": [{"name": "a", "repo": there}]}),
    }[what]
    server.publish("public/top.git", file, content, *submodule)
    with pytest.raises(GitopsError, match=r"on this machine.*--trust-host localhost"):
        build(f"http://{server.at}/public/top.git")
    assert server.logins == {None}


def test_a_renamed_repository_is_followed_with_the_login(server):
    server.publish("team/top.git", "gitops-tui.yaml", config_of({"id": "older/app"}))
    assert names(build(f"http://me:canary@{server.at}/team/top.git")) == ["a"]


def test_a_redirect_to_a_named_host_is_followed(server, repo):
    server.publish("public/app.git", "a.yaml", config_map("a"))
    repo.write("gitops-tui.yaml", config_of({"id": f"http://{server.at}/away/app.git"}))
    with pytest.raises(SourceError, match=r"it redirects, and .*--trust-host localhost"):
        build(repo.path)
    assert names(build(repo.path, trusted_hosts=("localhost",))) == ["a"]


@pytest.mark.parametrize(("path", "cause"), [("loop", "without end"), ("login", "such as a login")])
def test_a_redirect_that_leads_to_no_repository(server, repo, path, cause):
    repo.write("gitops-tui.yaml", config_of({"id": f"http://{server.at}/{path}/app.git"}))
    with pytest.raises(SourceError, match=cause):
        build(repo.path)


def test_a_missing_password_is_not_asked_for(server):
    with pytest.raises(SourceError, match="credential helper"):
        build(f"http://{server.at}/team/app.git")


@pytest.mark.parametrize("kept_in", [".netrc", ".gitconfig"])
def test_a_repositorys_config_gets_no_credentials_for_another_host(server, repo, home, kept_in):
    stores = {
        ".netrc": "machine 127.0.0.1 login me password canary\n",
        ".gitconfig": f"[http]\nextraHeader = Authorization: {LOGIN}\n",
    }
    (home / kept_in).write_text(stores[kept_in])
    file = repo.write("gitops-tui.yaml", config_of({"id": f"http://{server.at}/team/app.git"}))
    with pytest.raises(SourceError, match=r"--trust-host 127\.0\.0\.1"):
        build(repo.path)
    assert server.logins == {None}
    assert names(build(repo.path, trusted_hosts=("127.0.0.1",))) == ["a"]
    assert names(build(file)) == ["a"]


def test_a_remote_base_on_another_host_is_fetched_anonymously(server, repo, home):
    (home / ".gitconfig").write_text(f"[http]\nextraHeader = Authorization: {LOGIN}\n")
    generator = {"name": "made", "options": {"disableNameSuffixHash": True}}
    server.publish("public/base.git", "kustomization.yaml", {"configMapGenerator": [generator]})
    repo.write("kustomization.yaml", {"resources": [f"http://{server.at}/public/base.git"]})
    assert names(build(repo.path)) == ["made"]
    assert server.logins == {None}


def test_a_bare_id_is_on_the_host_of_the_config(server, repo):
    server.publish("team/config.git", "gitops-tui.yaml", config_of({"id": "team/app"}))
    url = f"http://me:canary@{server.at}/team/config.git"
    assert names(build(url)) == ["a"]
    repo.write("gitops-tui.yaml", config_of({"id": "team/app"}))
    with pytest.raises(SourceError, match="no origin"):
        build(repo.path)
    repo.git("remote", "add", "origin", url)
    assert names(build(repo.path)) == ["a"]


@pytest.mark.parametrize("form", ["path", "url", "base", "submodule"])
def test_a_remote_cannot_have_this_machine_read(server, repo, form):
    repo.write("kustomization.yaml", {"configMapGenerator": [{"name": "local"}]})
    commit = repo.commit()
    if form == "submodule":
        server.publish("public/a.git", "b.txt", "b", "lib", str(repo.path), commit)
    elif form == "base":
        server.publish("public/a.git", "kustomization.yaml", {"resources": [repo.url]})
    else:
        id_ = repo.url if form == "url" else str(repo.path)
        server.publish("public/a.git", "gitops-tui.yaml", config_of({"id": id_}))
    with pytest.raises(GitopsError, match=r"on this machine|outside the repository"):
        build(f"http://{server.at}/public/a.git")


@pytest.fixture
def ssh(repo, tmp_path, monkeypatch):
    """Stands in for ssh: notes how it was run, and fails as it does for an unknown host."""
    script = repo.write(
        "../bin/ssh",
        f"""\
        #!/bin/sh
        echo "$@" > {tmp_path}/ssh.log
        (: < /dev/tty) 2> /dev/null && echo terminal >> {tmp_path}/ssh.log
        echo "Host key verification failed." >&2
        exit 255
        """,
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=":")
    return tmp_path / "ssh.log"


def test_ssh_cannot_ask_anything(ssh):
    with pytest.raises(SourceError, match="known_hosts: ssh localhost"):
        open_project("git@localhost:team/app.git")
    assert "BatchMode=yes" in ssh.read_text()
    assert "terminal" not in ssh.read_text()


def test_ssh_to_another_host_needs_consent(ssh, repo):
    repo.write("gitops-tui.yaml", config_of({"id": "git@localhost:team/app.git"}))
    with pytest.raises(SourceError, match="--trust-host localhost"):
        build(repo.path)
    assert not ssh.exists()
