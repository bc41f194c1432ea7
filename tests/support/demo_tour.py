"""The demo's acts from the keyboard: a test, and the README's recording."""

import re


def tour(screen, linger=lambda seconds: None):
    """`linger` is called where a viewer needs time to read."""

    def step(keys, wanted, seconds):
        for key in keys.split():
            screen.press(key)
            linger(0.15)
        screen.wait_for(wanted, timeout=120)
        linger(seconds)

    step("", re.compile(r"3 out of sync  = 2 in sync.*Space selects", re.S), 3)
    step("j space space", "2 selected", 1)
    step("s", "y sync", 2)
    step("y", re.compile(r"1 out of sync  = 4 in sync.*2 of 2 projects done", re.S), 2)
    step("g enter", re.compile(r"kustomization.yaml:\d+, commit"), 1.5)
    step("j", re.compile(r"edited live by kubectl-scale.*yaml:\d+, commit", re.S), 3)
    step("s", "Type the name of the context", 2)
    step("s a n d b o x enter", "SYNC SUCCEEDED", 0)
    step("", re.compile(r"IN SYNC += healthy"), 2)

    step(">", "OUT OF SYNC", 1)
    step("s", "y sync", 1.5)
    step("y", re.compile(r"1 degraded.*SYNC FAILED", re.S), 1.5)
    step("!", re.compile(r"exit code 2.*TAX_SERVICE_URL is not set.*Release 1\.5\.0", re.S), 4)
    step("b", "Release 1.4.2", 1.5)
    step("b", "y roll back", 1.5)
    step("y", re.compile(r"= healthy.*ROLLED BACK.*ROLLBACK SUCCEEDED", re.S), 3)
    step("escape", re.compile(r"shop .*< rollback"), 3)
