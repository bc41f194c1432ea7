"""The module behind each built-in generator and transformer. A build imports those that it uses."""

from __future__ import annotations

from importlib import import_module

from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_set import ResourceSet

_GENERATORS = {
    "ConfigMapGenerator": "config_maps_and_secrets",
    "HelmChartInflationGenerator": "helm_charts",
    "IAMPolicyGenerator": "iam_policy",
    "SecretGenerator": "config_maps_and_secrets",
}
_TRANSFORMERS = {
    "AnnotationsTransformer": "labels_and_annotations",
    "HashTransformer": "name_hashes",
    "ImageTagTransformer": "images",
    "LabelTransformer": "labels_and_annotations",
    "NamespaceTransformer": "namespace",
    "PatchJson6902Transformer": "patches",
    "PatchStrategicMergeTransformer": "patches",
    "PatchTransformer": "patches",
    "PrefixSuffixTransformer": "name_affixes",
    "PrefixTransformer": "name_affixes",
    "ReplacementTransformer": "replacements",
    "ReplicaCountTransformer": "replicas",
    "SuffixTransformer": "name_affixes",
    "ValueAddTransformer": "value_add",
}


def generate(call: PluginCall) -> list[Resource]:
    module = import_module(f"{__package__}.generators.{_GENERATORS[call.kind]}")
    generated: list[Resource] = module.generate(call)
    return generated


def transform(resources: ResourceSet, call: PluginCall) -> None:
    module = import_module(f"{__package__}.transformers.{_TRANSFORMERS[call.kind]}")
    module.transform(resources, call)
