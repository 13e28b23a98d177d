"""Tasks in asyncio's waits, on the loop that the argument names."""

import asyncio
import socket
import sys

from staging import HOUR, announce, expect, rest, task


class Timeout:
    """It has the name of asyncio's class."""

    async def __aenter__(self):
        self._when = 1e6

    async def __aexit__(self, *_):
        pass


class Awaitable:
    def __await__(self):
        for _ in range(2):
            future = asyncio.Future()
            future._asyncio_future_blocking = True
            yield future


async def inside(block, then):
    async with block:
        await then()


async def awaits(awaitable):
    await awaitable


async def in_group(*names):
    async with asyncio.TaskGroup() as group:
        for name in names:
            group.create_task(rest(), name=name)


async def with_own_timer():
    future = asyncio.Future()
    timer = future.get_loop().call_later(HOUR, future.cancel)
    future.add_done_callback(lambda _: timer.cancel())
    await future


def times():
    never = asyncio.Event()
    task("sleeps", asyncio.sleep(2 * HOUR), kind="sleep", hours=2, aged=True, duty="none")
    task("limited", inside(asyncio.timeout(3 * HOUR), never.wait),
         kind="condition", timed=True, hours=3, aged=False)
    task("unlimited", inside(asyncio.timeout(None), never.wait), timed=False, hours=None)
    task("own timer", with_own_timer(), kind="future", timed=True, hours=None)
    task("namesake", inside(Timeout(), never.wait), timed=False)
    task("waits for", asyncio.wait_for(never.wait(), 4 * HOUR), timed=True, hours=4, aged=True)


def joins():
    first, second, done = task("first", rest()), task("second", rest()), asyncio.create_task(asyncio.sleep(0))
    future = asyncio.Future()
    task("awaits task", awaits(first), kind="thread", holder="first")
    task("gathers", awaits(asyncio.gather(first, second)), kind="thread", holder=None)
    task("gathers last", awaits(asyncio.gather(done, second)), kind="thread", holder="second")
    task("gathers futures", awaits(asyncio.gather(future)), kind="future")
    task("waits", asyncio.wait([first], timeout=HOUR), kind="thread", holder="first", hours=1)
    task("group of one", in_group("member"), kind="thread", holder="member")
    task("group of two", in_group("left", "right"), kind="thread", holder=None)
    task("awaits future", awaits(future), kind="future", resource=id(future))
    task("awaits its own class", awaits(Awaitable()), kind="future")


def locks():
    lock, own, permits = asyncio.Lock(), asyncio.Lock(), asyncio.BoundedSemaphore(2)
    task("holds", inside(lock, rest))
    task("wants", inside(lock, rest), kind="lock", holder="holds")
    task("wants its own", inside(own, lambda: inside(own, rest)), holder="wants its own")
    task("borrows", inside(permits, rest))
    task("nested", inside(permits, lambda: inside(permits, rest)), kind="semaphore", name="asyncio.Semaphore",
         capacity=2, lent=2, borrowers=["borrows", "nested"])


async def streams(listener):
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    fd = writer.get_extra_info("socket").fileno()
    task("reads", reader.readline(), kind="socket", fd=fd, sends=False)
    writer.write(bytes(32 << 20))
    task("drains", writer.drain(), kind="socket", fd=fd, sends=True)
    plain = socket.create_connection(listener.getsockname())
    plain.setblocking(False)
    # uvloop's is a coroutine of Cython's.
    facts = {"kind": "socket", "fd": plain.fileno()} if sys.argv[1] == "asyncio" else {"kind": "future"}
    task("receives", awaits(asyncio.get_running_loop().sock_recv(plain, 1)), **facts)


def connects(full):
    first, second = socket.create_connection(full.getsockname()), socket.socket()
    second.setblocking(False)
    if sys.argv[1] == "asyncio":
        task("connects", asyncio.get_running_loop().sock_connect(second, full.getsockname()),
             kind="socket", fd=second.fileno(), sends=True)
    return first


async def main():
    asyncio.current_task().set_name("main")
    expect("main", duty="main")
    listener, full = socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0), backlog=0)
    with listener, full, connects(full):
        times()
        joins()
        locks()
        await streams(listener)
        announce()
        await rest()


if sys.argv[1] == "uvloop":
    import uvloop

with asyncio.Runner(loop_factory=uvloop.new_event_loop if sys.argv[1] == "uvloop" else None) as runner:
    runner.run(main())
