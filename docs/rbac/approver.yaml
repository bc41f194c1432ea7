# Lets the group gitops-approvers make a plan, sign it and freeze, and write nothing else.
# Apply it in the project's namespace. It needs Kubernetes 1.30 or newer.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitops-approver
rules:
# The kinds that the project holds: edit these two rules to match.
- apiGroups: [""]
  resources: [configmaps, secrets, services, serviceaccounts, persistentvolumeclaims]
  verbs: [get, list, watch, create, patch]
- apiGroups: [apps, batch, networking.k8s.io]
  resources: [deployments, statefulsets, daemonsets, jobs, cronjobs, ingresses]
  verbs: [get, list, watch, create, patch]
- apiGroups: ["", apps]
  resources: [pods, events, replicationcontrollers, replicasets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitops-approver
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitops-approver}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-approvers}
---
# A digest names the cluster by this Namespace's UID, so runners and approvers must both see it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitops-cluster-identity
rules:
- {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitops-cluster-identity
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gitops-cluster-identity}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-approvers}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-deployers}
---
# RBAC cannot tell a dry-run from a write. This can.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gitops-approvers-only-try
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: approver
    expression: "'gitops-approvers' in request.userInfo.groups"
  validations:
  - message: approvers may only dry-run, sign and freeze
    expression: >-
      request.dryRun || (request.resource.resource == 'configmaps'
      && object.metadata.name.matches('^gitops-tui-.*[.](approvals|freeze)$'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gitops-approvers-only-try
spec:
  policyName: gitops-approvers-only-try
  validationActions: [Deny]
