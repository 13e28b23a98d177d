"""Flask: a handler calls an API that accepts and never answers."""

import os

import flask
import requests

app = flask.Flask(__name__)


def call_api(path):
    return requests.get(f"http://127.0.0.1:{os.environ['UPSTREAM_PORT']}{path}")


@app.get("/check")
def check():
    return {"status": call_api("/never").status_code}
