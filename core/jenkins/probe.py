"""Asks a controller's API the few things that the checks and the actions need."""

from __future__ import annotations

import contextlib
import time

from core.jenkins.access import Access
from core.jenkins.facts import ApiFacts, Facts, Skip, Unread
from core.jenkins.http import JenkinsError, JenkinsHttp, Login, Trouble
from core.jenkins.resource import maps_in
from core.model.kinds import uid_of

_PLUGIN_FIELDS = "plugins[shortName,longName,version,active,enabled,deleted]"
# A security realm may lock an account whose login fails every few seconds.
_RETRY_LOGIN_SECONDS = 30.0


class Probe:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._refused: dict[object, tuple[float, ApiFacts]] = {}

    async def ask(self, facts: Facts) -> ApiFacts | Skip:
        try:
            api = ApiFacts(self._access.describe(facts))
            if facts.controller.body and (distrust := self._access.distrust(facts)):
                api.advice = f"The configured URL was not used. {distrust.remedy}"
            login = None
            try:
                login = await self._access.login(facts)
                api.login = login.label
            except Skip as reason:
                api.login = reason
            return await self._ask_once(facts, api, login)
        except Skip as reason:
            return reason

    async def running_builds(self, facts: Facts) -> int:
        """Raises Skip or JenkinsError when Jenkins does not say."""
        self._access.describe(facts)
        login = await self._access.login(facts)
        async with self._access.open(facts) as http:
            reply = await http.get("/computer/api/json", login, tree="busyExecutors,totalExecutors")
        if type(busy := reply.get("busyExecutors")) is not int:
            raise JenkinsError(Trouble.ODD_REPLY, "the answer has no busyExecutors")
        return busy

    async def _ask_once(self, facts: Facts, api: ApiFacts, login: Login | None) -> ApiFacts:
        now = time.monotonic()
        self._refused = {key: kept for key, kept in self._refused.items() if kept[0] > now}
        attempt = api.route, uid_of(facts.pod_or_none), login
        if attempt in self._refused:
            return self._refused[attempt][1]
        try:
            async with self._access.open(facts) as http:
                try:
                    await _converse(http, api, login)
                finally:
                    api.version = http.version
        except JenkinsError as error:
            if error.trouble is Trouble.NO_ROUTE:
                remedy = "Get that right, or give the controller's URL in the config."
                raise Unread(str(error), remedy) from None
            api.failure = error
            if login and error.trouble is Trouble.UNAUTHORIZED:
                api.password_works = await self._password_works(facts, login)
                self._refused[attempt] = now + _RETRY_LOGIN_SECONDS, api
        return api

    async def _password_works(self, facts: Facts, refused: Login) -> bool:
        """Tells a revoked token from a security realm that does not know the user."""
        if refused.label == "the operator's API token":
            with contextlib.suppress(Skip, JenkinsError):
                password = self._access.operator_password(facts)
                async with self._access.open(facts) as http:
                    return (await http.get("/whoAmI/api/json", password)).get("anonymous") is False
        return False


async def _converse(http: JenkinsHttp, api: ApiFacts, login: Login | None) -> None:
    root = await http.get("/api/json", login, tree="quietingDown,useCrumbs")
    if "quietingDown" not in root and not http.version:
        raise JenkinsError(Trouble.ODD_REPLY, "the answer is not Jenkins' JSON")
    api.quieting_down = root.get("quietingDown") is True
    if login is None:
        return
    # Where anyone may read, a 200 does not show that the credentials were understood.
    with contextlib.suppress(JenkinsError):
        api.anonymous = (await http.get("/whoAmI/api/json", login)).get("anonymous") is True
    try:
        reply = await http.get("/pluginManager/api/json", login, depth="1", tree=_PLUGIN_FIELDS)
        if not isinstance(reply.get("plugins"), list):
            raise JenkinsError(Trouble.ODD_REPLY, "the answer lists no plugins")
        api.plugins = maps_in(reply["plugins"])
    except JenkinsError as error:
        api.plugins = error
