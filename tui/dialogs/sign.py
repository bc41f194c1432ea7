"""A colleague's request for approval: the same plan, to sign or to decline."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from core.approval.requests import Request
from core.model.errors import as_failure
from core.model.structs import replace
from core.operations.approve import Decline, Sign, plan_requested
from core.operations.operation import Approval, Operation
from tui.background import Background
from tui.dialogs.confirm import Checkbox
from tui.dialogs.plan_lines import plan_lines
from tui.dialogs.sync import Review, SyncDialog
from tui.presentation.lines import Line, labelled
from tui.project_screen import ProjectScreen


class SignDialog(SyncDialog):
    waiting = "Making the same plan here"

    def __init__(
        self,
        screen: ProjectScreen,
        background: Background,
        request: Request,
        say: Callable[[str, str], None],
    ) -> None:
        self._request, self._say, self._declines = request, say, False
        super().__init__(screen, background, request.options)
        self.title, self.verb = f"Approve the {request.what} of {screen.status.view.name}", "sign"

    async def look(self) -> Review:
        self._request = self.screen.status.view.request or self._request
        self.options = self._request.options
        return await self.review(await plan_requested(self.project, self._request))

    def head(self, width: int) -> list[Line]:
        return labelled("Asked by", [(self._request.who, "title")], width) + super().head(width)

    def describe(self, found: Review, width: int) -> list[Line]:
        """Without what would stop this user from running it."""
        return plan_lines(replace(found.plan, obstacles=()), found.commits, width)

    def switches(self, found: Review) -> list[Checkbox]:
        return [Checkbox("decline", self._declines, self._flip_decline)]

    def _flip_decline(self) -> None:
        self._declines = not self._declines
        self.verb = "decline" if self._declines else "sign"

    def operation(self, found: Review) -> Operation[Any]:
        if self._declines:
            return Decline(self.project, self._request)
        return Sign(found.sync, may_ask=False)

    def obstacle(self, found: Review) -> str | None:
        return None

    def outdated(self, found: Review) -> str | None:
        request = self.screen.status.view.request
        is_open = request is not None and request.digest == self._request.digest
        return None if is_open else "the request has ended"

    def start(self, found: Review, approval: Approval) -> None:
        self._background.start(self._report(self._reply(found, approval)))

    async def _reply(self, found: Review, approval: Approval) -> str:
        name = await self.operation(found).run(approval).result()
        return "Declined." if self._declines else f"Signed as {name}."

    async def _report(self, reply: Awaitable[str]) -> None:
        try:
            self._say(await reply, "good")
        except Exception as error:
            self._say(str(as_failure(error)), "bad")
