"""A colleague's request for approval: the same plan, to sign or to decline."""

from __future__ import annotations

from typing import Any

from core.approval.requests import Request
from core.model.structs import replace
from core.operations.approve import Decline, Sign, plan_requested
from core.operations.operation import Approval, Operation
from tui.console.background import Say, say_result
from tui.console.screens.dialogs.confirm import Choice
from tui.console.screens.dialogs.sync import Review, Scope, SyncDialog
from tui.console.state.project import ProjectState
from tui.console.text.plan_lines import plan_lines
from tui.presentation.lines import Line, labelled


class SignDialog(SyncDialog):
    waiting = "Making the same plan here"

    def __init__(self, target: ProjectState, request: Request, say: Say) -> None:
        self._request, self._say, self._declines = request, say, False
        super().__init__(target, request.options, Scope())
        self.caption, self.verb = f"Approve the {request.what} of {target.status.view.name}", "sign"

    async def look(self) -> Review:
        self._request = self.status.view.request or self._request
        self.options = self._request.options
        return await self.review(await plan_requested(self.project, self._request))

    def head(self, width: int) -> list[Line]:
        return labelled("Asked by", [(self._request.who, "title")], width) + super().head(width)

    def describe(self, found: Review, width: int) -> list[Line]:
        """Without what would stop this user from running it."""
        return plan_lines(
            replace(found.shown, obstacles=()),
            found.commits,
            width,
            self.commits_title,
            unfold=self.unfold,
        )

    def choices(self, found: Review) -> list[Choice]:
        return [Choice("decline", self._declines, self._flip_decline), *self.unfolding(found)]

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
        request = self.status.view.request
        is_open = request is not None and request.digest == self._request.digest
        return None if is_open else "the request has ended"

    def start(self, found: Review, approval: Approval) -> None:
        run = self.operation(found).run(approval)

        async def result() -> str:
            name = await run.result()
            return "Declined." if self._declines else f"Signed as {name}."

        say_result(self.app, self._say, result)
