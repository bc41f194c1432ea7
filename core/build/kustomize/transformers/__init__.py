"""One transformer a file. Each is `transform(resources, call)`."""
