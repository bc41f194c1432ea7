"""From the command line's SOURCE to projects, and from a project to its objects."""

from core.projects.loading import load_config
from core.projects.source import ProjectSource
from core.source.git import stop_all as stop_fetches

__all__ = ["ProjectSource", "load_config", "stop_fetches"]
