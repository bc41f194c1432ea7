"""Charts, through the real helm. `building.py` is the way in."""
