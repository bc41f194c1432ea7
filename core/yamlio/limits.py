"""The bounds on one file. docs/limits.md states them."""

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_NESTING = 200
MAX_DOCUMENTS = 200_000
MAX_VALUES = 5_000_000  # keys count too
# What aliases may add to a file once they are written out.
MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_CHARACTERS = 64 * 1024 * 1024
