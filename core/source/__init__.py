"""Git and the disk: hands on a read-only file tree and its revision."""
