"""A short proof that neither Git nor the cluster changed an object since it was found equal.

It covers the manifest, the set of fields that we own, and their live values. Any write that an
apply would undo alters one of the three. Secret values are compared here, and never hashed.
"""

from __future__ import annotations

import base64
import hashlib

from core.compare.field_sets import project
from core.compare.managers import our_entry
from core.model.fast_json import canonical
from core.model.keys import Json, annotations_of
from core.model.secrets import is_secret, masked


def fingerprint(body: Json, live: Json) -> str:
    """Empty when no proof can be given."""
    entry = our_entry(live)
    if entry is None or entry.get("apiVersion") != live["apiVersion"] or not entry.get("fieldsV1"):
        return ""
    if is_secret(body):
        if not (
            body["apiVersion"] == "v1"
            and (body.get("data") or {}).items() <= (live.get("data") or {}).items()
            and annotations_of(body).items() <= annotations_of(live).items()
        ):
            return ""
        body, live = masked(body), masked(live)
    fields = entry["fieldsV1"]
    covered = canonical([body, live["metadata"]["uid"], fields, project(live, fields)])
    return base64.urlsafe_b64encode(hashlib.sha256(covered).digest()[:15]).decode()
