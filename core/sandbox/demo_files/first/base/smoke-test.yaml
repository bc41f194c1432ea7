apiVersion: batch/v1
kind: Job
metadata:
  name: smoke-test
  annotations:
    argocd.argoproj.io/hook: PostSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        sandbox.gitops-tui/delay: 0s
        sandbox.gitops-tui/log: |
          GET / 200
          GET /cart 200
          GET /checkout 200
          3 checks passed
    spec:
      restartPolicy: Never
      containers:
        - name: smoke-test
          image: shop/web
          args: [check, "http://web"]
