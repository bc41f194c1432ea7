"""What a pod's annotations tell it to do."""

from __future__ import annotations

import re

from msgspec import Struct

from core.config.durations import parse_duration
from core.model.keys import Json, annotations_of
from core.sandbox.simulator.api import PREFIX

OUTCOMES = ("crash", "fail", "image-pull", "no-program", "pending", "unready")
_USUAL_CODES: dict[str | None, str] = {"crash": "1", "fail": "1", "no-program": "128"}


class Script(Struct, frozen=True):
    delay: float = 0
    outcome: str | None = None
    exit_code: int = 0
    # Set when an annotation cannot be read. The pod then shows this and does not start.
    problem: str | None = None


def read_script(pod: Json) -> Script:
    given = annotations_of(pod)
    delay = given.get(PREFIX + "delay", "0s")
    outcome = given.get(PREFIX + "outcome")
    code = given.get(PREFIX + "exit-code", _USUAL_CODES.get(outcome, "0"))
    try:
        seconds = 0.0 if delay == "0" else parse_duration(delay)
    except ValueError:
        return Script(problem=f"{PREFIX}delay is {delay!r}; use a duration such as 3s or 1m30s")
    if outcome not in (None, *OUTCOMES):
        return Script(problem=f"{PREFIX}outcome is {outcome!r}; use one of {', '.join(OUTCOMES)}")
    if not re.fullmatch(r"[0-9]{1,3}", code) or int(code) > 255:
        return Script(problem=f"{PREFIX}exit-code is {code!r}; use a number from 0 to 255")
    return Script(seconds, outcome or ("fail" if int(code) else None), int(code))


def log_lines(pod: Json, container: str) -> list[str]:
    given = annotations_of(pod)
    is_main = any(each["name"] == container for each in pod["spec"]["containers"])
    text = given.get(f"{PREFIX}log.{container}", given.get(PREFIX + "log", "") if is_main else "")
    return text.removesuffix("\n").split("\n") if text else []
