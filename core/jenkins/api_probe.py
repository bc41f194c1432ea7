"""Asks a controller's API the few things that the checks and the actions need."""

from __future__ import annotations

import contextlib
import time

from core.jenkins.api_access import ApiAccess
from core.jenkins.http import Failure, JenkinsError, JenkinsHttp, Login, LoginKind
from core.jenkins.observed import ObservedApi, ObservedJenkins, Skip, Unread
from core.model.keys import Json, maps_at
from core.model.kinds import uid_of

_PLUGIN_FIELDS = "plugins[shortName,longName,version,active,enabled,deleted]"
# A security realm may lock an account whose login fails every few seconds.
_RETRY_LOGIN_SECONDS = 30.0


class Probe:
    def __init__(self, access: ApiAccess) -> None:
        self._access = access
        self._refused: dict[object, tuple[float, ObservedApi]] = {}

    async def ask(self, observed: ObservedJenkins) -> ObservedApi | Skip:
        try:
            api = ObservedApi(self._access.describe(observed))
            if observed.controller.body and (distrust := self._access.distrust(observed)):
                api.advice = f"The configured URL was not used. {distrust.remedy}"
            login = None
            try:
                login = await self._access.login(observed)
                api.login = login
            except Skip as reason:
                api.login = reason
            return await self._ask_once(observed, api, login)
        except Skip as reason:
            return reason

    async def running_builds(self, observed: ObservedJenkins) -> int:
        """Raises Skip or JenkinsError when Jenkins does not say."""
        self._access.describe(observed)
        login = await self._access.login(observed)
        async with self._access.open(observed) as http:
            tree = "busyExecutors,computer[executors[idle],oneOffExecutors[idle]]"
            reply = await http.get("/computer/api/json", login, tree=tree)
        if type(busy := reply.get("busyExecutors")) is not int:
            raise JenkinsError(Failure.ODD_REPLY, "the answer has no busyExecutors")
        # That count leaves out an agent that is marked offline, though its builds go on.
        # A Pipeline has a one-off executor for all its run, and an ordinary one in a `node` block.
        return max(busy, _working(reply, "executors"), _working(reply, "oneOffExecutors"))

    async def _ask_once(
        self, observed: ObservedJenkins, api: ObservedApi, login: Login | None
    ) -> ObservedApi:
        now = time.monotonic()
        self._refused = {key: kept for key, kept in self._refused.items() if kept[0] > now}
        attempt = api.route, uid_of(observed.pod_or_none), login
        if attempt in self._refused:
            return self._refused[attempt][1]
        try:
            async with self._access.open(observed) as http:
                try:
                    await _ask_api(http, api, login)
                finally:
                    api.version = http.version
        except JenkinsError as error:
            if error.kind is Failure.NO_ROUTE:
                remedy = "Get that right, or give the controller's URL in the config."
                raise Unread(str(error), remedy) from None
            api.failure = error
            if login and error.kind is Failure.UNAUTHORIZED:
                api.password_works = await self._password_works(observed, login)
                self._refused[attempt] = now + _RETRY_LOGIN_SECONDS, api
        return api

    async def _password_works(self, observed: ObservedJenkins, refused: Login) -> bool:
        """Tells a revoked token from a security realm that does not know the user."""
        if refused.kind is LoginKind.OPERATOR_TOKEN:
            with contextlib.suppress(Skip, JenkinsError):
                password = self._access.operator_password(observed)
                async with self._access.open(observed) as http:
                    return (await http.get("/whoAmI/api/json", password)).get("anonymous") is False
        return False


async def _ask_api(http: JenkinsHttp, api: ObservedApi, login: Login | None) -> None:
    root = await http.get("/api/json", login, tree="quietingDown,useCrumbs")
    if "quietingDown" not in root and not http.version:
        raise JenkinsError(Failure.ODD_REPLY, "the answer is not Jenkins' JSON")
    api.quieting_down = root.get("quietingDown") is True
    if login is None:
        return
    # Where anyone may read, a 200 does not show that the credentials were understood.
    with contextlib.suppress(JenkinsError):
        api.anonymous = (await http.get("/whoAmI/api/json", login)).get("anonymous") is True
    try:
        reply = await http.get("/pluginManager/api/json", login, depth="1", tree=_PLUGIN_FIELDS)
        if not isinstance(reply.get("plugins"), list):
            raise JenkinsError(Failure.ODD_REPLY, "the answer lists no plugins")
        api.plugins = maps_at(reply["plugins"])
    except JenkinsError as error:
        api.plugins = error


def _working(reply: Json, kind: str) -> int:
    executors = (each for agent in maps_at(reply, "computer") for each in maps_at(agent, kind))
    return sum(each.get("idle") is False for each in executors)
