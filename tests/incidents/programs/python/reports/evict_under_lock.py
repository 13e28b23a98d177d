"""FastAPI: a task that evicts old logins has a thread's lock, and calls a function that takes it again."""

import asyncio
import threading

from fastapi import FastAPI

app = FastAPI()
lock = threading.Lock()
logins = set()


def forget(login):
    with lock:
        logins.discard(login)


async def evict():
    while True:
        await asyncio.sleep(0.5)
        with lock:
            for login in list(logins):
                forget(login)


@app.on_event("startup")
async def start():
    app.state.evicting = asyncio.create_task(evict())


@app.get("/login")
async def log_in():
    logins.add(len(logins))
