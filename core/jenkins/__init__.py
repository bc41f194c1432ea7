"""Why a Jenkins controller is down or restarting, and what may be done about it."""
