"""Flask: a collection runs a finalizer inside a lock, and the finalizer takes that lock."""

import gc
import threading

from flask import Flask

app = Flask(__name__)
lock = threading.Lock()
handles = set()


class Handle:
    def __init__(self):
        self.cycle = self

    def __del__(self):
        with lock:
            handles.discard(id(self))


def open_handle():
    with lock:
        # Any allocation could start it.
        gc.collect(1)
        handle = Handle()
        handles.add(id(handle))
        return handle


@app.get("/object")
def get_object():
    return str(id(open_handle()))
