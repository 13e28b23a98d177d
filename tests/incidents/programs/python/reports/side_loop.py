"""Flask: handlers run coroutines on a loop in another thread. /disconnect stops that loop for good."""

import asyncio

from flask import Flask

import stage

app = Flask(__name__)
loop = asyncio.new_event_loop()
stage.thread(loop.run_forever)


def run_on_loop(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@app.get("/tool")
def call_tool():
    return run_on_loop(asyncio.sleep(0.05, "done"))


@app.get("/disconnect")
def disconnect():
    loop.call_soon_threadsafe(loop.stop)
    return "bye"
