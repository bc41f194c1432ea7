"""A temporary Git repository."""

import subprocess
import textwrap

import yaml


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "user.name", "gitops-tui tests")
        self.git("config", "user.email", "tests@gitops-tui.invalid")

    @property
    def url(self):
        return self.path.as_uri()

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, content):
        """Write text (dedented), bytes, a dict as YAML, or a list as a YAML stream."""
        if isinstance(content, str):
            content = textwrap.dedent(content).encode()
        elif not isinstance(content, bytes):
            documents = [content] if isinstance(content, dict) else content
            content = yaml.safe_dump_all(documents, sort_keys=False).encode()
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def remove(self, name):
        (self.path / name).unlink()

    def commit(self, message="Change"):
        """Commit everything, and return the commit's hash."""
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def pin(self, path, url, commit):
        """Commit everything, with a submodule that is not checked out."""
        for setting, value in (("path", path), ("url", url)):
            self.git("config", "--file", ".gitmodules", f"submodule.{path}.{setting}", value)
        (self.path / path).mkdir(parents=True)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        return self.commit()
