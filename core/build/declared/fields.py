"""The fields of Argo CD's and Flux's objects that are understood. Any other is a problem."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from core.build.kustomize.known_fields import KUSTOMIZATION, Shape, type_of
from core.model.errors import GitopsError
from core.model.keys import FieldPath
from core.model.text import did_you_mean, one_line
from core.validation import UnknownKey, Validator, is_valid


class Unusable(GitopsError):
    """What is wrong with a declaration. Whoever catches it knows where that stands."""


_MAP, _STRINGS = dict[str, Any], dict[str, str]
_METADATA: Shape = {"labels": _STRINGS, "annotations": _STRINGS}
_ARGUMENTS = [{"name": str, "value": str, "code": bool}]

ARGO_SOURCE: Shape = {
    **dict.fromkeys(("repoURL", "path", "targetRevision", "chart", "ref", "name"), str),
    "plugin": _MAP,
    "directory": {
        "recurse": bool,
        "include": str,
        "exclude": str,
        "jsonnet": {"extVars": _ARGUMENTS, "tlas": _ARGUMENTS, "libs": [str]},
    },
    "helm": {
        **dict.fromkeys(("releaseName", "values", "version", "namespace", "kubeVersion"), str),
        **dict.fromkeys(("ignoreMissingValueFiles", "skipCrds", "skipTests"), bool),
        **dict.fromkeys(("skipSchemaValidation", "passCredentials"), bool),
        "valueFiles": [str],
        "valuesObject": _MAP,
        "apiVersions": [str],
        "parameters": [{"name": str, "value": str, "forceString": bool}],
        "fileParameters": [{"name": str, "path": str}],
    },
    "kustomize": {
        **dict.fromkeys(("namePrefix", "nameSuffix", "namespace"), str),
        **dict.fromkeys(("forceCommonLabels", "forceCommonAnnotations"), bool),
        **dict.fromkeys(("labelWithoutSelector", "labelIncludeTemplates"), bool),
        **dict.fromkeys(("commonAnnotationsEnvsubst", "ignoreMissingComponents"), bool),
        "commonLabels": _STRINGS,
        "commonAnnotations": _STRINGS,
        "images": [str],
        "replicas": [{"name": str, "count": int | str}],
        "components": [str],
        "patches": KUSTOMIZATION["patches"],
    },
}
APPLICATION: Shape = {
    "project": str,
    "source": ARGO_SOURCE,
    "sources": [ARGO_SOURCE],
    "destination": dict.fromkeys(("server", "name", "namespace"), str),
    "syncPolicy": {
        "automated": dict.fromkeys(("enabled", "prune", "selfHeal", "allowEmpty"), bool),
        "syncOptions": [str],
        "managedNamespaceMetadata": _METADATA,
        "retry": _MAP,
    },
    "ignoreDifferences": [
        dict.fromkeys(("group", "kind", "name", "namespace"), str)
        | {name: [str] for name in ("jsonPointers", "jqPathExpressions", "managedFieldsManagers")}
    ],
    "info": [_MAP],
    "revisionHistoryLimit": int,
}
_KINDS = [dict.fromkeys(("group", "kind", "name"), str)]
APP_PROJECT: Shape = {
    **{name: [str] for name in ("sourceRepos", "sourceNamespaces")},
    **dict.fromkeys(("clusterResourceWhitelist", "clusterResourceBlacklist"), _KINDS),
    **dict.fromkeys(("namespaceResourceWhitelist", "namespaceResourceBlacklist"), _KINDS),
    **{name: [_MAP] for name in ("roles", "signatureKeys", "destinationServiceAccounts")},
    "destinations": [dict.fromkeys(("server", "name", "namespace"), str)],
    "syncWindows": [
        dict.fromkeys(("kind", "schedule", "duration", "timeZone", "description"), str)
        | {name: [str] for name in ("applications", "namespaces", "clusters")}
        | {"manualSync": bool, "andOperator": bool}
    ],
    "permitOnlyProjectScopedClusters": bool,
    "description": str,
    "orphanedResources": _MAP,
}
APPLICATION_SET: Shape = {
    "generators": [_MAP],
    "template": {"metadata": _MAP, "spec": _MAP},
    "templatePatch": str,
    "goTemplate": bool,
    "goTemplateOptions": [str],
    "applyNestedSelectors": bool,
    "strategy": {
        "type": str,
        "deletionOrder": str,
        "rollingSync": {"steps": [{"matchExpressions": [_MAP], "maxUpdate": int | str}]},
    },
    # These three say how the controller treats its Application objects, of which there are none.
    "syncPolicy": _MAP,
    "preservedFields": _MAP,
    "ignoreApplicationDifferences": [_MAP],
}
_SELECTOR: Shape = {
    "matchLabels": _STRINGS,
    "matchExpressions": [{"key": str, "operator": str, "values": [str]}],
}
_PATHS = [{"path": str, "exclude": bool}]
GENERATOR: Shape = {
    "selector": _SELECTOR,
    "list": {"elements": [_MAP], "elementsYaml": str, "template": _MAP},
    "clusters": {"selector": _SELECTOR, "values": _STRINGS, "flatList": bool, "template": _MAP},
    "git": {
        **dict.fromkeys(("repoURL", "revision", "pathParamPrefix"), str),
        "directories": _PATHS,
        "files": _PATHS,
        "values": _STRINGS,
        "requeueAfterSeconds": int,
        "template": _MAP,
    },
    "matrix": {"generators": [_MAP], "template": _MAP},
    "merge": {"generators": [_MAP], "mergeKeys": [str], "template": _MAP},
}

_REFERENCE: Shape = dict.fromkeys(("apiVersion", "kind", "name", "namespace"), str)
_FLUX: Shape = {
    **dict.fromkeys(("interval", "timeout", "targetNamespace", "serviceAccountName"), str),
    "suspend": bool,
    "kubeConfig": _MAP,
    "commonMetadata": _METADATA,
    "dependsOn": [{"name": str, "namespace": str, "readyExpr": str}],
    "healthCheckExprs": [_MAP],
}
_EDITS: Shape = {name: KUSTOMIZATION[name] for name in ("patches", "images")}
FLUX_KUSTOMIZATION: Shape = {
    **_FLUX,
    **_EDITS,
    **dict.fromkeys(("path", "retryInterval", "namePrefix", "nameSuffix", "deletionPolicy"), str),
    **dict.fromkeys(("prune", "force", "wait", "ignoreMissingComponents"), bool),
    "sourceRef": _REFERENCE,
    "components": [str],
    "healthChecks": [_REFERENCE],
    "decryption": {"provider": str, "secretRef": _MAP, "serviceAccountName": str},
    "postBuild": {
        "substitute": _STRINGS,
        "substituteFrom": [{"kind": str, "name": str, "optional": bool}],
    },
}
_ACTION: Shape = {
    **dict.fromkeys(("timeout", "crds"), str),
    **dict.fromkeys(("disableHooks", "disableSchemaValidation", "disableOpenAPIValidation"), bool),
    **dict.fromkeys(("disableWait", "disableWaitForJobs", "disableTakeOwnership"), bool),
    "serverSideApply": bool | str,
    # What the controller does after a failure. Here a person decides.
    "remediation": _MAP,
    "strategy": _MAP,
}
HELM_RELEASE: Shape = {
    **_FLUX,
    **dict.fromkeys(("releaseName", "storageNamespace"), str),
    "chart": {
        "metadata": _METADATA,
        "spec": {
            **dict.fromkeys(("chart", "version", "interval", "reconcileStrategy"), str),
            "sourceRef": _REFERENCE,
            "valuesFiles": [str],
            "ignoreMissingValuesFiles": bool,
            "verify": _MAP,
        },
    },
    "chartRef": _REFERENCE,
    "values": _MAP,
    "valuesFrom": [
        dict.fromkeys(("kind", "name", "valuesKey", "targetPath"), str) | {"optional": bool}
    ],
    "postRenderers": [{"kustomize": _EDITS}],
    "install": _ACTION | dict.fromkeys(("createNamespace", "skipCRDs", "replace"), bool),
    "upgrade": _ACTION | dict.fromkeys(("force", "cleanupOnFail"), bool),
    "driftDetection": {
        "mode": str,
        "ignore": [
            {"paths": [str], "target": dict.fromkeys(("group", "kind", "name", "namespace"), str)}
        ],
    },
    **dict.fromkeys(("rollback", "uninstall", "test", "waitStrategy"), _MAP),
    "maxHistory": int,
    "persistentClient": bool,
}
_SOURCE: Shape = {
    **dict.fromkeys(("url", "interval", "timeout", "provider", "serviceAccountName"), str),
    # The user's own logins are used in place of these.
    **dict.fromkeys(("secretRef", "certSecretRef", "proxySecretRef", "accessFrom"), _MAP),
    "suspend": bool,
    "verify": _MAP,
}
FLUX_SOURCES: dict[str, Shape] = {
    "GitRepository": _SOURCE
    | {
        "ref": dict.fromkeys(("branch", "tag", "commit", "name", "semver"), str),
        "ignore": str,
        "recurseSubmodules": bool,
    },
    "HelmRepository": _SOURCE | {"type": str, "insecure": bool, "passCredentials": bool},
    "OCIRepository": _SOURCE
    | {"ref": {"tag": str, "semver": str}, "layerSelector": _MAP, "insecure": bool},
    "HelmChart": HELM_RELEASE["chart"]["spec"] | {"suspend": bool},
    "ArtifactGenerator": {
        "sources": [_REFERENCE | {"alias": str}],
        "artifacts": [
            dict.fromkeys(("name", "revision", "originRevision"), str)
            | {"copy": [{"from": str, "to": str, "exclude": [str], "strategy": str}]}
        ],
    },
}

_TYPES: dict[int, Any] = {}


def checked(value: Any, shape: Shape, name: str = "spec") -> dict[str, Any]:
    """The map, without the known fields that are null. Raises Unusable."""
    kind = _TYPES.get(id(shape)) or _TYPES.setdefault(id(shape), type_of(shape))
    validator = Validator()
    if not is_valid(value, kind):
        validator.read(value, kind)
    faults = []
    for mismatch in validator.mismatches[:5]:
        field = one_line(name + _written(mismatch.path), 120)
        if isinstance(mismatch, UnknownKey):
            guess = did_you_mean(str(mismatch.path[-1]), mismatch.known)
            faults.append(f"{field} is not supported" + (f" ({guess})" if guess else ""))
        else:
            faults.append(f"{field} is missing, or has the wrong type")
    if faults:
        raise Unusable("; ".join(faults))
    result: dict[str, Any] = _without_nulls(value, shape)
    return result


def _without_nulls(value: Any, shape: Any) -> Any:
    if isinstance(shape, dict):
        return {k: _without_nulls(v, shape[k]) for k, v in value.items() if v is not None}
    return [_without_nulls(item, shape[0]) for item in value] if isinstance(shape, list) else value


def as_go_reads(value: Any, shape: Any, *, quotes: bool = False) -> Any:
    """A field's name may be in any case, and a null counts as absent.

    With `quotes`, a number or a boolean where a string belongs becomes that string.
    """
    if isinstance(shape, dict) and isinstance(value, dict):
        known = {name.lower(): name for name in shape}
        read: dict[str, Any] = {}
        for key in sorted((k for k in value if value[k] is not None), key=str):  # the last wins
            name = known.get(str(key).lower(), key)
            item = as_go_reads(value[key], shape.get(name), quotes=quotes)
            joins = isinstance(item, dict) and isinstance(read.get(name), dict)
            read[name] = read[name] | item if joins else item
        return read
    if isinstance(shape, list) and isinstance(value, list):
        return [as_go_reads(item, shape[0], quotes=quotes) for item in value]
    if shape == _STRINGS and isinstance(value, dict):
        return {key: as_go_reads(item, str, quotes=quotes) for key, item in value.items()}
    if quotes and shape is str and isinstance(value, bool | int | float):
        return go_number(value) if isinstance(value, float) else str(value).lower()
    return value


def go_number(number: float) -> str:
    """As Go prints a float: 2, 1.5 and 1e+06."""
    exact = Decimal(repr(float(number))).normalize()
    if not exact.is_finite() or -4 <= exact.adjusted() < 6:
        return f"{exact:f}"
    return f"{exact.scaleb(-exact.adjusted()):f}e{exact.adjusted():+03d}"


def _written(path: FieldPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def required(holder: dict[str, Any], field: str, within: str = "spec") -> Any:
    if not holder.get(field):
        raise Unusable(f"{within}.{field} is missing")
    return holder[field]
