"""A job may make 10 calls in each window of 5 s. Its limiter sleeps with its lock until the window ends."""

import asyncio
import os
import time

import httpx


class Limiter:
    def __init__(self, calls, seconds):
        self.calls, self.seconds, self.used, self.reset, self.lock = calls, seconds, 0, 0, asyncio.Lock()

    async def take(self):
        async with self.lock:
            if self.used == self.calls:
                await asyncio.sleep(self.reset - time.monotonic())
            if time.monotonic() >= self.reset or self.used == self.calls:
                self.used, self.reset = 0, time.monotonic() + self.seconds
            self.used += 1


async def fetch_page(client, limiter, page):
    await limiter.take()
    await client.get(f"http://127.0.0.1:{os.environ['UPSTREAM_PORT']}/0.05")
    if page == 9:
        print("ready")


async def main():
    limiter = Limiter(10, 5)
    async with httpx.AsyncClient() as client:
        await asyncio.gather(*(fetch_page(client, limiter, page) for page in range(600)))


asyncio.run(main())
