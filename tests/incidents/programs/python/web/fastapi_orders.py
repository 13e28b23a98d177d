"""FastAPI: a handler reads a table, through asyncpg's pool of five."""

import asyncpg
from fastapi import FastAPI

app = FastAPI()


@app.on_event("startup")
async def connect():
    app.state.pool = await asyncpg.create_pool(min_size=1, max_size=5)


@app.get("/orders")
async def orders():
    async with app.state.pool.acquire() as connection:
        return await connection.fetchval("select * from orders")
