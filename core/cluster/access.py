"""Asks the server what the user may do."""

from __future__ import annotations

import asyncio

from core.cluster.errors import ApiError
from core.cluster.transport import Transport
from core.model.keys import dig
from core.model.resources import Resource

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_Question = tuple[str, str, str, str, str]


class Access:
    """Remembers its answers, so make a new one when rights may have changed."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._answers: dict[_Question, bool | None] = {}
        self._asking: dict[_Question, asyncio.Lock] = {}

    async def may_do_anything(self) -> bool:
        return await self._ask(("*", "*", "*", "", "")) is True

    async def denies(self, verb: str, resource: Resource, namespace: str, name: str = "") -> bool:
        """True only on a clear no: a review that fails must not stop a sync that would work."""
        if await self.may_do_anything():
            return False
        broad = (verb, resource.group, resource.plural, namespace)
        if await self._ask((*broad, "")) is not False:
            return False
        return not name or await self._ask((*broad, name)) is False

    async def _ask(self, question: _Question) -> bool | None:
        async with self._asking.setdefault(question, asyncio.Lock()):
            if question not in self._answers:
                names = ("verb", "group", "resource", "namespace", "name")
                review = {"spec": {"resourceAttributes": dict(zip(names, question, strict=True))}}
                try:
                    reply = await self._transport.request("POST", _REVIEWS, body=review)
                    self._answers[question] = bool(dig(reply, "status", "allowed"))
                except ApiError:
                    self._answers[question] = None
            return self._answers[question]
