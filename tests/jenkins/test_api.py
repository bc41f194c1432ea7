"""Reaching Jenkins, logging in, and what is installed. Numbers are the operator's issues."""

import base64
import socket
import ssl
import threading

import pytest

from core.config.values import JenkinsConfig
from core.jenkins import api_access
from core.sandbox.certificates import Authority
from core.sandbox.demo_jenkins.stand_in import Reply, StandIn
from tests.jenkins.rig import Seen, record_requests


@pytest.fixture
def at_url(monitors, shared_namespace, monkeypatch):
    async def look(jenkins, url=None, selection=(), **entry):
        monkeypatch.setenv("CI_TOKEN", jenkins.new_token())
        entry = {"user": jenkins.user, "token_env": "CI_TOKEN"} | entry
        config = JenkinsConfig("plain", url or jenkins.url, **entry)
        return Seen(
            await monitors(config, namespace=shared_namespace, **dict(selection)).inspect("plain")
        )

    return look


async def test_failures_are_told_apart_through_a_port_forward(rig):
    rig.start()
    for reply, check, verdict, phrase in (
        (Reply(503, "<html>"), "api-url", "wait", "starting (503)"),
        (Reply(200, "<html>Sign in</html>"), "api-url", "fail", "login page"),
        (Reply(302, "", {"Location": "/login?state=private"}), "api-url", "fail", "login page"),
        (Reply(404, "<html>"), "api-url", "fail", "--prefix"),
        (Reply(502, "<html>"), "api-url", "fail", "HTTP 502"),
        (Reply(200, "[1]"), "api-url", "fail", "not Jenkins' JSON"),
        (Reply(403, "<html>"), "api-auth", "fail", "(403)"),
        (Reply(401, "<html>"), "api-auth", "fail", "(401)"),
    ):
        rig.jenkins.intercept = lambda request, reply=reply: reply
        seen = await rig.look()
        seen.says(check, verdict, phrase)
        assert seen.having("fail", "wait") == {check}
        assert seen["plugins"].verdict == "skip"
        assert "private" not in repr(seen.report)


async def test_a_closed_port_has_the_kubelets_words(rig):
    rig.start().kube.sandbox.forward(rig.namespace, rig.pod_name, 8080, None)
    (await rig.look()).says("api-url", "fail", "error forwarding port 8080", "connection refused")
    rig.container_state({"running": {}})
    (await rig.look()).says("api-url", "wait", "connection refused")


async def test_a_long_reply_crosses_the_port_forward_whole(rig):
    rig.start()
    rig.jenkins.plugins = {
        **{f"p{n}": {"shortName": f"p{n}", "longName": "x" * 500} for n in range(3000)},
        **rig.jenkins.plugins,
    }
    (await rig.look()).says("plugins", "ok", "4 plugins")


async def test_a_jenkins_that_hangs_times_out(rig):
    released = threading.Event()
    rig.start().jenkins.intercept = lambda request: released.wait(30) and None
    rig.monitors.clients[0].transport.timeout = 1
    try:
        (await rig.look()).says("api-url", "fail", "timed out")
    finally:
        released.set()


async def test_tls(at_url, tmp_path, jenkins):
    (tmp_path / "server.pem").write_bytes(Authority.create(tmp_path).server_pem("127.0.0.1"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    with StandIn(tls) as secure:
        (await at_url(secure)).says("api-url", "fail", "TLS certificate is not trusted", "ca_file")
        (await at_url(secure, ca_file=str(tmp_path / "ca.crt"))).says("api-auth", "ok")
        (await at_url(secure, ca_file=str(tmp_path))).says("api-url", "skip", "ca_file")
    wrong_scheme = jenkins.url.replace("http", "https")
    (await at_url(jenkins, wrong_scheme)).says("api-url", "fail", "TLS failed")


async def test_nothing_listens(at_url, jenkins):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        seen = await at_url(jenkins, f"http://127.0.0.1:{reserved.getsockname()[1]}")
    seen.says("api-url", "fail", "connection refused")
    (await at_url(jenkins, "http://127.0.0.1:port")).says("api-url", "skip", "not valid")


async def test_credentials_follow_no_redirect_and_are_not_echoed(at_url, jenkins):
    with StandIn() as elsewhere:
        reached = record_requests(elsewhere)

        def redirect(request):
            sent = request.headers["Authorization"].split()[1]
            place = f"{elsewhere.url}/{next(iter(jenkins.tokens))}/{sent}"
            return Reply(307, "", {"Location": place})

        jenkins.intercept = redirect
        seen = await at_url(jenkins)
    seen.says("api-url", "fail", "127.0.0.1/(hidden)/(hidden), which is not followed")
    assert reached == []


async def test_a_repositorys_url_gets_credentials_only_when_trusted(at_url, jenkins, home):
    (home / ".netrc").write_text("machine 127.0.0.1 login me password from-netrc\n")
    requests = record_requests(jenkins)
    seen = await at_url(jenkins, selection={"named": False})
    seen.says("api-auth", "skip", "--trust-host 127.0.0.1")
    assert seen.report.verdict == "skip"
    assert [request.headers["Authorization"] for request in requests] == [None]
    trusting = {"named": False, "trusted_hosts": ("127.0.0.1",)}
    (await at_url(jenkins, selection=trusting)).says("api-auth", "ok", "$CI_TOKEN")


async def test_a_url_for_a_discovered_controller(rig, audit):
    rig.use_prefix("/ci")
    rig.start()
    entry = JenkinsConfig(rig.name, rig.jenkins.url)
    seen = await rig.look(rig.monitors(entry, namespace=rig.namespace))
    seen.says("api-url", "ok", f"{rig.jenkins.url}/ci")
    seen.says("api-auth", "ok", "operator's API token")
    assert audit.requests(subresource="portforward") == []
    with StandIn() as stranger:
        reached = record_requests(stranger)
        monitor = rig.monitors(
            JenkinsConfig(rig.name, stranger.url), namespace=rig.namespace, named=False
        )
        (await rig.look(monitor)).says("api-url", "ok", "port-forward", "--trust-host")
        assert (await rig.health(monitor)).state == "healthy"
    assert reached == []


async def test_credentials_and_plugins_from_the_config(at_url, jenkins, kube, shared_namespace):
    jenkins.install("git", "5.2.1")
    data = {"login": jenkins.user, "token": jenkins.new_token() + "\n"}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "ci"}, "stringData": data}
    kube.apply(secret, namespace=shared_namespace)
    entry = {"user": None, "token_env": None, "secret_name": "ci", "user_key": "login"}
    seen = await at_url(jenkins, plugins=("git:5.5.2", "ldap"), **entry)
    seen.says("api-auth", "ok", f"Secret {shared_namespace}/ci")
    seen.says("plugins", "fail", "ldap is missing")
    seen.says("plugin-versions", "warn", "git asks for 5.5.2")
    assert {"credentials-secret", "pod-ready", "restart-loop"} <= seen.having("skip")
    (await at_url(jenkins, **entry | {"token_key": "x"})).says("api-auth", "skip", "no key x")
    (await at_url(jenkins, token_env="UNSET")).says("api-auth", "skip", "$UNSET is not set")
    (await at_url(jenkins, user="stranger")).says("api-auth", "fail", "(401)")


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--prefix=/ci --debug", 'option --debug in JENKINS_OPTS has no "="'),
        ("--prefix=/ci  --a=b", "stray space"),
        ("--prefix=/ci --a=b private", "a word"),
    ],
)
async def test_options_that_crash_the_operator(rig, options, phrase):
    rig.use_prefix("/ci")
    rig.container["env"][-1]["value"] = rig.pod_container["env"][-2]["value"] = options
    seen = await rig.start().look()
    seen.says("api-url", "fail", phrase)
    seen.says("plugins", "ok")
    assert "private" not in repr(seen.report)


async def test_462_an_old_operator_hides_the_prefix_from_seed_jobs(rig):
    rig.set_env("JENKINS_OPTS", "--prefix=/ci")
    rig.jenkins.prefix, rig.operator_version = "/ci", "v0.4.0"
    rig.spec["seedJobs"] = [{"id": "seed"}]
    seen = await rig.start().look()
    seen.says("api-url", "warn", "under prefix /ci", "Before v0.5.0", "drop the prefix")
    seen.says("container-spec", "ok")


async def test_963_an_external_realm_refuses_the_operator(rig):
    token = rig.start().secret("token")
    rig.jenkins.user = "someone-at-github"
    requests = record_requests(rig.jenkins)
    seen = await rig.look()
    seen.says("api-url", "ok")
    seen.says("api-auth", "fail", "up but refuses", "external security realm", "not being applied")
    assert not seen["api-auth"].repairable
    basic = base64.b64encode(f"jenkins-operator:{token}".encode()).decode()
    assert not any(text in repr(seen.report) for text in (token, basic, rig.jenkins.password))
    # Asking again at once could lock the account.
    requests.clear()
    assert ((await rig.look()).report, requests) == (seen.report, [])


async def test_an_unknown_strategy_and_a_quiet_jenkins(rig):
    rig.spec["jenkinsAPISettings"]["authorizationStrategy"] = "ldap"
    rig.jenkins.quieting_down = rig.jenkins.anonymous_may_read = True
    seen = await rig.start().look()
    seen.says("api-auth", "fail", "ldap is not known")
    seen.says("api-url", "warn", "quieting down")


async def test_with_a_stale_token_the_password_serves(rig):
    rig.start().jenkins.tokens.clear()
    for values, phrase in (
        ({"tokenCreationTime": "2020-01-01T00:00:00.123456789Z"}, "older than the pod"),
        ({"tokenCreationTime": "yesterday"}, "cannot be read"),
        ({"token": None}, "no API token"),
    ):
        rig.set_secret(**values)
        seen = await rig.look()
        seen.says("token-fresh", "wait", phrase)
        seen.says("api-auth", "ok", "password")


async def test_258_plugins_missing_disabled_and_not_loaded(rig):
    rig.master["plugins"] += [{"name": n, "version": "1"} for n in ("Ldap Plugin", "gone", "old")]
    jenkins = rig.start().jenkins
    del jenkins.plugins["Ldap Plugin"], jenkins.plugins["gone"]
    jenkins.install("ldap", "1")
    jenkins.install("not-asked-for", "1", active=False)
    jenkins.plugins["git"]["active"] = False
    jenkins.plugins["timestamper"]["enabled"] = False
    jenkins.plugins["old"]["deleted"] = True
    seen = await rig.look()
    assert seen["plugins"].evidence == (
        "plugin git is not active on Jenkins 2.462.3; plugin timestamper is disabled; "
        "plugin gone is missing; plugin old is deleted"
    )
    seen.says("plugins", "fail", "load errors", "raise the image or lower the plugin")
    jenkins.intercept = lambda r: Reply(403, "") if "pluginManager" in r.path else None
    (await rig.look()).says("plugins", "skip", "403")


async def test_562_615_latest_never_matches(rig):
    rig.master["plugins"][0]["version"] = "latest"
    rig.operator_version = "v0.7.1"
    rig.start().jenkins.install("timestamper", "1.27")
    said = "timestamper asks for latest but 1.27 is installed"
    (await rig.look()).says("plugin-versions", "fail", said, "keeps restarting", "Pin a version")
    rig.status(operatorVersion="v0.8.0")
    (await rig.look()).says("plugin-versions", "warn", said)


async def test_the_first_script_that_was_not_applied_is_named(rig):
    name = f"jenkins-operator-base-configuration-{rig.start().name}"
    data = {"2-enable-csrf.groovy": "// edited", "3-new.groovy": "//", "0-notes.txt": ""}
    rig.kube.patch("v1", "ConfigMap", name, rig.namespace, {"data": data})
    (await rig.look()).says("base-groovy", "wait", "2-enable-csrf.groovy")
    rig.monitors.ahead = 130
    (await rig.look()).says("base-groovy", "warn", "2-enable-csrf.groovy")
    assert (await rig.health()).state == "progressing"


async def test_without_a_ca_file_the_systems_authorities_are_trusted(at_url, tmp_path, monkeypatch):
    (tmp_path / "server.pem").write_bytes(Authority.create(tmp_path).server_pem("127.0.0.1"))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
    api_access._system_trust.cache_clear()
    with StandIn(tls) as secure:
        seen = await at_url(secure)
    api_access._system_trust.cache_clear()
    seen.says("api-auth", "ok")
