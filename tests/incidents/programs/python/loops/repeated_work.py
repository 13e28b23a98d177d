"""An asyncio loop does one kind of work again and again, beside a timer. The argument names the work."""

import asyncio
import contextvars
import select
import sys
import threading
import time


def compute(milliseconds):
    end = time.monotonic() + milliseconds / 1000
    while time.monotonic() < end:
        sum(range(500))


async def idles():
    await asyncio.sleep(0.3)


async def sleeps():
    time.sleep(0.2)


async def locks():
    lock = threading.Lock()
    lock.acquire()
    threading.Timer(0.2, lock.release).start()
    lock.acquire()


async def nests():
    with select.epoll() as other:
        other.poll(0.2)


async def computes():
    compute(400)


async def drips():
    for _ in range(40):
        time.sleep(0.008)


async def enters_contexts():
    for _ in range(300):
        contextvars.copy_context().run(compute, 1)


async def yields(times=500):
    for _ in range(times):
        compute(1)
        await asyncio.sleep(0)


async def crowds():
    await asyncio.gather(*(yields(5) for _ in range(200)))


async def offloads():
    await asyncio.to_thread(time.sleep, 0.2)


def keep_gil():
    sum(range(20_000_000))


async def loses_gil():
    await asyncio.to_thread(keep_gil)


async def tick():
    while True:
        await asyncio.sleep(0.01)


async def repeat(work):
    await work()
    print("ready")
    while True:
        await asyncio.create_task(work(), name=work.__name__)


async def main():
    await asyncio.gather(tick(), repeat(globals()[sys.argv[1]]))


asyncio.run(main())
