apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - migrate.yaml
  - secret.yaml
  - cache.yaml
  - web.yaml
  - legacy.yaml
  - ingress.yaml
  - smoke-test.yaml
configMapGenerator:
  - name: web
    literals:
      - CACHE_URL=redis://cache:6379
      - CHECKOUT=classic
      - LOG_LEVEL=debug
