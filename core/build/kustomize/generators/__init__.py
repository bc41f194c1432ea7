"""One generator a file. Each is `generate(call)`, and returns new resources."""
