"""The one door for front ends. Each operation is prepared, approved, then run."""
