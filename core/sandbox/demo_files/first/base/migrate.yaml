apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    argocd.argoproj.io/hook: PreSync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        sandbox.gitops-tui/delay: 0s
        sandbox.gitops-tui/log: |
          connecting to the orders database
          applying 0001_create_orders
          the schema is up to date
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: shop/web
          args: [migrate]
