"""What the screens show, which lasts while they come and go."""
