"""Flask: a shared loop feeds each handler through a bounded queue, which fills when a handler leaves."""

import asyncio
import itertools
import queue

from flask import Flask
from werkzeug.serving import make_server

import stage

app = Flask(__name__)
loop = asyncio.new_event_loop()


async def produce(chunks, count):
    for chunk in [*range(count), None]:
        await asyncio.sleep(0.005)
        chunks.put(chunk)


@app.get("/stream/<int:count>")
def stream(count):
    chunks = queue.Queue(8)
    asyncio.run_coroutine_threadsafe(produce(chunks, count), loop)
    return list(itertools.islice(iter(chunks.get, None), 10))


stage.thread(loop.run_forever)
server = make_server("127.0.0.1", 0, app, threaded=True)
print(server.server_port, "serving")
server.serve_forever()
