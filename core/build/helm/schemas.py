"""helm fetches whatever a chart's values.schema.json refers to, so that is vetted first."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

from core.build.helm.chart_files import files_below
from core.config.urls import hide_credentials
from core.model.errors import InputError, Problem, SourceError
from core.source.trust import Trust
from core.source.web import download

_SCHEMA = "values.schema.json"
_MOST_FETCHED = 200


def vet_schemas(chart: Path, shown_as: str, trust: Trust) -> None:
    """Raises unless the Trust rules allow each address, in dependencies and what is fetched too."""
    if not trust.remote_host:
        return
    files = (*files_below(chart, _SCHEMA), *files_below(chart, "charts"))
    pending = [(f"file:///{_SCHEMA}", data) for name, data in files if name.endswith(_SCHEMA)]
    fetched: set[str] = set()
    while pending:
        for url in _addresses(*pending.pop()) - fetched:
            try:
                if urlsplit(url).scheme not in ("http", "https"):
                    raise SourceError("it is not on the web")
                if len(fetched) >= _MOST_FETCHED:
                    raise SourceError(f"it refers to more than {_MOST_FETCHED} files")
                fetched.add(url)
                pending.append((url, download(url, trust)))
            except SourceError as error:
                address = hide_credentials(url).partition("?")[0]
                message = f"the chart's schema refers to {address}: {error}"
                raise InputError([Problem(message, f"{shown_as}/{_SCHEMA}")]) from None


def _addresses(base: str, data: bytes) -> set[str]:
    """Of other documents. Schemas that are built into helm are left out."""
    own = {base}

    def visit(value: Any, base: str) -> Iterator[str]:
        if isinstance(value, dict):
            named = {k: v for k, v in value.items() if isinstance(v, str)}
            if identifier := named.get("$id") or named.get("id"):
                base = urljoin(base, identifier)
                if value is schema:
                    own.add(urldefrag(base).url)
            for keyword in named.keys() & {"$ref", "$dynamicRef", "$recursiveRef", "$schema"}:
                if not named[keyword].startswith("#"):
                    yield urldefrag(urljoin(base, named[keyword])).url
            value = list(value.values())
        for item in value if isinstance(value, list) else ():
            yield from visit(item, base)

    try:
        schema = json.loads(data.decode(errors="replace"))
        found = [urlsplit(url) for url in set(visit(schema, base)) - own]
    except (ValueError, RecursionError):
        if b"$ref" in data:
            raise InputError([Problem("a schema of the chart is not valid", _SCHEMA)]) from None
        return set()
    return {u.geturl() for u in found if u.hostname != "json-schema.org" and u.scheme != "urn"}
