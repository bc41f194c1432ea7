# Two replicas of `sync --watch`, which keep the cluster that they run in matching a repository.
# Set the image and the repository. See fleets.md.
apiVersion: v1
kind: Namespace
metadata:
  name: gitops-tui
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watcher
  namespace: gitops-tui
---
# Whoever can push to the repository has these rights. For fewer, bind the Role of
# rbac/deployer.yaml to this account in each of the projects' namespaces instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitops-tui-watcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {kind: ServiceAccount, name: watcher, namespace: gitops-tui}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watcher
  namespace: gitops-tui
spec:
  replicas: 2
  selector:
    matchLabels: {app: gitops-tui-watcher}
  template:
    metadata:
      labels: {app: gitops-tui-watcher}
    spec:
      serviceAccountName: watcher
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app: gitops-tui-watcher}
      containers:
      - name: watcher
        image: registry.example.com/gitops-tui:latest
        command: [gitops-tui]
        args: [sync, "https://git.example.com/team/deploy.git", --watch, --yes, --context, in-cluster]
        env:
        - {name: HOME, value: /scratch}
        - {name: TMPDIR, value: /scratch}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: scratch, mountPath: /scratch}
      volumes:
      - {name: scratch, emptyDir: {}}
