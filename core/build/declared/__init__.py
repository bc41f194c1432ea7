"""What the builds of Argo CD's and Flux's objects have in common."""
