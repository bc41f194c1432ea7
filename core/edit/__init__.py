"""Writes a value back to the line of Git that sets it. See docs/editing.md."""
