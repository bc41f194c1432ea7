"""An Application that the real Argo CD deploys, and the ways to look at it from here."""

from tests.expand.declaring import HERE, application
from tests.support.argo_cd import API
from tests.support.team import Team

REFRESH = "argocd.argoproj.io/refresh"


class App(Team):
    """It is named as its namespace is, and its commands find it in the cluster."""

    def __init__(self, repo, namespace, argo):
        super().__init__(repo, namespace, argo.kube)
        self.argo, self.name = argo, namespace

    def words(self, command, *args, kubeconfig=None):
        chosen = [] if command == "list" else ["--from-cluster", "--project", self.name]
        return super().words(command, *chosen, *args, kubeconfig=kubeconfig)

    def push(self, *bodies):
        return self.commit(web=list(bodies))

    def declaration(self, **spec):
        origin = {"repoURL": self.repo.url, "path": "web", "targetRevision": "main"}
        destination = {"server": HERE, "namespace": self.namespace}
        return application(self.name, origin, destination=destination, **spec)

    def start(self, *bodies, **spec):
        """Argo CD deploys these, as if one of its own users had asked."""
        commit = self.push(*bodies)
        self.kube.apply(self.declaration(**spec))
        if "automated" in spec.get("syncPolicy", {}):
            self.await_automatic_sync()
        else:
            assert self.argo.sync(self.name)["phase"] == "Succeeded"
        return commit

    def await_automatic_sync(self):
        """Until Argo CD has looked at the cluster after it. Before that, it may sync twice."""
        commit = self.repo.git("rev-parse", "HEAD")

        def is_settled():
            self.argo.edit(self.name, {"metadata": {"annotations": {REFRESH: "hard"}}})
            self.kube.wait_for(lambda: REFRESH not in self.live["metadata"].get("annotations", {}))
            live = self.live
            sync = live["status"]["sync"]
            is_synced = (sync["status"], sync.get("revision")) == ("Synced", commit)
            return is_synced and "operation" not in live

        self.kube.wait_for(lambda: is_settled() and is_settled())

    def clone_with_declaration(self, **spec):
        """The repository holds the Application too, and commands are given its folder."""
        self.repo.write("apps/web.yaml", self.declaration(**spec))
        self.repo.git("remote", "add", "origin", self.repo.url)
        self.repo.commit()
        clone = self.clone("clone")
        clone.flags = ["--project", self.name]
        return clone

    @property
    def live(self):
        return self.argo.application(self.name)

    @property
    def state(self):
        return self.live.get("status", {}).get("operationState") or {}

    def drive(self, command, *args, code=0):
        flags = ("--by-controller", "--yes", "--timeout", "90s")
        return self.run(command, *flags, *args).expect(code)

    def remove(self):
        if self.live:
            self.argo.edit(self.name, {"metadata": {"finalizers": None}})
            self.kube.delete(API, "Application", self.name, "argocd")
