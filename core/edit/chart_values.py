"""Edits of a chart's values, in a layer that is the project's own."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

from core.build.helm.chart_files import files_below
from core.build.helm.lenient import read_map
from core.build.merging import merge_patched, merged
from core.edit.environment import Built
from core.edit.goals import ABSENT, Goal, goals_between, value_at, with_value
from core.edit.lines import yaml_files
from core.edit.neighbours import SHARED_NAME
from core.edit.scratch import Scratch, Texts
from core.edit.value_guesses import guesses
from core.edit.yaml_text import documents_in, rewritten
from core.model.errors import InputError
from core.model.keys import Json
from core.plan.compare.diff import Trail, follow
from core.projects.values import HelmReleaseSource

_MOST_GUESSES = 8
_TOP_KEY = re.compile(r"""^\ufeff?["']?([\w.-]+)["']?:""", re.MULTILINE)
_SUBCHART_VALUES = re.compile(r"charts/([^/]+?)(?:-v?\d[^/]*\.tgz)?/values\.yaml")


class Layer(NamedTuple):
    """A values file, or the values in a config or a declaration."""

    values: Json
    edits: Callable[[Json], Iterator[Texts]]
    file: Path | None = None


class ChartValues:
    def __init__(self, scratch: Scratch, built: Built, inline: list[Layer]) -> None:
        self._scratch, self._built = scratch, built
        self._charts = [folder for key, folder in built.charts if key is None]
        files = [self._layer(file) for file in built.values_files]
        # What -f names lies over the config's values. A declaration's lie over its files.
        helm = built.version.project.helm if built.version else None
        is_given = helm and (helm.user_values_files or helm.recorded_values_files)
        self._layers = [*inline, *files] if is_given else [*files, *inline]
        defaults = [self._defaults(key, folder) for key, folder in reversed(built.charts)]
        # Among the defaults a null stays: it tells that the chart has such a value.
        given = [*self._from_git(), *(layer.values for layer in self._layers)]
        self._values: Json = reduce(merge_patched, given, reduce(merged, defaults, {}))
        self.objection: str | None = None

    def edits(self, goal: Goal) -> Iterator[Texts]:
        for guess in guesses(self._values, goal)[:_MOST_GUESSES]:
            wanted = self._values
            for trail, value in guess.items():
                wanted = with_value(wanted, trail, value)
            settings = dict(self._settings(goal, wanted))
            for layer in self._layers_for(next(iter(settings))) if settings else ():
                values = layer.values
                for trail, value in settings.items():
                    values = with_value(values, trail, value)
                yield from layer.edits(values)
                if gone := [trail for trail, value in settings.items() if value is ABSENT]:
                    # Only a null takes away what a weaker layer sets.
                    yield from layer.edits(
                        reduce(lambda v, at: with_value(v, at, None), gone, values)
                    )

    def _settings(self, goal: Goal, wanted: Json) -> Iterator[tuple[Trail, Any]]:
        """Helm merges maps, and takes a list whole."""
        for change in goals_between(goal.key, self._values, wanted):
            steps = enumerate(change.trail)
            trail = change.trail[: next((n for n, s in steps if not isinstance(s, str)), None)]
            yield trail, value_at(wanted, trail)

    def _layers_for(self, trail: Trail) -> list[Layer]:
        """The one that has the value, if it is the project's own; then those that override it."""
        layers = self._layers
        if len(self._charts) == 1 and not any(layer.values or layer.file for layer in layers):
            file = (self._charts[0] / "values.yaml").resolve()
            layers = [self._layer(file), *layers] if file in self._built.read else layers
        holders = [
            n for n, layer in enumerate(layers) if value_at(layer.values, trail) is not ABSENT
        ]
        usable = [layer for layer in layers[max(holders, default=0) :] if self._is_own(layer)]
        if holders:
            return usable
        return sorted(usable, key=lambda x: (len(follow(x.values, trail)[0]), bool(x.file)))[::-1]

    def _is_own(self, layer: Layer) -> bool:
        """An environment that nothing names shows only by its values file."""
        if (file := layer.file) is None:
            return True
        files, is_charts = self._built.values_files, file.parent in self._charts
        is_default = is_charts and file.name == "values.yaml"
        if file == (files or [None])[-1] and not (is_default or SHARED_NAME.search(file.stem)):
            return True
        others = self._other_values_files(file)
        is_beside = bool(files) and file.parent == files[-1].parent and not is_charts
        if not others or (is_beside and not any(o.is_relative_to(file.parent) for o in others)):
            return True
        names = map(self._scratch.name_of, (others[0], file))
        self.objection = "the environment of {} may be built from {} too".format(*names)
        return False

    def _other_values_files(self, beside: Path) -> list[Path]:
        scratch = self._scratch
        charts = {file.parent for file in scratch.files if file.name == "Chart.yaml"}

        def is_values(file: Path) -> bool:
            chart = next((folder for folder in file.parents if folder in charts), None)
            parts = file.relative_to(chart or scratch.root).parts
            if chart not in (None, *self._charts) or file.name == "Chart.yaml":
                return False
            if parts[0] in ("templates", "crds", "ci", "tests") or parts[0].startswith("."):
                return False
            keys = set(_TOP_KEY.findall(scratch.text(file)))
            return "apiVersion" not in keys and not keys.isdisjoint(self._values)

        own = {beside, *self._built.values_files, *(c / "values.yaml" for c in self._charts)}
        return [file for file in yaml_files(scratch.files) if file not in own and is_values(file)]

    def _layer(self, file: Path) -> Layer:
        text = self._scratch.text(file)
        return Layer(values_in(text), partial(_file_edits, file, text), file)

    def _defaults(self, key: str | None, folder: Path) -> Json:
        values: Json = {}
        for name, data in (*files_below(folder, "charts"), *files_below(folder, "values.yaml")):
            with suppress(InputError):
                if subchart := _SUBCHART_VALUES.fullmatch(name):
                    values[subchart[1]] = read_map(data, name)
                elif name == "values.yaml":
                    values = merged(values, read_map(data, name))
        return {key: values} if key else values

    def _from_git(self) -> Iterator[Json]:
        """A HelmRelease's `valuesFrom`. Its own `values` lie over them."""
        source = self._built.version.project.declared_source if self._built.version else None
        for each in source.values_from if isinstance(source, HelmReleaseSource) else ():
            yield from map(
                values_in, (each.data or {}).values() if each.kind == "ConfigMap" else ()
            )


def values_in(text: str) -> Json:
    return next((each.value for each in documents_in(text) if isinstance(each.value, dict)), {})


def _file_edits(file: Path, text: str, values: Json) -> Iterator[Texts]:
    if (edited := rewritten(text, 0, values)) not in (None, text):
        yield {file: str(edited)}
