"""A second SIGTERM comes while the handler of the first has a lock, and so the handler enters itself."""

import signal
import threading
import time

import stage

lock = threading.Lock()


def halt():
    with lock:
        print("halting")
        time.sleep(60)


def on_signal(number, frame):
    halt()


signal.signal(signal.SIGTERM, on_signal)
stage.ready()
