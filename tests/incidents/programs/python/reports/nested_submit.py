"""FastAPI: each task of a shared executor submits its parts to that executor, and waits for them."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from fastapi import FastAPI

app = FastAPI()
executor = ThreadPoolExecutor(4)


def exchange():
    time.sleep(0.5)
    parts = [executor.submit(time.sleep, 0.05) for _ in range(2)]
    for part in parts:
        part.result()


@app.get("/exchange")
async def get_exchange():
    await asyncio.wrap_future(executor.submit(exchange))
