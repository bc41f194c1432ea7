apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  number: 80
