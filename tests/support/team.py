"""Several projects in one repository, and people who reach it and the cluster in different ways."""

import json
import subprocess

from tests.support.repo import Repo
from tests.support.site import Site

OWNER = "config.k8s.io/owning-inventory"


class Team(Site):
    """Its commands take no flag unless a test gives one. SOURCE is `folder`, or none at all."""

    def __init__(self, repo, namespace, kube, kubeconfig=None, folder="."):
        super().__init__(repo, namespace, kube, kubeconfig)
        self.flags, self.folder = [], folder

    def words(self, command, *args, kubeconfig=None):
        has_source = command not in ("restart", "list") and "--from-cluster" not in args
        source = [self.repo.path / self.folder] * has_source
        chosen = ["--kubeconfig", kubeconfig or self.kubeconfig]
        return list(map(str, [command, *source, *self.flags, *chosen, *args]))

    def at(self, folder, *flags):
        other = Team(self.repo, self.namespace, self.kube, self.kubeconfig, folder)
        other.flags = list(flags)
        return other

    def called(self, context):
        """With a kubeconfig that has this name for the cluster."""
        own = json.loads(self.kube.sandbox.kubeconfig.read_text())
        own["contexts"][0]["name"] = own["current-context"] = context
        file = self.repo.path.parent / f"{context}.kubeconfig"
        file.write_text(json.dumps(own))
        return Team(self.repo, self.namespace, self.kube, file, self.folder)

    def clone(self, name, *options):
        path = self.repo.path.parent / name
        subprocess.run(["git", "clone", "-q", *options, self.repo.url, path], check=True)
        return Team(Repo(path), self.namespace, self.kube, self.kubeconfig, self.folder)

    def configure(self, *, contexts=(), **projects):
        """Each project is built from the folder of its name."""
        listed = [
            {"name": name, "id": f"./{name}", "default_namespace": self.namespace, **settings}
            for name, settings in projects.items()
        ]
        config = {"manifest_projects": listed, "contexts": list(contexts)}
        self.repo.write("gitops-tui.yaml", {"gitops": config})

    def commit(self, **folders):
        for name, bodies in folders.items():
            self.repo.write(f"{name}/objects.yaml", bodies)
        return self.repo.commit()

    def owner(self, kind, name):
        return self.get(kind, name)["metadata"]["annotations"].get(OWNER)

    def value(self, name):
        found = self.get("ConfigMap", name)
        return found and found["data"]["key"]

    def listed(self, *flags, **options):
        found = self.run("list", "-o", "json", *(flags or ("-n", self.namespace)), **options)
        return {each["name"]: each for each in json.loads(found.expect(0).out)["projects"]}
