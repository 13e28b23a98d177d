"""FastAPI: each streamed answer keeps one of anyio's 40 threads while it polls for a tool call of 6 s."""

import collections
import os
import queue
import threading

import anyio.to_thread
import requests
from fastapi import FastAPI
from fastapi.responses import StreamingResponse


class OldestFirst(collections.OrderedDict):
    def popitem(self, last=False):
        return super().popitem(last)


async def wake_oldest_waiter():
    """As anyio 4 does. Debian 12's wakes the newest."""
    anyio.to_thread.current_default_thread_limiter()._wait_queue = OldestFirst()


app = FastAPI(on_startup=[wake_oldest_waiter])


def run_tool(bus):
    bus.put(requests.get(f"http://127.0.0.1:{os.environ['UPSTREAM_PORT']}/6").content)


def stream_chat():
    bus = queue.Queue()
    threading.Thread(target=run_tool, args=(bus,), daemon=True).start()
    while True:
        try:
            packet = bus.get(timeout=0.3)
        except queue.Empty:
            continue
        yield packet
        return


@app.get("/chat")
def chat():
    return StreamingResponse(stream_chat())


@app.get("/health")
def health():
    return "ok"
