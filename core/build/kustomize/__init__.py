"""kustomize, in process. `building.py` is the way in."""
