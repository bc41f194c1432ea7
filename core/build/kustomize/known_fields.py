"""The fields that a kustomization, and each built-in plugin's config, may have."""

from __future__ import annotations

from typing import Any

from core.build.kustomize.setting import MapOf

Shape = dict[str, Any]

_STRINGS = MapOf(str)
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
    "valuesInline": MapOf(object),
}
_OLD_HELM_CHART: Shape = {
    **dict.fromkeys(("chartName", "chartVersion", "chartRepoUrl", "chartRepoName"), str),
    **dict.fromkeys(("chartHome", "helmBin", "helmHome", "values", "valuesMerge"), str),
    **dict.fromkeys(("releaseName", "releaseNamespace"), str),
    "valuesLocal": MapOf(object),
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

PLUGIN_HEADER: Shape = {"apiVersion": str, "kind": str, "metadata": MapOf(object)}
PLUGINS: dict[str, Shape] = {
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
