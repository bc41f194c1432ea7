"""Whether a live object is doing its job, and why not."""
