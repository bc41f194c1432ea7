apiVersion: v1
kind: Secret
metadata:
  name: payments
stringData:
  API_KEY: demo-key-that-opens-nothing
