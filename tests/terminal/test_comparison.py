"""Two commits and two environments compared on a real terminal."""

from tests.support.site import config_map, secret

CANARY = "canary-7c41e0b9"


def test_a_commit_and_an_environment_are_compared(site, terminal):
    def write(folder, size, password):
        objects = [config_map("cart", size=size), secret("login", password=password)]
        site.repo.write(f"{folder}/all.yaml", objects)

    write("prod", "small", CANARY)
    write("staging", "tiny", CANARY)
    site.repo.commit()
    write("prod", "large", f"{CANARY}-new")
    screen = terminal(site.repo.path / "prod", *site.flags)
    screen.wait_for("OUT OF SYNC")
    for key, title, typed, other in (
        ("D", "Compare with a branch", "HEAD", "small"),
        ("E", "with a folder or a project", "staging", "tiny"),
    ):
        screen.press(key)
        screen.wait_for(title)
        screen.wait_for(typed)
        screen.press(*typed, "enter")
        screen.wait_for(other)
        assert "large" in screen.text and "login" in screen.text
        screen.press("escape")
        screen.wait_for(lambda text, other=other: other not in text)
    assert CANARY.encode() not in screen.output
