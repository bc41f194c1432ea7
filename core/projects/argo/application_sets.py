"""The Applications that an ApplicationSet generates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from core.build.argo.sources import merge_patched
from core.build.declared.fields import APPLICATION_SET, Unusable, checked, required
from core.build.files import FileCache
from core.build.helm.lenient import read_map
from core.model.keys import Json, dig
from core.model.text import one_line
from core.projects.argo.destinations import Destinations
from core.projects.argo.generators import Generators, overlaid
from core.projects.argo.templates import Dialect
from core.source.values import Snapshot


def generate_applications(
    body: Json,
    destinations: Destinations,
    open_git: Callable[[str, str], Snapshot],
    files: FileCache,
) -> list[Json]:
    spec = checked(body.get("spec"), APPLICATION_SET)
    strict = "missingkey=error" in spec.get("goTemplateOptions", ())
    dialect = Dialect(spec.get("goTemplate", False), strict)
    generators = Generators(dialect, destinations, open_git, files)
    jobs = []
    for generator in required(spec, "generators"):
        found = generators.parameters(generator)
        own: Json = next(filter(None, (dig(each, "template") for each in generator.values())), {})
        template = overlaid(required(spec, "template"), _without_blanks(own))
        jobs += [([template, spec.get("templatePatch", "")], each) for each in found]
    applications = [_patched(*rendered) for rendered in dialect.render(jobs)]
    names = [dig(each, "metadata", "name") for each in applications]
    if not all(name and isinstance(name, str) for name in names):
        raise Unusable("its template gives an Application no name")
    for name, count in Counter(names).items():
        if count > 1 or "{{" in name or "<no value>" in name:
            fault = f"{count} times" if count > 1 else "with a parameter that no generator gives"
            raise Unusable(f'it generates the name "{one_line(name, 100)}" {fault}')
    return applications


def _without_blanks(value: Any) -> Any:
    """In a generator's own template, an empty field leaves the set's as it is."""
    if not isinstance(value, dict):
        return value
    return {key: _without_blanks(item) for key, item in value.items() if item}


def _patched(application: Json, patch: str) -> Json:
    if not patch.strip():
        return application
    changes = read_map(patch.encode(), "templatePatch")
    kept = {"spec": {"project": dig(application, "spec", "project")}}
    patched: Json = merge_patched(merge_patched(application, changes), kept)
    return patched
