"""Who is at work, for the history, the lock and a freeze."""

from __future__ import annotations

import getpass
import os
import socket

from core.model.text import one_line

# A variable that each CI system sets, and those that name who started the job.
_CI_SYSTEMS = {
    "github": ("GITHUB_ACTIONS", ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR")),
    "gitlab": ("GITLAB_CI", ("GITLAB_USER_LOGIN",)),
    "jenkins": ("JENKINS_URL", ("BUILD_USER_ID", "CHANGE_AUTHOR")),
}


def this_user() -> str:
    for system, (marker, variables) in _CI_SYSTEMS.items():
        actor = next(filter(None, map(os.environ.get, variables)), None)
        if actor and os.environ.get(marker):
            return f"{one_line(actor, 100)}@{system}"
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = f"uid {os.getuid()}"
    return f"{user}@{socket.gethostname()}"


def this_process() -> str:
    """As the holder of a Lease."""
    return f"{this_user()} (pid {os.getpid()})"
