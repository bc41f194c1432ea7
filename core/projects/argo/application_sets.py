"""The Applications that an ApplicationSet generates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from core.build.declared.fields import APPLICATION_SET, Unusable, checked, required
from core.build.files import FileCache
from core.build.helm.lenient import read_map
from core.build.merging import merge_patched
from core.model.keys import Json, dig
from core.model.text import one_line
from core.projects.argo.destinations import Destinations
from core.projects.argo.generators import Generators
from core.projects.argo.templates import Dialect
from core.source.values import Snapshot


def generate_applications(
    body: Json,
    destinations: Destinations,
    open_git: Callable[[str, str], Snapshot],
    files: FileCache,
) -> list[Json]:
    spec = checked(body.get("spec"), APPLICATION_SET)
    options = ["missingkey=default", *spec.get("goTemplateOptions", ())]
    dialect = Dialect(spec.get("goTemplate", False), options[-1].removeprefix("missingkey="))
    if dialect.missing_key not in ("default", "invalid", "zero", "error"):
        raise Unusable("of goTemplateOptions, only missingkey is known")
    generators = Generators(dialect, destinations, open_git, files)
    jobs = []
    for generator in required(spec, "generators"):
        found = generators.parameters(generator)
        own: Json = next(filter(None, (dig(each, "template") for each in generator.values())), {})
        template = _filled_in(own, required(spec, "template"))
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


def _filled_in(own: Any, shared: Any) -> Any:
    """A generator's own template. Where a field is empty, the set's counts, if it has that."""
    if not (isinstance(own, dict) and isinstance(shared, dict)):
        return own or shared
    both = (key for key in own.keys() & shared if key != "valuesObject")
    return shared | own | {key: _filled_in(own[key], shared[key]) for key in both}


def _patched(application: Json, patch: str) -> Json:
    if not patch.strip():
        return application
    changes = read_map(patch.encode(), "templatePatch")
    kept = {"spec": {"project": dig(application, "spec", "project")}}
    patched: Json = merge_patched(merge_patched(application, changes), kept)
    return patched
