from tests.support.demo_tour import tour


def test_the_demo_syncs_crashes_and_rolls_back(terminal):
    screen = terminal("demo")
    screen.wait_for("out of sync", timeout=240)
    tour(screen)
    screen.press("s")
    assert "This was rolled back" in screen.wait_for("Type the name of the context")
    screen.press("escape", "q")
    assert screen.wait_for_exit() == 0
