"""The way to a controller's API, and the credentials that may be sent along it."""

from __future__ import annotations

import contextlib
import os
import re
import ssl
import time
from collections.abc import AsyncIterator, Callable
from functools import cache
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from core.cluster.client import Client
from core.config.values import Config, JenkinsConfig, Selection
from core.jenkins import chart
from core.jenkins.credentials import secret_value, stale_token
from core.jenkins.custom_resource import MASTER
from core.jenkins.http import Failure, JenkinsError, JenkinsHttp, Login, LoginKind
from core.jenkins.jenkins_opts import path_prefix
from core.jenkins.observed import ObservedJenkins, Skip, Unread, known
from core.jenkins.observer import Observer
from core.jenkins.pods import http_port, jenkins_container
from core.jenkins.tunnel import PortForward, read_file
from core.model.keys import dig
from core.model.kinds import uid_of
from core.secrets.outside_text import shown

STRATEGIES = ("createUser", "serviceAccount")
_LONGEST_WAIT = 10.0
_POD_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token"
# The kubelet renews a pod's token with a fifth of its life left: two minutes at the least.
_POD_TOKEN_SECONDS = 60.0
_GIVE_CREDENTIALS = "Give its URL and credentials under `jenkins` in the config."


class ApiAccess:
    def __init__(
        self,
        client: Client,
        observer: Observer,
        config: Config,
        selection: Selection,
        namespace: Callable[[], str],
    ) -> None:
        self._client, self._observer, self._config = client, observer, config
        self._trusted_hosts = {host.lower() for host in selection.trusted_hosts}
        self._namespace = namespace
        self.read_only = selection.read_only or client.transport.read_only
        self._pod_tokens: dict[str | None, tuple[float, bytes | Skip]] = {}

    def distrust(self, observed: ObservedJenkins) -> Unread | None:
        """Set when a repository, and not the user, chose the controller's URL."""
        entry = observed.controller.entry
        if entry is None or self._config.named_by_user:
            return None
        if (host := _url(entry).host or "") in self._trusted_hosts:
            return None
        return Unread(
            f"a repository's config names the host {host}, so it gets no credentials",
            f"Pass --trust-host {host}, or name the config with -c.",
        )

    def describe(self, observed: ObservedJenkins) -> str:
        if entry := self._entry(observed):
            return str(self._base(observed, entry))
        pod = observed.lasting_pod
        if (phase := dig(pod, "status", "phase")) != "Running":
            raise Skip(f"the pod is {phase}")
        place = f"{pod['metadata']['name']}:{http_port(pod)}{self._prefix(observed)}"
        return f"a port-forward to {place}"

    @contextlib.asynccontextmanager
    async def open(self, observed: ObservedJenkins) -> AsyncIterator[JenkinsHttp]:
        """Raises Skip when there is no way in."""
        self.describe(observed)
        tunnel, proxy = None, None
        if entry := self._entry(observed):
            base = self._base(observed, entry)
            connector: aiohttp.BaseConnector = aiohttp.TCPConnector(ssl=self._tls(entry))
            # Not aiohttp's trust_env, which would also send what ~/.netrc holds.
            proxy = None if proxy_bypass(base.host or "") else getproxies().get(base.scheme)
        else:
            port = http_port(observed.pod)
            base = URL.build(
                scheme="http", host="localhost", port=port, path=self._prefix(observed)
            )
            connector = tunnel = PortForward(self._client, observed.pod, port)
        # A crumb is valid in its own session alone, also when the host is an IP address.
        cookies = aiohttp.CookieJar(unsafe=True)
        headers = {"User-Agent": "gitops-tui"}
        try:
            async with aiohttp.ClientSession(
                connector=connector, cookie_jar=cookies, headers=headers
            ) as session:
                yield JenkinsHttp(session, base, self._seconds, proxy)
        except JenkinsError as error:
            said = str(error)
            if tunnel and tunnel.complaint and error.kind is Failure.UNREACHABLE:
                said = tunnel.complaint
            raise JenkinsError(error.kind, shown(said, self._client.transport.redactor)) from None
        finally:
            if tunnel:
                await tunnel.finish()

    async def login(self, observed: ObservedJenkins) -> Login:
        """Raises Skip when there are no credentials to send."""
        controller, entry = observed.controller, self._entry(observed)
        if entry and (distrust := self.distrust(observed)):
            raise distrust
        if entry and (entry.token_env or entry.secret_name):
            return await self._configured(entry, controller.namespace)
        if controller.body is None:
            raise Unread("the config gives no credentials", "Set token_env or secret_name.")
        if controller.jenkins is None:
            user, password = (
                secret_value(observed.get("Secret", key.secret), key.key)
                for key in chart.admin_keys(controller.body)
            )
            if not password and not chart.mounts_admin(controller.body):
                raise Unread("the release has no admin Secret", _GIVE_CREDENTIALS)
            return self._basic(LoginKind.CHART, "the chart's admin password", user, password)
        if controller.jenkins.strategy == "serviceAccount":
            return await self._service_account(observed)
        if controller.jenkins.strategy not in STRATEGIES:
            raise Skip("the authorization strategy is not known")
        secret = observed.get("Secret", controller.jenkins.named("credentials"))
        if stale_token(secret, observed.pod_or_none):
            return self.operator_password(observed)
        user, token = secret_value(secret, "user"), secret_value(secret, "token")
        return self._basic(LoginKind.OPERATOR_TOKEN, "the operator's API token", user, token)

    def operator_password(self, observed: ObservedJenkins) -> Login:
        if self._entry(observed) and (distrust := self.distrust(observed)):
            raise distrust
        secret = observed.get("Secret", observed.jenkins.named("credentials"))
        user, password = secret_value(secret, "user"), secret_value(secret, "password")
        return self._basic(LoginKind.OPERATOR_PASSWORD, "the operator's password", user, password)

    def hide(self, *values: bytes) -> None:
        """Keeps these out of errors, events and logs from now on."""
        self._client.transport.redactor.add(value.decode(errors="replace") for value in values)

    @property
    def _seconds(self) -> float:
        return min(_LONGEST_WAIT, self._client.transport.timeout)

    def _entry(self, observed: ObservedJenkins) -> JenkinsConfig | None:
        """A controller in the cluster does without a URL that is not trusted."""
        passed_over = observed.controller.body is not None and self.distrust(observed)
        return None if passed_over else observed.controller.entry

    def _prefix(self, observed: ObservedJenkins) -> str:
        if pod := observed.pod_or_none:
            return path_prefix(jenkins_container(pod))
        jenkins = observed.controller.jenkins
        return path_prefix(jenkins.containers[0]) if jenkins else ""

    def _base(self, observed: ObservedJenkins, entry: JenkinsConfig) -> URL:
        url = _url(entry)
        return url.with_path(url.path.rstrip("/") or self._prefix(observed))

    def _tls(self, entry: JenkinsConfig) -> ssl.SSLContext:
        if not entry.ca_file:
            return _system_trust()
        path = (self._config.home or Path()) / os.path.expanduser(entry.ca_file)
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            if not path.is_file():
                raise FileNotFoundError
            context.load_verify_locations(path)
        except (OSError, ValueError):
            raise Unread(f"ca_file {path} is not a readable PEM file", "Correct it.") from None
        return context

    def _basic(
        self, kind: LoginKind, label: str, user: bytes | None, secret: bytes | None
    ) -> Login:
        if not user or not secret:
            raise Unread(f"{label}, or its user's name, is not set", _GIVE_CREDENTIALS)
        login = Login.basic(kind, label, user, secret)
        self.hide(secret, login.header.split()[1].encode())
        return login

    async def _configured(self, entry: JenkinsConfig, namespace: str) -> Login:
        user = entry.user.encode() if entry.user else None
        if entry.token_env:
            label = f"the token in ${entry.token_env}"
            token: bytes | None = os.fsencode(os.environ.get(entry.token_env, ""))
            if not token:
                raise Unread(f"${entry.token_env} is not set", "Set it to a Jenkins API token.")
        else:
            place = (
                entry.secret_namespace or namespace or self._namespace(),
                entry.secret_name or "",
            )
            label = f"the token in Secret {'/'.join(place)}"
            secret = known(await self._observer.secret(*place))
            if not (token := secret_value(secret, entry.token_key)):
                lack = f"has no key {entry.token_key}" if secret else "does not exist"
                raise Unread(
                    f"Secret {'/'.join(place)} {lack}", "Create it, or correct the config."
                )
            user = user or secret_value(secret, entry.user_key)
        if not user:
            raise Unread(f"no user is named for {label}", "Set `user` in the config.")
        return self._basic(LoginKind.CONFIG, label, user.strip(), token.strip())

    async def _service_account(self, observed: ObservedJenkins) -> Login:
        if self.read_only:
            reason = "the pod's token is read by an exec, which read-only mode does not allow"
            raise Unread(reason, _GIVE_CREDENTIALS)
        pod, now = observed.pod, time.monotonic()
        self._pod_tokens = {uid: kept for uid, kept in self._pod_tokens.items() if kept[0] > now}
        if (kept := self._pod_tokens.get(uid_of(pod))) is None:
            token: bytes | Skip
            try:
                token = (
                    await read_file(self._client, pod, MASTER, _POD_TOKEN, self._seconds)
                ).strip()
                if not re.fullmatch(rb"[!-~]+", token):
                    token = Unread("the pod's token file holds no token", _GIVE_CREDENTIALS)
            except JenkinsError as error:
                token = Unread(str(error), _GIVE_CREDENTIALS)
            kept = self._pod_tokens[uid_of(pod)] = now + _POD_TOKEN_SECONDS, token
        value = known(kept[1])
        self.hide(value)
        return Login(LoginKind.POD, "the pod's service account token", f"Bearer {value.decode()}")


def _url(entry: JenkinsConfig) -> URL:
    with contextlib.suppress(ValueError):
        if (url := URL(entry.url)).host and url.scheme in ("http", "https"):
            return url.with_user(None)
    raise Unread("its URL in the config is not valid", "Use http(s)://HOST[:PORT][/PREFIX].")


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()
