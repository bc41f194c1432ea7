"""Small workloads for tests. Keyword arguments become the simulator's annotations."""


def pod_template(name, restart_policy="Always", spec=None, probed=True, **script):
    annotations = {f"sandbox.gitops-tui/{k.replace('_', '-')}": v for k, v in script.items()}
    container = {"name": "main", "image": f"example.invalid/{name}:1"}
    if probed and restart_policy == "Always":  # or else each sync waits to see it stay up
        container["readinessProbe"] = {"exec": {"command": ["true"]}}
    return {
        "metadata": {"labels": {"app": name}, "annotations": annotations},
        "spec": {
            "restartPolicy": restart_policy,
            "containers": [container],
            **(spec or {}),
        },
    }


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def pod(name, restart_policy="Always", spec=None, **script):
    template = pod_template(name, restart_policy, spec, **script)
    template["metadata"]["name"] = name
    return {"apiVersion": "v1", "kind": "Pod", **template}


def workload(kind, name, replicas=None, spec=None, **script):
    fields = {
        "selector": {"matchLabels": {"app": name}},
        "template": pod_template(name, spec=spec, **script),
        **({} if replicas is None else {"replicas": replicas}),
    }
    return manifest("apps/v1", kind, name, spec=fields)


def job(name, restart_policy="Never", backoff_limit=0, **script):
    template = pod_template(name, restart_policy, **script)
    fields = {"backoffLimit": backoff_limit, "template": template}
    return manifest("batch/v1", "Job", name, spec=fields)
