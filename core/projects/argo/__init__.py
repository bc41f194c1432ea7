"""Argo CD's objects, as projects."""
