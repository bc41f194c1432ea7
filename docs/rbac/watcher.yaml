# Lets the group gitops-watchers use plan, status, history and the read-only console.
# Apply it in each of the project's namespaces. Add the other kinds that the project holds.
# Secrets are left out, so they show as unknown.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitops-watcher
rules:
- apiGroups: [""]
  resources: [configmaps, services, serviceaccounts, persistentvolumeclaims, pods, pods/log,
              replicationcontrollers, events]
  verbs: [get, list, watch]
- apiGroups: [apps, batch, networking.k8s.io]
  resources: [deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs, ingresses]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitops-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitops-watcher}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-watchers}
