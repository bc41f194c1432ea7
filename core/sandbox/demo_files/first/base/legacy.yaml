apiVersion: v1
kind: Service
metadata:
  name: legacy
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  selector:
    app: web
  ports:
    - port: 8000
      targetPort: 8080
