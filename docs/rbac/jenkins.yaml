# Lets the group gitops-jenkins check, restart and repair Jenkins controllers.
# Apply it in each controller's namespace. Whoever has it can read Jenkins' credentials.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitops-jenkins
rules:
# The checks.
- apiGroups: [jenkins.io, apps]
  resources: [jenkins, statefulsets, deployments]
  verbs: [get, list]
- apiGroups: ["", rbac.authorization.k8s.io]
  resources: [pods, events, rolebindings]
  verbs: [get, list]
- apiGroups: ["", rbac.authorization.k8s.io]
  resources: [pods/log, secrets, configmaps, services, serviceaccounts, roles]
  verbs: [get]
# To reach the API. A WebSocket opens with a GET, so `create` alone is not enough.
# Add pods/exec for a controller whose authorizationStrategy is serviceAccount.
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
# Restarts and repairs: leave these two rules out for those who only look.
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitops-jenkins
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gitops-jenkins}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: gitops-jenkins}
