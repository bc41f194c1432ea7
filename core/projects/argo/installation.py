"""Finds an AppProject. It is in Argo CD's own namespace, which need not be the Application's."""

from __future__ import annotations

from collections.abc import Collection

from core.projects.cluster_objects import Answer, ClusterObjects

API = "argoproj.io/v1alpha1"
USUAL_NAMESPACE = "argocd"


def find_app_projects(
    cluster: ClusterObjects, context: str | None, namespace: str, name: str
) -> Answer:
    """`namespace` is the Application's."""
    answers = []
    for place in dict.fromkeys((namespace, USUAL_NAMESPACE, "")):
        answers.append(cluster.get(context, API, "appprojects", place, name))
        if answers[-1].objects:
            return answers[-1]
    # Few may list every namespace, and that alone is not worth a word.
    return next((each for each in answers[:-1] if each.doubt), Answer())


def nearest(namespaces: Collection[str], own: str) -> str:
    return next((each for each in (own, USUAL_NAMESPACE) if each in namespaces), min(namespaces))
