apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - namespace.yaml
  - ../base
images:
  - name: shop/web
    newTag: 1.4.1
configMapGenerator:
  - name: web
    behavior: merge
    literals:
      - LOG_LEVEL=info
