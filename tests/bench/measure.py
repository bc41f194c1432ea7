"""Runs a command, and prints its exit code, seconds, CPU seconds and peak megabytes."""

import os
import sys
import time

began = time.monotonic()
discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, used = os.wait4(
    os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard), 0
)
seconds, cpu = time.monotonic() - began, used.ru_utime + used.ru_stime
print([os.waitstatus_to_exitcode(status), seconds, cpu, used.ru_maxrss / 1024])
