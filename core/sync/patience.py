"""How long a refused write is sent again, while the cluster catches up with earlier ones."""

from __future__ import annotations

import re

from msgspec import Struct

from core.cluster.errors import ApiError
from core.model.deadline import Deadline
from core.sync.waits import Say

CATCH_UP_SECONDS = 10.0
_QUOTA_RECOUNT_SECONDS = 330.0  # Kubernetes counts anew every five minutes
_MAY_CATCH_UP = re.compile(
    r"not found|could not find|typed patch object.*not declared in schema|calling webhook"
    r"|denied|quota|already allocated|violates PodSecurity|usage per|ratio per"
)


class Patience(Struct, frozen=True):
    seconds: float
    quota_seconds: float = 0.0
    say: Say = lambda message: None

    def outlasts(self, error: ApiError, waited: float) -> bool:
        if waited < self.seconds and _MAY_CATCH_UP.search(error.unmasked):
            return True
        if waited < self.quota_seconds and "exceeded quota" in error.unmasked:
            self.say("its quota still counts the one that was deleted")
            return True
        return False


def patience_for(checked: bool) -> Patience:
    """What no dry-run could check may need what was made a moment ago to take effect."""
    return Patience(0.0 if checked else CATCH_UP_SECONDS)


def patience_after_delete(deadline: Deadline, say: Say) -> Patience:
    """A port or an address is given back in a moment. A busy quota controller can take minutes."""
    return Patience(CATCH_UP_SECONDS, min(deadline.left, _QUOTA_RECOUNT_SECONDS), say)
