apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  replicas: 2
  selector:
    matchLabels:
      app: mailer
  template:
    metadata:
      labels:
        app: mailer
      annotations:
        sandbox.gitops-tui/delay: 2s
        sandbox.gitops-tui/log: waiting for orders
    spec:
      containers:
        - name: mailer
          image: shop/mailer:1.0.0
          readinessProbe:
            tcpSocket: {port: 2525}
