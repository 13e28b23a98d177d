"""FastAPI: a limit made for threads blocks the loop, on which those who have its permits must finish."""

import asyncio
import threading

from fastapi import FastAPI

app = FastAPI()
permits = threading.Semaphore(4)


@app.get("/logs")
async def fetch_logs():
    with permits:
        await asyncio.sleep(1)
