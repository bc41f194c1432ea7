"""One generator a file. Each is `generate(step)`, and returns new resources."""
