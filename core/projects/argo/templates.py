"""ApplicationSet's two template dialects. Go templates are run by helm."""

from __future__ import annotations

import base64
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.build.declared.fields import Unusable
from core.build.helm import render_chart
from core.build.tools import ToolFailed
from core.model.keys import Json
from core.model.text import one_line

Job = tuple[Any, Json]  # a template, in whose every string and key the parameters are filled in

MISSING = "<no value>"
_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
# Helm lacks these two functions, and `include` stands in for them in a call or a pipeline.
_ARGOS_OWN = re.compile(
    r'"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])(?:(normalize)|(slugify)(?:\s+(\d+)(?:\s+(true|false))?)?)\b'
)
_NORMALIZE = 'regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-."'
_SLUGIFY = """{{- $s := regexReplaceAll "[-.]+" (include "normalize" .) "-" -}}
{{- $cut := trunc SIZE $s -}}
{{- if and SMART (gt (len $s) SIZE) (contains "-" (trunc (add1 SIZE | int) $s)) -}}
{{- $cut = regexReplaceAll "-[^-]*$" (trunc (add1 SIZE | int) $s) "" -}}
{{- end -}}{{- $cut -}}"""
# Helm strips "<no value>" from its output, but cannot see it in base64.
_MAIN = """results: "{{ range .Values.jobs }}{{ $job := . }}{{ range .texts -}}
{{ include (printf "applicationset/templates/_%s" .) (fromJson $job.parameters) | b64enc }},
{{- end }}{{ end }}"
"""


def normalized(name: str) -> str:
    return re.sub("[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


class Dialect(Struct, frozen=True):
    is_go: bool = False
    strict: bool = False  # missingkey=error

    def render(self, jobs: Sequence[Job]) -> list[Any]:
        if not self.is_go:
            return [_mapped(template, _filler(parameters)) for template, parameters in jobs]
        texts: list[list[str]] = [[] for _ in jobs]
        for (template, _), own in zip(jobs, texts, strict=True):
            _mapped(template, own.append)
        results = iter(_run_go([parameters for _, parameters in jobs], texts) if any(texts) else ())

        def result_of(text: str) -> str:
            if MISSING in (result := next(results)) and self.strict:
                raise Unusable(f"the template {one_line(text, 80)} uses a key that is missing")
            return result

        return [_mapped(template, result_of) for template, _ in jobs]


def _mapped(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {_mapped(key, change): _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) and "{{" in value else value


def _filler(parameters: Json) -> Callable[[str], str]:
    def value(tag: re.Match[str]) -> str:
        found = parameters.get(tag[1].strip())
        return found if isinstance(found, str) else tag[0]

    return lambda text: _TAG.sub(value, text)


def _run_go(parameters: list[Json], texts: list[list[str]]) -> list[str]:
    distinct = list(dict.fromkeys(text for own in texts for text in own))
    numbers = {text: str(number) for number, text in enumerate(distinct)}
    helpers = {"normalize": f"{{{{ {_NORMALIZE} }}}}"}

    def call(found: re.Match[str]) -> str:
        if not (name := found[1] or found[2]):
            return found[0]
        if name == "slugify":
            size, smart = found[3] or "50", found[4] or "true"
            name = f"slugify-{size}-{smart}"
            helpers[name] = _SLUGIFY.replace("SIZE", size).replace("SMART", smart)
        return f'include "{name}"'

    files = {
        f"templates/_{number}": _TAG.sub(lambda tag: _ARGOS_OWN.sub(call, tag[0]), text)
        for text, number in numbers.items()
    }
    files["templates/_helpers"] = "".join(
        f'{{{{ define "{name}" }}}}{text}{{{{ end }}}}' for name, text in helpers.items()
    )
    files["templates/main.yaml"] = _MAIN
    files["Chart.yaml"] = "{apiVersion: v2, name: applicationset, version: 1.0.0}"
    jobs = [
        {"parameters": json.dumps(given), "texts": [numbers[text] for text in own]}
        for given, own in zip(parameters, texts, strict=True)
    ]
    with tempfile.TemporaryDirectory(prefix="gitops-tui-") as scratch:
        (chart := Path(scratch, "applicationset")).joinpath("templates").mkdir(parents=True)
        for name, text in files.items():
            (chart / name).write_text(text, "utf-8")
        try:
            values = [json.dumps({"jobs": jobs}).encode()]
            output = render_chart(chart, release_name="set", namespace=None, values_files=values)
        except ToolFailed as error:
            raise Unusable(_cause(str(error), distinct)) from None
    listed = output.partition('results: "')[2].partition('"')[0]
    return [base64.b64decode(each).decode(errors="replace") for each in listed.split(",")[:-1]]


def _cause(said: str, texts: list[str]) -> str:
    places = list(re.finditer(r'applicationset/templates/_(\d+)[:\d)"]*\s*', said))
    if not places:
        return said
    template = one_line(texts[int(places[-1][1])], 80)
    return f"the template {template} fails: {one_line(said[places[-1].end() :], 200)}"
