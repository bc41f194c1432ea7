# Lets the group gitops-deployers sync, prune, restart, roll back and retire.
# Apply it in each of the project's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitops-deployer
rules:
# The kinds that the project holds: edit these two rules to match.
- apiGroups: [""]
  resources: [configmaps, secrets, services, serviceaccounts, persistentvolumeclaims]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps, batch, networking.k8s.io]
  resources: [deployments, statefulsets, daemonsets, jobs, cronjobs, ingresses]
  verbs: [get, list, watch, create, patch, delete]
# To say why a wave waits, and to see what is still in use before a prune.
- apiGroups: ["", apps]
  resources: [pods, pods/log, events, replicationcontrollers, replicasets]
  verbs: [get, list, watch]
# The inventory, the history and the lock: needed in the project's default namespace alone.
- apiGroups: ["", coordination.k8s.io]
  resources: [configmaps, leases]
  verbs: [get, create, update, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitops-deployer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitops-deployer}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-deployers}
