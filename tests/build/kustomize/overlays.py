"""Random trees of bases, components and overlays. Names come from a small pool, so they meet."""

import random

from core.yamlio import dump_documents

NAMES = ["web", "db", "cache"]
NAMESPACES = ["default", "shop", "ops"]
IMAGES = ["nginx", "reg.io:5000/team/app", "redis"]
TEXTS = ["a", "b-1", "true", "12", "1.10", "x y", "<&>", "é", "a:b/c", "$(NAME)", "$$(NAME)", ""]
RBAC = "rbac.authorization.k8s.io"
POD_PATHS = {
    ("apps/v1", "Deployment"): ["spec", "template", "spec"],
    ("apps/v1", "StatefulSet"): ["spec", "template", "spec"],
    ("batch/v1", "CronJob"): ["spec", "jobTemplate", "spec", "template", "spec"],
    ("v1", "Pod"): ["spec"],
    ("example.com/v1", "Widget"): ["spec", "template", "spec"],
}
OTHER_KINDS = [
    *(("v1", kind) for kind in ("Service", "ConfigMap", "Secret", "ServiceAccount")),
    *(("v1", kind) for kind in ("Namespace", "PersistentVolumeClaim")),
    *((f"{RBAC}/v1", k) for k in ("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding")),
    ("networking.k8s.io/v1", "Ingress"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
]


def nest(path, value):
    for key in reversed(path):
        value = {key: value}
    return value


class Overlays(random.Random):
    def tree(self):
        """The files of a tree whose top is the folder "top"."""
        self.files = {}
        self.layer("top", self.randint(0, 2))
        return self.files

    def some(self, make, most=2, least=0):
        return [make() for _ in range(self.randint(least, most))]

    def maybe(self, chance=0.4, **fields):
        return {key: value for key, value in fields.items() if self.random() < chance}

    def name(self):
        return self.choice(NAMES)

    def pairs(self):
        return {self.choice(["app", "tier", "a.b/c"]): self.choice(TEXTS) for _ in range(2)}

    def port(self, key):
        protocol = self.choice(["TCP", "UDP"])
        return {key: self.choice([80, 443]), **self.maybe(protocol=protocol, name=self.name())}

    def variable(self):
        source = {self.choice(["configMapKeyRef", "secretKeyRef"]): {"name": self.name()}}
        value = self.choice([{"value": self.choice(TEXTS)}, {"valueFrom": source}])
        return {"name": self.choice("ABC"), **value}

    def container(self, name):
        return {"name": name} | self.maybe(
            0.6,
            image=self.choice(IMAGES) + self.choice(["", ":1", ":1@sha256:ab", "@sha256:ab"]),
            env=self.some(self.variable, 3),
            envFrom=[{self.choice(["configMapRef", "secretRef"]): {"name": self.name()}}],
            ports=self.some(lambda: self.port("containerPort")),
            args=self.some(lambda: self.choice(TEXTS)),
            resources=self.choice([None, {}, {"limits": {"cpu": self.choice([1, "2", "5m"])}}]),
        )

    def pod(self):
        sources = [
            {"configMap": {"name": self.name()}},
            {"secret": {"secretName": self.name()}},
            {"persistentVolumeClaim": {"claimName": self.name()}},
            {"emptyDir": self.choice([None, {}])},
        ]
        volumes = self.some(lambda: {"name": self.name(), **self.choice(sources)})
        containers = [self.container(name) for name in self.sample(NAMES, self.randint(1, 2))]
        return {"containers": containers} | self.maybe(
            volumes=volumes or None,
            initContainers=self.choice([None, [self.container("init")]]),
            serviceAccountName=self.name(),
            nodeSelector=self.pairs(),
        )

    def reference(self):
        name = self.choice([*NAMES, "default"])
        return {"name": name, **self.maybe(0.6, namespace=self.choice(NAMESPACES))}

    def content(self, api_version, kind):
        if path := POD_PATHS.get((api_version, kind)):
            return nest(path, self.pod())
        if kind.endswith("Binding"):
            role = self.choice(["Role", "ClusterRole"])
            return {
                "roleRef": {"apiGroup": RBAC, "kind": role, "name": self.name()},
                "subjects": self.some(lambda: {"kind": "ServiceAccount", **self.reference()}),
            }
        return {
            "Service": {"spec": {"ports": self.some(lambda: self.port("port"), 3)}},
            "ConfigMap": {"data": self.pairs()},
            "Role": {"rules": [{"resourceNames": self.some(self.name)}]},
            "ClusterRole": {"rules": [{"resourceNames": self.some(self.name)}]},
            "Ingress": nest(["spec", "defaultBackend", "service", "name"], self.name()),
            "HorizontalPodAutoscaler": nest(["spec", "scaleTargetRef", "name"], self.name()),
            "ValidatingWebhookConfiguration": {
                "webhooks": [{"name": "hook", "clientConfig": {"service": self.reference()}}]
            },
        }.get(kind, {})

    def object(self, api_version, kind, name, namespace=None):
        metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
        metadata |= self.maybe(
            0.3,
            labels=self.choice([self.pairs(), {}, None, {"tier": None}]),
            annotations=self.choice([self.pairs(), {}, None, {"n": 1}, {"tier": None}]),
            finalizers=self.some(self.name),
        )
        header = {"apiVersion": api_version, "kind": kind, "metadata": metadata}
        return header | self.content(api_version, kind)

    def layer(self, folder, depth, inherited=None):
        """Returns the identities of its objects. A component is given those of its parent."""
        own, known = {"resources": []}, list(inherited or [])
        if inherited is not None:
            own["kind"] = "Component"
        for number in range(self.randint(1, 2) if depth else 0):
            known += self.layer(f"{folder}-{number}", depth - 1)
            own["resources"].append(f"../{folder}-{number}")
        fresh = {
            (*self.choice([*POD_PATHS, *OTHER_KINDS]), self.name()): None
            for _ in range(self.randint(1, 2 if known else 7))
        }
        taken = {identity[:3] for identity in known}
        fresh = [(*i, self.choice([None, None, *NAMESPACES])) for i in fresh if i not in taken]
        self.files[f"{folder}/objects.yaml"] = tuple(self.object(*identity) for identity in fresh)
        own["resources"].append("objects.yaml")
        known += fresh
        own |= self.generators(folder, known)
        if inherited is None and self.random() < 0.2:
            known = self.layer(f"{folder}-part", 0, known)
            own["components"] = [f"../{folder}-part"]
        own |= self.transformers(known)
        if folder.count("-") and inherited is None and self.random() < 0.8:
            own["namePrefix"] = folder.removeprefix("top-") + "-"
        self.files[f"{folder}/kustomization.yaml"] = own
        return known

    def generators(self, folder, known):
        fields = {}
        for kind in ("ConfigMap", "Secret"):
            name = self.name()
            same = [identity for identity in known if identity[1:3] == (kind, name)]
            if self.random() < 0.5 or len(same) > 1:
                continue
            self.files[f"{folder}/a.env"] = f"# note\n  E={self.choice(TEXTS)} \nF\n"
            self.files[f"{folder}/blob"] = self.choice([b"\xff\x00" * 40, b"line\n" * 11, b""])
            options = self.maybe(disableNameSuffixHash=True, labels=self.pairs(), immutable=True)
            literals = [
                f"{key}={self.choice([*TEXTS, chr(34) * 2])}" for key in self.sample("kl", 1)
            ]
            entry = {"name": name} | self.maybe(
                0.5, literals=literals, envs=["a.env"], files=["blob"], options=options
            )
            if same:
                entry |= {"behavior": self.choice(["merge", "replace"]), "namespace": same[0][3]}
            else:
                known.append(("v1", kind, name, None))
            fields[f"{kind[0].lower()}{kind[1:]}Generator"] = [entry]
        return fields | self.maybe(0.2, generatorOptions={"annotations": self.pairs()})

    def selector(self, identity):
        return {"kind": identity[1]} | self.maybe(
            0.2,
            name=self.choice([identity[2], ".*b", "web|db"]),
            namespace=self.choice(NAMESPACES),
            labelSelector=self.choice(["app", "!tier", "app in (a, b-1)", "tier!=a"]),
        )

    def merge_patch(self, identity):
        patch = self.object(*identity)
        holder = patch
        for key in POD_PATHS.get(identity[:2], ["metadata"]):
            holder = holder[key]
        directive = {"$patch": self.choice(["delete", "replace", "merge"])}
        if "containers" in holder and self.random() < 0.4:
            items = holder["containers"]
            self.choice([items[0], holder, items.append({}) or items[-1]]).update(directive)
            holder["containers"] = [item for item in items if item]
        if self.random() < 0.05:
            patch["$patch"] = "delete"
        return dump_documents([patch])

    def operations(self):
        value = self.choice([*TEXTS, 3, {"k": [1]}])
        choices = [
            [{"op": "add", "path": "/extra", "value": [1, 2]}, self.list_operation(value)],
            [{"op": "replace", "path": "/other", "value": value}],
            [{"op": "copy", "from": "/metadata/name", "path": "/copied"}],
            [{"op": "add", "path": "/metadata/labels", "value": self.pairs()}],
        ]
        return self.choice(choices)

    def list_operation(self, value):
        name = self.choice(["add", "remove", "replace", "move", "copy"])
        path, source = (f"/extra/{self.choice([0, 1, -1])}" for _ in range(2))
        return {"op": name, "path": path, "from": source, "value": value}

    def patch(self, known):
        identity = self.choice(known)
        if self.random() < 0.3:
            return {"target": self.selector(identity), "patch": dump_documents([self.operations()])}
        unique = sum(other[:3] == identity[:3] for other in known) == 1
        targeted = not unique or self.random() < 0.4
        target = {"target": self.selector(identity)} if targeted else {}
        return {"patch": self.merge_patch(identity), **target}

    def replacement(self, known):
        kind, name = (source := self.choice(known))[1:3]
        unique = sum(other[1:3] == source[1:3] for other in known) == 1
        paths = ["metadata.annotations.[a.b/c]", "metadata.labels.app", "made.[name=x].v", "list.0"]
        options = {"create": True} | self.maybe(delimiter="-", index=self.randint(-1, 2))
        target = {
            "select": self.selector(self.choice(known)),
            "fieldPaths": [self.choice(paths)],
            "options": options,
        } | self.maybe(0.3, reject=[{"name": self.name()}])
        given = {"source": {"kind": kind, "name": name}}
        return (given if unique else {"sourceValue": self.choice(TEXTS)}) | {"targets": [target]}

    def transformers(self, known):
        image = {"name": self.choice(IMAGES)} | self.maybe(
            newName=self.choice(IMAGES), newTag="2.0", digest="sha256:cd", tagSuffix="-x"
        )
        label = {"pairs": self.pairs()} | self.maybe(includeSelectors=True, includeTemplates=True)
        scalable = [i[2] for i in known if i[1] in ("Deployment", "StatefulSet")]
        identity = self.choice(known)
        operations = dump_documents([self.operations()])
        fields = self.maybe(
            0.35,
            namespace=self.choice(NAMESPACES),
            namePrefix="p-",
            nameSuffix="-s",
            commonLabels=self.pairs(),
            labels=[label],
            commonAnnotations=self.pairs(),
            images=[image],
            replicas=[{"name": name, "count": self.randint(0, 3)} for name in scalable[:1]],
            replacements=[self.replacement(known)],
            patchesJson6902=[
                {"target": {"kind": identity[1], "name": identity[2]}, "patch": operations}
            ],
        )
        fields["patches"] = self.some(lambda: self.patch(known))
        reference = dict(zip(("apiVersion", "kind", "name"), identity, strict=False))
        return fields | self.maybe(
            0.08,
            patchesStrategicMerge=[self.merge_patch(identity)],
            vars=[{"name": "NAME", "objref": reference}],
            sortOptions={"order": "fifo"},
            buildMetadata=self.sample(
                ["originAnnotations", "transformerAnnotations", "managedByLabel"], 2
            ),
        )
