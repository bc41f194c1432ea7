"""Builds a Kustomization or a HelmRelease as Flux would."""
