"""Whether a context's server answers, asked once for all its projects."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable

from core.cluster.client import Client
from core.cluster.errors import ApiError
from core.concurrency import stop
from core.model.errors import ClusterError, GitopsError, as_failure
from core.session.values import Link

_STALE_SECONDS = 2.5
_RETRY_SECONDS = 2.0


class ClusterLink:
    def __init__(
        self, connect: Callable[[], Client], reconsider: Callable[[Client], None], seconds: float
    ) -> None:
        self.state = Link.CONNECTING
        self.context = ""
        self.error: GitopsError | None = None  # while it is disconnected
        self.listeners: set[Callable[[], None]] = set()
        self._connect, self._reconsider, self._seconds = connect, reconsider, seconds

    async def run(self) -> None:
        while True:
            client: Client | None = None
            try:
                client = self._connect()
                if (context := client.transport.target.context) != self.context:
                    self.context = context
                    self._tell()
                await self._ask_server(client)
                self._become(Link.LIVE)
            except Exception as error:
                self._become(Link.DISCONNECTED, as_failure(error))
                with contextlib.suppress(ClusterError):
                    if client is not None:
                        self._reconsider(client)
            await asyncio.sleep(_RETRY_SECONDS if self.error else self._seconds)

    async def _ask_server(self, client: Client) -> None:
        request = client.transport.request("GET", "/version", urgent=2 * _STALE_SECONDS)
        asking = asyncio.create_task(request)
        try:
            await asyncio.wait([asking], timeout=_STALE_SECONDS)
            if not asking.done() and self.state is Link.LIVE:
                self._become(Link.STALE)
            await asking
        except ApiError as error:
            if error.status >= 500:
                raise
        finally:
            await stop([asking])

    def _become(self, state: Link, error: GitopsError | None = None) -> None:
        if (state, str(error)) != (self.state, str(self.error)):
            self.state, self.error = state, error
            self._tell()

    def _tell(self) -> None:
        for listener in list(self.listeners):
            listener()
