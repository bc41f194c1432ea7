"""Flux's real CRDs, from its command line. Its controllers are not to be had."""

import functools
import subprocess

import yaml

from tests.support.tools import find_tool


@functools.cache
def definitions():
    """By kind."""
    parts = "--components=source-controller,kustomize-controller,helm-controller"
    command = [find_tool("flux"), "install", "--export", parts, "--components-extra=source-watcher"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    bodies = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    crds = (each for each in bodies if each["kind"] == "CustomResourceDefinition")
    return {each["spec"]["names"]["kind"]: each for each in crds}


def spec_schema(crd):
    (version,) = (each for each in crd["spec"]["versions"] if each["storage"])
    return version["schema"]["openAPIV3Schema"]["properties"]["spec"]


def install_kinds(kube):
    for crd in definitions().values():
        kube.apply(crd)
