"""Modal screens. Every write starts in one that derives from `Confirm`."""
