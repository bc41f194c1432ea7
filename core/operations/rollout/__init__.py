"""Runs the approved plans of many projects, in their order and in stages."""
