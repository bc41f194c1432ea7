"""JENKINS_OPTS, which decides the path that Jenkins is served under."""

from __future__ import annotations

from core.model.keys import Json


def env_entry(container: Json, name: str) -> Json:
    return next((entry for entry in container.get("env") or () if entry.get("name") == name), {})


def _options(container: Json) -> str:
    return str(env_entry(container, "JENKINS_OPTS").get("value") or "")


def prefix_option(container: Json) -> str | None:
    """The value of --prefix as it is written."""
    pairs = (word.partition("=") for word in _options(container).split())
    return {name: value for name, equals, value in pairs if equals}.get("--prefix")


def path_prefix(container: Json) -> str:
    """Empty, or a path that starts with a slash and does not end with one."""
    name = (prefix_option(container) or "").strip("/")
    return f"/{name}" if name else ""


def operator_crash(container: Json) -> str | None:
    """The operator splits the options at each space, and panics on a piece without "="."""
    text = _options(container)
    for word in text.split(" ") if text else ():
        if not word:
            return "JENKINS_OPTS has a stray space"
        if "=" not in word:
            # A bare word may be the password that follows an option.
            shown = f"option {word}" if word.startswith("--") else "a word"
            return f'{shown} in JENKINS_OPTS has no "="'
    return None
