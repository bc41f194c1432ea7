"""The config file: reading, defaults and validation."""
