"""The home screen, the screen of one project, and the dialogs over them."""
