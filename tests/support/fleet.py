"""Several clusters behind one kubeconfig, and a config that spreads projects over them."""

import json

from tests.support.manifests import manifest
from tests.support.site import Site


class Fleet(Site):
    def __init__(self, repo, namespace, kubes):
        """`kubes` are by context. `namespace` exists in the first, and is made in the others."""
        self.kubes = kubes
        self._entries = {"clusters": [], "users": [], "contexts": []}
        first, *others = kubes.values()
        super().__init__(repo, namespace, first, repo.path.parent / "fleet.kubeconfig")
        self.flags = []
        for kube in others:
            kube.apply(manifest("v1", "Namespace", namespace))
        for name, kube in kubes.items():
            self.add_context(name, kube)

    def add_context(self, name, kube, server=None):
        own = json.loads(kube.sandbox.kubeconfig.read_text())
        cluster = own["clusters"][0]["cluster"] | ({"server": server} if server else {})
        self._entries["clusters"].append({"name": name, "cluster": cluster})
        self._entries["users"].append({"name": name, "user": own["users"][0]["user"]})
        context = {"cluster": name, "user": name}
        self._entries["contexts"].append({"name": name, "context": context})
        self.kubeconfig.write_text(json.dumps(self._entries))

    def configure(self, projects, stages=(), **more):
        """`projects` are settings by name. Each is built from NAME.yaml, for every cluster."""
        usual = {"default_namespace": self.namespace, "contexts": list(self.kubes)}
        listed = [
            {"name": name, "paths": [{"glob": f"{name}.yaml"}], **usual, **settings}
            for name, settings in projects.items()
        ]
        gitops = {"manifest_projects": listed, "rollout": {"stages": list(stages)}, **more}
        self.repo.write("gitops-tui.yaml", {"gitops": gitops})

    def commit(self, **bodies):
        for name, listed in bodies.items():
            self.repo.write(f"{name}.yaml", listed)
        return self.repo.commit()

    def on(self, context):
        return Site(self.repo, self.namespace, self.kubes[context])

    def values(self, name="settings"):
        """A ConfigMap's `key` in each cluster."""
        found = (self.on(context).get("ConfigMap", name) for context in self.kubes)
        return [each and each["data"]["key"] for each in found]
