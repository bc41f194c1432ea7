"""The list of objects, the panes beside it, and the small parts of a screen."""
