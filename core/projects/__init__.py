"""From the command line's SOURCE to projects, and from a project to its objects."""
