"""Flask: a log handler warns about an odd attribute while it has its buffer's lock, and so enters itself."""

import logging
import threading

import flask

app = flask.Flask(__name__)
log = logging.getLogger("shop")


def clean_attribute(value):
    if isinstance(value, (str, int, float, type(None))):
        return value
    log.warning("dropped an attribute of type %s", type(value).__name__)


class ExportHandler(logging.Handler):
    def __init__(self):
        super().__init__()
        self.buffer, self.buffer_lock = [], threading.Lock()

    def emit(self, record):
        with self.buffer_lock:
            self.buffer.append((record.getMessage(), clean_attribute(getattr(record, "cart", None))))
            del self.buffer[:-100]


@app.get("/browse")
def browse():
    log.info("browsing")
    return "ok"


@app.get("/checkout")
def checkout():
    log.info("checking out", extra={"cart": object()})
    return "ok"


log.setLevel(logging.INFO)
log.addHandler(ExportHandler())
