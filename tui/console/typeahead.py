"""Lets each key take its full effect before the next is looked at.

Textual sends a key to the widget that has the focus when the key arrives. Over a slow link many
arrive at once, and the text after `/` would run as commands before the field had the focus.
"""

from __future__ import annotations

import asyncio
from typing import Any

from textual import events
from textual.app import App
from textual.command import CommandPalette
from textual.message_pump import MessagePump

from core.model.text import one_line

Typed = events.Key | events.Paste


def as_typed(event: Typed) -> list[Typed]:
    """Esc and the key after it, when they arrive together, read as Alt and that key."""
    if isinstance(event, events.Paste):
        return [events.Paste(one_line(" ".join(event.text.split())))]
    if not event.key.startswith("alt+"):
        return [event]
    name, character = event.key.removeprefix("alt+"), event.character
    if character and character.isalpha():
        name = character
    keys = [events.Key("escape", None), events.Key(name, character)]
    for key in keys:
        key.time = event.time
    return [*keys]


async def _drained(node: MessagePump) -> None:
    """Returns once the node has handled the messages that it has now, or has ended."""
    handled = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(handled.set_result, None):
        ends: list[asyncio.Future[Any]] = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([handled, *ends], return_when=asyncio.FIRST_COMPLETED)


async def settled(app: App[Any]) -> None:
    """Returns once a key has bubbled up to the app, and any screen that it opened is mounted."""
    place = None
    while place != (place := (app.screen, app.focused)):
        if not app.screen.is_running:
            await asyncio.sleep(0)
        # Twice, since a binding is run by the app, and its action may post a message of its own.
        for _ in range(2):
            for node in (app.focused or app.screen).ancestors_with_self:
                await _drained(node)


async def commands_found(app: App[Any]) -> None:
    """The palette searches in a worker. Enter must choose among the matches of all the text."""
    palette = app.screen
    while isinstance(palette, CommandPalette) and any(
        worker.node is palette and not worker.is_finished for worker in app.workers
    ):
        await asyncio.sleep(0.01)


async def drawn(app: App[Any]) -> None:
    """A pane learns its lines from being laid out, and the next key must find them there."""
    screen, done = app.screen, asyncio.get_running_loop().create_future()
    if screen.is_running and screen.call_after_refresh(done.set_result, None):
        await asyncio.wait([done, screen.task], timeout=1, return_when=asyncio.FIRST_COMPLETED)
