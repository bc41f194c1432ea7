"""The console on a fleet."""

import socket

from core.config.values import Selection
from tests.console.driving import live
from tests.support.fleet import Fleet
from tests.support.manifests import manifest
from tests.support.site import config_map, definition


async def test_the_overview_is_a_live_matrix(repo, namespace, kube, webhook_kube):
    fleet = Fleet(repo, namespace, {"prod": kube, "canary": webhook_kube})
    group = f"{namespace}.example"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        fleet.add_context("lost", kube, f"https://127.0.0.1:{closed.getsockname()[1]}")
        projects = {"shop": {"contexts": ["prod", "canary", "lost"]}}
        projects |= {"app": {"contexts": ["prod"], "depends_on": ["crds"]}}
        fleet.configure({**projects, "crds": {"contexts": ["prod"]}}, [{"contexts": ["canary"]}])
        widget = manifest(f"{group}/v1", "Widget", "w")
        fleet.commit(shop=[config_map("settings")], crds=[definition(group)], app=[widget])
        async with live(Selection(str(repo.path), kubeconfig=str(fleet.kubeconfig))) as console:

            def row(start):
                found = (" ".join(line.strip("│ ").split()) for line in console.lines)
                return next((line for line in found if line.startswith(start)), "")

            await console.until(lambda: console.text.count("out of sync") > 4)
            await console.press("/", *"shop prod", "enter", "enter", "s")
            await console.until("Out of turn: it comes after shop on canary, which is not in sync")
            await console.press("escape", "o")
            await console.until(
                lambda: row("shop ~") == "shop ~ out of sync [~ out of sync] ? unreachable"
            )
            assert row("canary") == "canary prod lost"

            with fleet.spawn("sync", "--yes", "--context", "canary"):
                await console.until(lambda: row("shop = in sync [~ out of sync]"))
            await console.press("right")
            await console.until("cannot reach")
            await console.press(*"app")
            await console.until("OUT OF SYNC +1")  # not blocked: its CRD is on the way
            await console.press("enter")
            assert (console.screen.status.view.name, console.dialog) == ("app", None)
    webhook_kube.delete("v1", "Namespace", namespace)
