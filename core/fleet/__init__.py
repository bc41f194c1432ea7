"""Which project goes to which cluster, and when its turn comes. It reads nothing."""
