"""From a snapshot's files to objects. `core.build.project` decides which way they are built."""
