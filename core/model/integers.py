"""Integers as Go's `strconv.Atoi` reads them. Python's `int` also takes spaces and `1_000`."""

import re

# At most 18 digits, so that it fits in 64 bits.
INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
