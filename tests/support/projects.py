"""Short ways from a SOURCE to its objects."""

from core.config.values import Selection
from core.projects.loading import load_config
from core.projects.looks import Basis, Followed, Look
from core.projects.source import ProjectSource


def config_map(name, value="1"):
    head = f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"
    return f"{head}data:\n  key: '{value}'\n"


def config_of(*projects):
    return {"gitops": {"manifest_projects": list(projects)}}


def open_project(source, **flags):
    selection = Selection(source=str(source), **flags)
    config = load_config(selection)
    (project,) = config.projects
    return ProjectSource(selection, config, project)


def build(source, **flags):
    project = open_project(source, **flags)
    return project.build(project.snapshot())


def names(built):
    return [manifest.body["metadata"]["name"] for manifest in built.manifests]


def news_for(project):
    """Builds it. The function that is returned says whether it must be built again."""
    followed = Followed.by(project)
    look = Look(followed)
    basis = Basis(project.build(project.snapshot()).files_read, look.position)
    return lambda: not basis.holds_at(Look(followed))
