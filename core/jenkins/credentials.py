"""What a controller's credentials Secret holds."""

from __future__ import annotations

import base64

from core.model.keys import Json, dig
from core.model.times import created_at, parse_time


def secret_value(secret: Json | None, key: str) -> bytes | None:
    text = dig(secret, "data", key)
    return None if text is None else base64.b64decode(text)


def stale_token(secret: Json | None, pod: Json | None) -> str | None:
    """Why the operator would make a new API token. Tokens live in Jenkins home, as the pod does."""
    if not secret_value(secret, "token"):
        return "the Secret holds no API token yet"
    made = parse_time((secret_value(secret, "tokenCreationTime") or b"").decode(errors="replace"))
    if made is None:
        return "the API token's tokenCreationTime is missing or cannot be read"
    return "the API token is older than the pod" if pod and made < created_at(pod) else None
