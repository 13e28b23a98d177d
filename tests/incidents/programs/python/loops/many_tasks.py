"""A batch of asyncio tasks, in one state at any size: `many_tasks.py STATE SIZE`."""

import asyncio
import sys


async def culprit(lock):
    async with lock:
        await asyncio.Future()


async def transfer(mine, other):
    async with mine:
        await asyncio.sleep(0)
        async with other:
            pass


def chain(length):
    locks = [asyncio.Lock() for _ in range(length + 1)]
    return [culprit(locks[-1]), *map(transfer, locks, locks[1:])]


def short_chains(count):
    return [job for _ in range(count // 3) for job in chain(2)]


async def produce(queue):
    await queue.put(1)


async def consume(queue):
    while True:
        await queue.get()
        await asyncio.sleep(0.025)


def producers(count):
    queue = asyncio.Queue(2)
    return [consume(queue), *(produce(queue) for _ in range(count))]


async def recurse(depth, lock):
    if depth:
        return await recurse(depth - 1, lock)
    async with lock:
        pass


def deep(depth):
    lock = asyncio.Lock()
    return [culprit(lock), recurse(depth, lock)]


async def follow(future):
    await future


def shared(count):
    future = asyncio.Future()
    return [follow(future) for _ in range(count)]


def places(count):
    permits, scope = asyncio.Semaphore(1), {}
    source = "".join(f"async def f{number}(pool):\n    async with pool: pass\n" for number in range(count))
    exec(compile(source, "generated.py", "exec"), scope)
    return [culprit(permits), *(scope[f"f{number}"](permits) for number in range(count))]


async def reindex(lock):
    async with lock:
        await asyncio.Event().wait()


def two_locks(count):
    stock, index = asyncio.Lock(), asyncio.Lock()
    return [job for _ in range(count) for job in (culprit(stock), reindex(index))]


async def main():
    tasks = [asyncio.create_task(job) for job in globals()[sys.argv[1]](int(sys.argv[2]))]
    # In two turns of the loop, every task has come to its last wait.
    for _ in range(2):
        await asyncio.sleep(0)
    print("ready")
    await asyncio.gather(*tasks)


asyncio.run(main())
