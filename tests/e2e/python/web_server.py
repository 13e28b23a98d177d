"""Serves HTTP with aiohttp. The path says what the handler does before it answers.

It prints "steady PATH" once a path has kept it at work for a while.
"""

import asyncio
import collections
import time

from aiohttp import web
from choose_loop import run

STEADY_SECONDS = 0.25
spent = collections.Counter()


def count(path, seconds):
    if spent[path] < STEADY_SECONDS <= spent[path] + seconds:
        print("steady", path, flush=True)
    spent[path] += seconds


def compute(milliseconds):
    end = time.monotonic() + milliseconds / 1000
    while time.monotonic() < end:
        sum(range(2000))  # compute


async def answer(request):
    start = time.monotonic()
    if request.path == "/work":
        compute(1)
    elif request.path == "/heavy":
        compute(1500)
    elif request.path == "/short":
        time.sleep(0.003)  # short
    elif request.path == "/slow":
        time.sleep(0.3)  # slow
    count(request.path, time.monotonic() - start)
    return web.Response(text="ok\n")


async def main():
    application = web.Application()
    application.router.add_get("/{path:.*}", answer)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"serving on http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()


run(main())
