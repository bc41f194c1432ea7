"""Lays values out as lines of text for a width. Nothing here knows a widget."""
