"""The main thread has come to the program's end, and waits."""

import atexit
import sys
import threading

from staging import announce, expect, stay

if sys.argv[1] == "handler":
    atexit.register(stay)
    expect("MainThread", duty="shutdown")
else:
    threading.Thread(target=stay).start()
    expect("MainThread", duty="main", kind="thread")
announce()
