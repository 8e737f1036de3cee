"""Runs a wavec command line on a thread with a small stack, in little memory and CPU time."""

import sys
import threading

import wavec

if sys.platform == "linux":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

statuses = []
threading.stack_size(1 << 20)
thread = threading.Thread(target=lambda: statuses.append(wavec.main()))
thread.start()
thread.join()
sys.exit(statuses[0])
