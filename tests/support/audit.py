"""What the API server was asked, from its own audit log."""

import json
import secrets
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from core.model.structs import Hidden, RedactedRepr
from tests.support.kube import wait_for

WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}


class Request(RedactedRepr, Struct, frozen=True):
    user: str
    verb: str
    uri: str
    resource: str | None
    subresource: str | None
    namespace: str | None
    name: str | None
    code: int | None
    # The DeleteOptions of a delete. No other body is recorded.
    body: dict | None
    event: Hidden[dict]

    @property
    def dry_run(self):
        if self.body is not None:  # its options win over the query's
            return bool(self.body.get("dryRun"))
        return "dryRun" in parse_qs(urlsplit(self.uri).query)

    @property
    def is_write(self):
        """Whether it tried to change something; dry-runs and self-reviews do not."""
        review = (self.resource or "").startswith("selfsubject")
        return self.verb in WRITE_VERBS and not self.dry_run and not review


class AuditLog:
    """Requests since it was made or cleared. Those of the `kube` fixture are left out."""

    def __init__(self, kube):
        self._kube = kube
        self.clear()

    def clear(self):
        self._offset = self._kube.sandbox.audit_log.stat().st_size
        self._offset += len(self._read())

    def _read(self):
        # An entry is written as its reply goes out, so wait for a later request to show up.
        marker = secrets.token_hex(8)
        self._kube.request("GET", "/version", marker=marker)

        def up_to_marker():
            with self._kube.sandbox.audit_log.open("rb") as log:
                log.seek(self._offset)
                content = log.read().rpartition(b"\n")[0] + b"\n"
            return marker.encode() in content and content

        return wait_for(up_to_marker, what="the audit log")

    def requests(self, **wanted):
        """In order, filtered by any fields of Request: requests(verb="delete", user=...)."""
        # A watch is logged when it starts and when it ends.
        events = {event["auditID"]: event for event in map(json.loads, self._read().splitlines())}
        found = map(_request, events.values())
        return [
            request
            for request in found
            if (request.user != self._kube.user or "user" in wanted)
            and all(getattr(request, key) == value for key, value in wanted.items())
        ]

    def writes(self, **wanted):
        return self.requests(is_write=True, **wanted)


def _request(event):
    target = event.get("objectRef", {})
    return Request(
        user=event["user"].get("username", ""),
        verb=event["verb"],
        uri=event["requestURI"],
        resource=target.get("resource"),
        subresource=target.get("subresource"),
        namespace=target.get("namespace"),
        name=target.get("name"),
        code=event.get("responseStatus", {}).get("code"),
        body=event.get("requestObject"),
        event=event,
    )
