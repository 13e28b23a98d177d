"""The pools of real libraries, each with more customers than it can serve, and servers with none."""

import asyncio
import socket
import sqlite3
import struct
import threading

import aiohttp
import aiohttp.web
import anyio
import anyio.to_thread
import asyncpg
import httpx
import sqlalchemy
import sqlalchemy.orm
import urllib3

from staging import HOUR, announce, expect, rest, settle, stay, task, thread

silent = socket.create_server(("127.0.0.1", 0))
URL = f"http://127.0.0.1:{silent.getsockname()[1]}/"
kept = []


async def next_client():
    kept.append(await asyncio.to_thread(silent.accept))


async def greet_as_postgres(reader, writer):
    """It lets anyone in, and answers no query."""
    await reader.read(1024)
    for kind, body in (b"R", bytes(4)), (b"S", b"server_version\x0015.0\x00"), (b"Z", b"I"):
        writer.write(kind + struct.pack("!i", 4 + len(body)) + body)
    kept.append(writer)


async def with_asyncpg():
    server = await asyncio.start_server(greet_as_postgres, "127.0.0.1", 0)
    address = f"postgres://test@127.0.0.1:{server.sockets[0].getsockname()[1]}"
    nested, leaky, hidden = [
        await asyncpg.create_pool(address, ssl=False, min_size=size, max_size=size)
        for size in (2, 1, 1)
    ]

    async def twice():
        async with nested.acquire():
            await nested.acquire()

    connection = await nested.acquire()
    task("queries", query(connection), kind="socket", fd=connection._transport._sock_fd)
    task("twice", twice(), kind="pool", name="asyncpg.Pool", capacity=2, lent=2,
         borrowers=["queries", "twice"])
    await leaky.acquire()
    task("after leak", leaky.fetch("SELECT 1"), kind="pool", resource=id(leaky), lent=1, borrowers=[])
    kept.append(await hidden.acquire())
    task("after hiding", hidden.fetch("SELECT 1"), kind="pool", lent=1, borrowers=None)


async def query(connection):
    await connection.fetch("SELECT 1")


def engine_with(pool_class):
    engine = sqlalchemy.create_engine("sqlite://")
    engine.pool = pool_class(lambda: sqlite3.connect(":memory:"), pool_size=1, max_overflow=1, timeout=HOUR)
    return engine


async def with_sqlalchemy():
    engine = engine_with(sqlalchemy.pool.QueuePool)
    async_engine = engine_with(sqlalchemy.pool.AsyncAdaptedQueuePool)

    def in_session():
        session = sqlalchemy.orm.Session(engine)
        session.connection()
        stay()

    def twice():
        with engine.connect():
            engine.connect()

    async def holds():
        connection = await sqlalchemy.util.greenlet_spawn(async_engine.connect)
        await rest()
        connection.close()

    thread("session", in_session)
    settle()
    pool = {"kind": "pool", "name": "sqlalchemy.QueuePool", "capacity": 2, "lent": 2, "hours": 1}
    thread("connects twice", twice, **pool, borrowers=["connects twice", "session"])
    task("async one", holds())
    task("async two", holds())
    task("async three", holds(), **pool, borrowers=["async one", "async two"])


async def with_http_clients():
    limits = httpx.Limits(max_connections=1)
    client = httpx.Client(limits=limits, timeout=None, trust_env=False)
    async_client = httpx.AsyncClient(limits=limits, timeout=None, trust_env=False)
    blocking = urllib3.PoolManager(maxsize=1, block=True)
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1))
    pool = {"kind": "pool", "capacity": 1, "lent": 1}

    async def get(client):
        await client.get(URL)

    for name, work in ("httpx", lambda: client.get(URL)), ("urllib3", lambda: blocking.request("GET", URL)):
        thread(name, work)
        await next_client()
        thread(f"{name} waits", work, **pool, borrowers=[name])
    for name, own in ("async httpx", async_client), ("aiohttp", session):
        task(name, get(own), kind="socket")
        await next_client()
        task(f"{name} waits", get(own), **pool, borrowers=[name])


async def with_anyio():
    def job(name, then):
        threading.current_thread().name = name
        then()

    limiter = anyio.CapacityLimiter(1)
    task("hands over", anyio.to_thread.run_sync(job, "busy", stay, limiter=limiter),
         kind="future", holder="busy")
    task("limited", anyio.to_thread.run_sync(stay, limiter=limiter),
         kind="pool", name="anyio.CapacityLimiter", capacity=1, lent=1, borrowers=["busy"])
    while "busy" not in [other.name for other in threading.enumerate()]:
        await asyncio.sleep(0)
    await anyio.to_thread.run_sync(job, "idle", int)
    expect("busy", awaits_work=False)
    expect("idle", awaits_work=True)


async def main():
    for stage in with_asyncpg, with_sqlalchemy, with_http_clients, with_anyio:
        await stage()
    listener = socket.create_server(("127.0.0.1", 0))
    task("serves", aiohttp.web._run_app(aiohttp.web.Application(), sock=listener, print=None),
         awaits_work=True)
    announce()
    await rest()


# asyncio.run() would hide a failure, by waiting for the tasks to end.
asyncio.new_event_loop().run_until_complete(main())
