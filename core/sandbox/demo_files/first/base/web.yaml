apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        sandbox.gitops-tui/delay: 800ms
        sandbox.gitops-tui/log: listening on :8080
    spec:
      containers:
        - name: web
          image: shop/web
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          envFrom:
            - configMapRef:
                name: web
            - secretRef:
                name: payments
---
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
