"""FastAPI: a helper that is meant for threads is called on the loop, and waits for that loop."""

import asyncio

from fastapi import FastAPI

app = FastAPI()


async def publish(topic):
    await asyncio.sleep(0.01)
    return topic


def publish_and_wait(loop, topic):
    return asyncio.run_coroutine_threadsafe(publish(topic), loop).result()


@app.get("/order")
async def place_order():
    return publish_and_wait(asyncio.get_running_loop(), "orders")
