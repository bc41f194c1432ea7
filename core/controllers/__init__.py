"""Reading and asking a running Argo CD or Flux, with the API of Kubernetes alone."""
