"""The diff to another commit or environment, in a console that has no cluster."""

from core.config.values import Selection
from tests.console.driving import live
from tests.support.site import config_map, secret


async def test_a_commit_and_an_environment(repo, monkeypatch):
    def write(place, size):
        repo.write(
            f"{place}/a.yaml", [config_map("c", size=size), secret("s", key=f"canary-{size}")]
        )

    write("prod", "small")
    write("staging", "tiny")
    repo.commit()
    write("prod", "large")
    monkeypatch.chdir(repo.path)
    async with live(Selection("prod")) as console:
        await console.until(lambda: console.state.opened)
        await console.press("D")
        await console.until("main...")
        await console.press("enter")
        text = await console.until("data.key")
        assert "- small" in text and "+ large" in text and "prod/a.yaml:6" in text
        assert "2 to update" in text and "canary" not in text
        await console.press("v")
        assert "canary" not in await console.until("-   size: small")
        await console.press("v", "v", "escape", "E")
        await console.until("staging")
        await console.press("enter")
        await console.until("- tiny")
        await console.press("escape", "D")
        await console.type("nope")
        await console.until('"nope"; fetch')
