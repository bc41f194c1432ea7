"""Builds an Application as Argo CD would."""
