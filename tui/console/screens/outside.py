"""The actions that would otherwise mean leaving the console: shell, port-forward and editor."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from core.build.values import Origin
from core.model.errors import GitopsError, as_failure
from core.model.keys import ObjectKey
from core.operations.operation import Approval
from core.operations.pod_access import PortForward, Shell
from core.session.values import Dependant
from tui.console import programs
from tui.console.background import in_background
from tui.console.screens.dialogs.changes import Change, LocalDialog
from tui.console.screens.dialogs.picker import Entry, Picker, entry
from tui.console.screens.panes import PanesScreen
from tui.presentation.changes import short_path

_PORTS = re.compile(r"(?:(\d{1,5}):)?(\d{1,5})", re.ASCII)


class OutsideScreen(PanesScreen):
    def _running_pods(self) -> list[Dependant]:
        """Under the cursor. Those that are ready come first."""
        pods = self.status.view.pods_of(self.objects.key) if self.objects.key else ()
        running = (pod for pod in pods if any(each.running for each in pod.containers))
        return sorted(running, key=lambda pod: not pod.health.settled)

    def variables(self) -> dict[str, str]:
        values = super().variables()
        if key := self.objects.key:
            pods = self._running_pods() or self.status.view.pods_of(key)
            values |= {"GROUP": key.group, "KIND": key.kind, "NAMESPACE": key.namespace}
            values |= {"NAME": key.name, "POD": pods[0].key.name if pods else ""}
        return values

    def _choose(self, caption: str, entries: list[Entry]) -> None:
        if len(entries) == 1:
            entries[0].then()
        else:
            self.app.push_screen(Picker(caption, entries))

    def action_shell(self) -> None:
        entries = [
            entry(pod.key.name, each.name, partial(self._ask_shell, pod.key, each.name))
            for pod in self._running_pods()
            for each in pod.containers
            if each.running
        ]
        if entries:
            self._choose("A shell in which container?", entries)
        else:
            self.state.say("Choose a pod or a workload that has a running container.")

    def _ask_shell(self, pod: ObjectKey, container: str) -> None:
        terminal = programs.RawTerminal()

        async def shell(operation: Change, approval: Approval) -> str:
            await programs.announce(f"{operation.write.title}. Ctrl-D or exit comes back.")
            with terminal.raw():
                run = operation.run(approval)
                try:
                    return (await run.result()).capitalize()
                finally:
                    run.abort()

        def start(operation: Change, approval: Approval) -> None:
            self.with_terminal(partial(shell, operation, approval))

        make = partial(Shell, self.project.project, pod, container, terminal)
        self.app.push_screen(LocalDialog("open a shell", self.project, make, start))

    def action_port_forward(self) -> None:
        pod = next(iter(self._running_pods()), None)
        entries = [
            entry(f"stop {each.address.result()}", _about(each), run.abort)
            for each, run in self.state.live_forwards.items()
        ]
        if pod is None and not entries:
            self.state.say("Choose a pod or a workload that has a running container.")
            return
        typed: Callable[[str], Entry] | None = None
        if pod:
            typed = partial(self._port_entry, pod.key, "PORT, or LOCAL:PORT")
            ports = ((each.name, port) for each in pod.containers for port in each.ports)
            entries[:0] = (self._port_entry(pod.key, name, str(port)) for name, port in ports)
        caption = f"Forward which port of {pod.key.name}?" if pod else "Port-forwards"
        prompt = "choose one, or type a port: 8080, or 9000:8080" if pod else "type to narrow"
        self.app.push_screen(Picker(caption, entries, typed=typed, prompt=prompt))

    def _port_entry(self, pod: ObjectKey, detail: str, text: str) -> Entry:
        def ask() -> None:
            found = _PORTS.fullmatch(text)
            if not found or not all(0 < int(n) < 2**16 for n in found.groups() if n):
                self.state.say(f'"{text}" is no port. Write 8080, or 9000:8080.', "warning")
                return
            local = int(found[1]) if found[1] else None
            make = partial(PortForward, self.project.project, pod, int(found[2]), local)
            self.app.push_screen(LocalDialog("forward the port", self.project, make, self._forward))

        return entry(text, detail, ask)

    def _forward(self, forward: Change, approval: Approval) -> None:
        assert isinstance(forward, PortForward)
        run = self.state.forwards[forward] = forward.run(approval)

        async def report() -> None:
            ending = asyncio.ensure_future(run.wait())
            either: list[asyncio.Future[Any]] = [forward.address, ending]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if ending.done():
                self.state.say(ending.result().message, "bad")
            else:
                self.state.say(f"Forwarding {forward.address.result()} {_about(forward)}", "good")

        in_background(self.app, report)

    def action_edit(self) -> None:
        in_background(self, self._offer_origins)

    async def _offer_origins(self) -> None:
        try:
            origins = await self.diff.origins()
        except Exception as error:
            self.state.say(str(as_failure(error)), "warning")
            return
        entries = [
            entry(short_path(field, 50), str(origin), partial(self._edit, origin))
            for origin, field in origins.items()
        ]
        if not entries:
            self.state.say("No line of Git is known to set this.")
        elif self.app.screen is self:
            self._choose("Edit where which field is set?", entries)

    def _edit(self, origin: Origin) -> None:
        async def edit(words: list[str]) -> str:
            code = await programs.run_program(words, {})
            self.project.project.refresh()
            return f"{words[0]} ended with code {code}." if code else ""

        try:
            file = self.project.project.inspector.file_of(origin)
            self.with_terminal(partial(edit, programs.editor_command(file, origin.line)))
        except GitopsError as error:
            self.state.say(str(error), "warning")


def _about(forward: PortForward) -> str:
    return f"→ {forward.pod.name}:{forward.port} {forward.complaint}".rstrip()
