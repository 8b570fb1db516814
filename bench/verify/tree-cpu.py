"""Usage: tree-cpu.py RESULT_FILE COMMAND...

Runs the command and writes its wall time and the CPU time of its whole process tree. The kernel credits a
process only to the parent that waits for it, so `time` loses workers that are killed or outlive their parent.
A subreaper inherits those orphans and can wait for them. Node cannot become one; this needs Linux.
"""
import ctypes
import json
import os
import resource
import sys
import time

PR_SET_CHILD_SUBREAPER = 36

result_file, *command = sys.argv[1:]
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("cannot become a subreaper")


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


# Not zero when a version manager's shim started Python.
cpu_before = children_cpu()
started = time.monotonic()
exit_code = os.spawnvp(os.P_WAIT, command[0], command)
wall = time.monotonic() - started
try:
    while True:
        os.wait()
except ChildProcessError:
    pass

with open(result_file, "w") as result:
    json.dump({"wallMs": wall * 1000, "cpuMs": (children_cpu() - cpu_before) * 1000}, result)
sys.exit(exit_code if exit_code >= 0 else 128 - exit_code)
