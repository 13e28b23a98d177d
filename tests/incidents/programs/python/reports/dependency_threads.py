"""FastAPI: a dependency waits for a connection on a thread, and those who have one need a thread next."""

import queue
import time

import anyio.to_thread
from fastapi import Depends, FastAPI

app = FastAPI()
connections = queue.Queue()
for number in range(2):
    connections.put(number)


@app.on_event("startup")
async def limit_threads():
    anyio.to_thread.current_default_thread_limiter().total_tokens = 4


def get_connection():
    connection = connections.get()
    try:
        time.sleep(0.2)
        yield connection
    finally:
        connections.put(connection)


@app.get("/user")
def get_user(connection=Depends(get_connection)):
    return connection
