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
from core.build.helm.program import render_chart
from core.build.tools import ToolFailed
from core.model.keys import Json
from core.model.text import one_line

Job = tuple[Any, Json]  # a template, in whose every string and key the parameters are filled in

_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
# Helm lacks these two functions, and `include` stands in for them in a call or a pipeline.
_ARGOS_OWN = re.compile(
    r'"(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w.$])(?:(normalize)|(slugify)(?:\s+(\d+)(?:\s+(true|false))?)?)\b'
)
# A string, which stays; a field such as .a.b or $x.a; or a word, which may name a function.
_TERM = re.compile(
    r'"(?:[^"\\]|\\.)*"|`[^`]*`|/\*.*?\*/'
    r"|(?<![\w.$)])(?:(?P<root>\$\w*)?(?P<fields>(?:\.[A-Za-z_]\w*)+)|(?P<word>[A-Za-z]\w*))",
    re.DOTALL,
)
_HELMS_OWN = (
    *("include", "tpl", "required", "lookup", "toToml", "fromToml", "fromJsonArray"),
    *("toYamlPretty", "mustToYaml"),
)
# Where Argo CD's fromYaml fails, Helm's gives the error as a value.
_HELMS_ERROR = re.compile("error (?:converting YAML to JSON|unmarshaling JSON)")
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
    missing_key: str = "default"  # Go's option of that name

    def render(self, jobs: Sequence[Job]) -> list[Any]:
        if not self.is_go:
            return [_mapped(template, _filler(parameters)) for template, parameters in jobs]
        texts: list[list[str]] = [[] for _ in jobs]
        for (template, _), own in zip(jobs, texts, strict=True):
            _mapped(template, own.append)
        given = [parameters for _, parameters in jobs]
        results = iter(_run_go(given, texts, self.missing_key) if any(texts) else ())

        def result_of(text: str) -> str:
            if _HELMS_ERROR.search(result := next(results)):
                raise Unusable(f"the template {one_line(text, 80)} parses text of another shape")
            return result

        return [_mapped(template, result_of) for template, _ in jobs]


def _for_helm(term: re.Match[str], missing_key: str) -> str:
    """Helm runs templates with missingkey=zero, and has a fromJson that takes maps alone."""
    if term["word"] in _HELMS_OWN:
        raise Unusable(f'a template calls "{term["word"]}", which Argo CD does not have')
    if term["word"] == "fromJson":
        return "mustFromJson"
    names = (term["fields"] or "").split(".")[1:]
    is_method = term["root"] and any(name[0].isupper() for name in names)
    if not names or is_method or missing_key == "zero":
        return term[0]
    reached, checks = term["root"] or "", []
    for name in names:
        holder, absent = reached or ".", f'(fail "it uses the key {name}, which is missing")'
        checks.append(f'(and (kindIs "map" {holder}) (not (hasKey {holder} "{name}")) {absent})')
        reached = f"({reached}.{name})"  # in parentheses, a field of nothing is nothing
    return f"(last (list {' '.join(checks)} {term[0]}))" if missing_key == "error" else reached


def _mapped(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        given = ((key, item) for key, item in value.items() if item is not None)  # as in Argo CD
        return {_mapped(key, change): _mapped(item, change) for key, item in given}
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) and "{{" in value else value


def _filler(parameters: Json) -> Callable[[str], str]:
    def value(tag: re.Match[str]) -> str:
        found = parameters.get(tag[1].strip())
        return found if isinstance(found, str) else tag[0]

    return lambda text: _TAG.sub(value, text)


def _run_go(parameters: list[Json], texts: list[list[str]], missing_key: str) -> list[str]:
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

    def translated(tag: re.Match[str]) -> str:
        return _ARGOS_OWN.sub(call, _TERM.sub(lambda term: _for_helm(term, missing_key), tag[0]))

    files = {f"templates/_{number}": _TAG.sub(translated, text) for text, number in numbers.items()}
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
