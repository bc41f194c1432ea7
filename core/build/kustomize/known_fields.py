"""The fields that a kustomization, and each built-in plugin's config, may have."""

from __future__ import annotations

from functools import reduce
from typing import Any

from core.build.kustomize.go_scalars import noun_for
from core.build.kustomize.place import Place, Report
from core.build.kustomize.setting import Setting
from core.model.keys import FieldPath
from core.model.text import did_you_mean
from core.validation import UnknownKey, Validator, WrongType, fields_of, is_valid, list_of, record

Shape = dict[str, Any]  # each field has a type, a Shape, or a list of one of those

_STRINGS = dict[str, str]
_GVK: Shape = {"group": str, "version": str, "kind": str}
_ID: Shape = _GVK | {"name": str, "namespace": str}
_SELECTOR: Shape = _ID | {"labelSelector": str, "annotationSelector": str}
_FIELD_SPECS = [_GVK | {"path": str, "create": bool}]
_PATCH_OPTIONS = {"allowNameChange": bool, "allowKindChange": bool}
_PATCH: Shape = {"path": str, "patch": str, "target": _SELECTOR, "options": _PATCH_OPTIONS}
_IMAGE: Shape = dict.fromkeys(("name", "newName", "newTag", "tagSuffix", "digest"), str)
_REPLICA: Shape = {"name": str, "count": int}
_FIELD_OPTIONS: Shape = {"delimiter": str, "index": int, "encoding": str, "create": bool}
REPLACEMENT: Shape = {
    "source": _ID | {"fieldPath": str, "options": _FIELD_OPTIONS},
    "sourceValue": str,
    "targets": [
        {"select": _SELECTOR, "reject": [_SELECTOR], "fieldPaths": [str], "options": _FIELD_OPTIONS}
    ],
}
_REPLACEMENTS = [REPLACEMENT | {"path": str}]
_GENERATOR_OPTIONS: Shape = {
    "labels": _STRINGS,
    "annotations": _STRINGS,
    "disableNameSuffixHash": bool,
    "immutable": bool,
}
_CONFIG_MAP: Shape = {
    **dict.fromkeys(("name", "namespace", "behavior", "env"), str),
    **{field: [str] for field in ("literals", "files", "envs")},
    "options": _GENERATOR_OPTIONS,
}
_SECRET: Shape = _CONFIG_MAP | {"type": str}
_HELM_GLOBALS: Shape = {"chartHome": str, "configHome": str}
_HELM_CHART: Shape = {
    **dict.fromkeys(("name", "version", "repo", "releaseName", "namespace", "nameTemplate"), str),
    **dict.fromkeys(("valuesFile", "valuesMerge", "kubeVersion"), str),
    **dict.fromkeys(("includeCRDs", "skipHooks", "skipTests", "debug", "devel"), bool),
    "additionalValuesFiles": [str],
    "apiVersions": [str],
    "valuesInline": dict[str, Any],
}
_OLD_HELM_CHART: Shape = {
    **dict.fromkeys(("chartName", "chartVersion", "chartRepoUrl", "chartRepoName"), str),
    **dict.fromkeys(("chartHome", "helmBin", "helmHome", "values", "valuesMerge"), str),
    **dict.fromkeys(("releaseName", "releaseNamespace"), str),
    "valuesLocal": dict[str, Any],
    "extraArgs": [str],
}
_METADATA: Shape = {"name": str, "namespace": str, "labels": _STRINGS, "annotations": _STRINGS}

KUSTOMIZATION: Shape = {
    **dict.fromkeys(("apiVersion", "kind", "namePrefix", "nameSuffix", "namespace"), str),
    **{field: [str] for field in ("resources", "bases", "components", "crds", "configurations")},
    **{field: [str] for field in ("generators", "transformers", "validators", "buildMetadata")},
    "metadata": _METADATA,
    "openapi": _STRINGS,
    "commonLabels": _STRINGS,
    "commonAnnotations": _STRINGS,
    "labels": [
        {
            "pairs": _STRINGS,
            "includeSelectors": bool,
            "includeTemplates": bool,
            "fields": _FIELD_SPECS,
        }
    ],
    "patchesStrategicMerge": [str],
    "patchesJson6902": [_PATCH],
    "patches": [_PATCH],
    "images": [_IMAGE],
    "imageTags": [_IMAGE],
    "replacements": _REPLACEMENTS,
    "replicas": [_REPLICA],
    "vars": [{"name": str, "objref": _ID | {"apiVersion": str}, "fieldref": {"fieldPath": str}}],
    "sortOptions": {"order": str, "legacySortOptions": {"orderFirst": [str], "orderLast": [str]}},
    "configMapGenerator": [_CONFIG_MAP],
    "secretGenerator": [_SECRET],
    "generatorOptions": _GENERATOR_OPTIONS,
    "helmGlobals": _HELM_GLOBALS,
    "helmCharts": [_HELM_CHART],
    "helmChartInflationGenerator": [_OLD_HELM_CHART],
    "inventory": {"type": str, "configMap": {"name": str, "namespace": str}},
}

CONFIGURATION: Shape = {
    **dict.fromkeys(("namePrefix", "nameSuffix", "namespace", "images", "replicas"), _FIELD_SPECS),
    **dict.fromkeys(("commonLabels", "labels", "templateLabels"), _FIELD_SPECS),
    **dict.fromkeys(("commonAnnotations", "varReference"), _FIELD_SPECS),
    "nameReference": [_GVK | {"fieldSpecs": _FIELD_SPECS}],
}

_PLUGIN_HEADER: Shape = {"apiVersion": str, "kind": str, "metadata": dict[str, Any]}
_PLUGIN_FIELDS: dict[str, Shape] = {
    "AnnotationsTransformer": {"annotations": _STRINGS, "fieldSpecs": _FIELD_SPECS},
    "ConfigMapGenerator": _CONFIG_MAP,
    "HashTransformer": {},
    "HelmChartInflationGenerator": _HELM_GLOBALS | _HELM_CHART,
    "IAMPolicyGenerator": {
        "cloud": str,
        "kubernetesService": {"name": str, "namespace": str},
        "serviceAccount": {"name": str, "projectId": str},
    },
    "ImageTagTransformer": {"imageTag": _IMAGE, "fieldSpecs": _FIELD_SPECS},
    "LabelTransformer": {"labels": _STRINGS, "fieldSpecs": _FIELD_SPECS},
    "NamespaceTransformer": {
        "fieldSpecs": _FIELD_SPECS,
        "unsetOnly": bool,
        "setRoleBindingSubjects": str,
    },
    "PatchJson6902Transformer": {"target": _SELECTOR, "path": str, "jsonOp": str},
    "PatchStrategicMergeTransformer": {"paths": [str], "patches": str},
    "PatchTransformer": _PATCH,
    "PrefixSuffixTransformer": {"prefix": str, "suffix": str, "fieldSpecs": _FIELD_SPECS},
    "PrefixTransformer": {"prefix": str, "fieldSpecs": _FIELD_SPECS},
    "ReplacementTransformer": {"replacements": _REPLACEMENTS},
    "ReplicaCountTransformer": {"replica": _REPLICA, "fieldSpecs": _FIELD_SPECS},
    "SecretGenerator": _SECRET,
    "SuffixTransformer": {"suffix": str, "fieldSpecs": _FIELD_SPECS},
    "ValueAddTransformer": {
        "value": str,
        "targets": [{"selector": _SELECTOR, "fieldPath": str, "filePathPosition": int}],
    },
}
PLUGINS = {kind: _PLUGIN_HEADER | fields for kind, fields in _PLUGIN_FIELDS.items()}

_TYPES: dict[int, Any] = {}  # by the id of a Shape above; each is made on first use


def fits(setting: Setting, shape: Shape, report: Report, name: str, *, strict: bool = True) -> bool:
    """Reports each field that is not as `shape` says.

    kustomize reads plugin configs loosely; without `strict`, an unknown field is a notice and any
    scalar is a string.
    """
    kind = _TYPES.get(id(shape)) or _TYPES.setdefault(id(shape), type_of(shape))
    if is_valid(setting.value, kind):
        return True
    validator = Validator(spelling=str.lower)
    validator.read(setting.value, kind)
    fitting = True
    for mismatch in validator.mismatches:
        place = reduce(Place.below, mismatch.path, setting.place)
        match mismatch:
            case UnknownKey():
                message = _unknown(mismatch, _label(mismatch.path[:-1], name, shape))
                if strict:
                    report.add(message, place)
                    fitting = False
                else:
                    report.notice(f"{message} (it has no effect)", place)
            case WrongType(value=value, wanted=wanted) if value is not None:
                wanted = dict if fields_of(wanted) else wanted
                quotable = wanted is str and not isinstance(value, dict | list)
                if strict or not quotable:
                    noun = "a whole number" if wanted is int else noun_for(wanted())
                    advice = "; put it in quotes" if quotable else ""
                    what = _label(mismatch.path, name, shape)
                    report.add(f"{what} must be {noun}, not {noun_for(value)}{advice}", place)
                    fitting = False
    return fitting


def type_of(shape: Any) -> Any:
    if isinstance(shape, dict):
        return record("Fields", {name: type_of(inner) for name, inner in shape.items()})
    return list_of(type_of(shape[0])) if isinstance(shape, list) else shape


def _label(path: FieldPath, name: str, shape: Any) -> str:
    """Never a key of the user's own, since a stray line of a Secret can read as one."""
    for segment in path:
        if isinstance(shape, list):
            name, shape = f"an entry of {name}", shape[0]
        elif isinstance(shape, dict):
            name = next(field for field in shape if field.lower() == str(segment).lower())
            shape = shape[name]
        else:
            name = f"a value of {name}"
    return name


def _unknown(unknown: UnknownKey, within: str) -> str:
    key = str(unknown.path[-1])
    shown = f' "{key}"' if key.isalpha() and len(key) < 40 else ""  # what looks like a field
    guess = did_you_mean(key, unknown.known)
    return f"unknown field{shown} in {within}" + (f"; {guess}" if guess else "")
