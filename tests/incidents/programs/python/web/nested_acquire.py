"""aiohttp: a handler that has a connection of asyncpg's pool calls a helper that borrows a second."""

import asyncpg
from aiohttp import web

import stage


async def load_customer(pool, number):
    async with pool.acquire() as connection:
        return await connection.fetchval("select $1::int", number)


async def get_order(request):
    pool = request.app["pool"]
    async with pool.acquire() as connection:
        number = await connection.fetchval("select 7 from pg_sleep(0.2)")
        return web.json_response({"customer": await load_customer(pool, number)})


async def make_app():
    app = web.Application()
    app["pool"] = await asyncpg.create_pool()
    app.router.add_get("/order", get_order)
    return app


listener = stage.listen(backlog=128)
web.run_app(make_app(), sock=listener)
