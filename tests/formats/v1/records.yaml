# What format 1 leaves in a cluster after one sync, and a second that was killed. Never edit it.
apiVersion: v1
binaryData:
  gitops-tui.details: eF61z7FOwzAUheF3uXMTUeImISMVFBUVJBTRAaGra8dNTV07tW8qSJV3p2ViYWQ7y5G+/wRRawfVCbA17LuYcG8SUrLJZ1KSvM6aUtMsK4UoGsqnV0IpkWGQpFLqeeuDGYiNd+mujKnxOLd9ZB1evNVQQVbki6dbh/2dHOrnY70bHMIENj7siZPjFKNmNq6NiHPvNqZdUXe5JbpbP3w8Fvc3y614rRcHZBgnoD9J8X9h3+DPqjP5J+iX/LyDpga9s18VWQvv4/gNDBdyIw==
data:
  _gitops-tui-acbd65bbab23d8ea538447da6104cc43_rbac.authorization.k8s.io_ClusterRole: ''
  format-v1_gate__Pod: ''
  format-v1_settings__ConfigMap: ''
kind: ConfigMap
metadata:
  annotations:
    gitops-tui/commit: 887fb4e1f0ce17b52b7ed760b0a87c4f7f1da7cd
    gitops-tui/continue-as: shop
    gitops-tui/format: '1'
    gitops-tui/origin: commit:887fb4e1f0ce17b52b7ed760b0a87c4f7f1da7cd
    gitops-tui/parts: '1'
    gitops-tui/path: ''
    gitops-tui/project: shop
    gitops-tui/serial: '3'
  labels:
    cli-utils.sigs.k8s.io/inventory-id: shop
    gitops-tui/state: shop
  name: gitops-tui-shop
  namespace: format-v1
---
apiVersion: v1
data:
  history: '[{"number":1,"what":"sync","who":"deploy@bastion","started":1798203165.5876005,"finished":1798203165.6058412,"outcome":"succeeded","message":"2 created","commit":"887fb4e1f0ce17b52b7ed760b0a87c4f7f1da7cd","ref":"main","restorable":true,"partial":false,"counts":{"created":2}}]'
kind: ConfigMap
metadata:
  annotations:
    gitops-tui/format: '1'
  labels:
    gitops-tui/state: shop
  name: gitops-tui-shop.history
  namespace: format-v1
---
apiVersion: v1
data:
  run: '{"id":"179820316642","who":"deploy@bastion","what":"sync","commit":"daac3d1151abf0bd5cb429ff5adcadaacebd45af","content":"78f4499e03e74a7b8c533a015d385a144e77fae8af80fdda0e0f2139684b13c3","started":1798203166.5005448,"heartbeat":1798203173.3221812,"finished":false,"current":1,"steps":[["PreSync",0,1,1,""],["Sync",0,3,2,"Pod format-v1/gate: pending"]],"hooks":{"PreSync/batch/Job/format-v1/migrate":{"name":"migrate","uid":"bbe03216-ace9-4e1b-9f52-3d40fb07a8b3","since":"2887","succeeded":true}}}'
kind: ConfigMap
metadata:
  annotations:
    gitops-tui/format: '1'
  labels:
    gitops-tui/state: shop
  name: gitops-tui-shop.run
  namespace: format-v1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    gitops-tui/format: '1'
    gitops-tui/holder-process: 0f0e0d0c-0000-4000-8000-000000000000/4026531836:4242
    gitops-tui/holder-token: b67d685b65ed0fa2
  labels:
    gitops-tui/state: shop
  name: gitops-tui-shop.lock
  namespace: format-v1
spec:
  acquireTime: '2026-12-25T12:52:46.491102Z'
  holderIdentity: deploy@bastion (pid 18226)
  leaseDurationSeconds: 15
  renewTime: '2026-12-25T12:52:52.509348Z'
