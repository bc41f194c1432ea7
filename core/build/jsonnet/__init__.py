"""Jsonnet, through go-jsonnet. See docs/jsonnet.md."""
