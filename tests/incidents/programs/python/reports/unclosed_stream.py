"""FastAPI: a proxy reads the status of a streamed response and never closes it, so its pool runs dry."""

import os

import httpx
from fastapi import FastAPI

app = FastAPI()
client = httpx.AsyncClient(base_url=f"http://127.0.0.1:{os.environ['UPSTREAM_PORT']}", timeout=None,
                           limits=httpx.Limits(max_connections=4))


async def probe_origin():
    response = await client.send(client.build_request("GET", "/0.01"), stream=True)
    return response.status_code


@app.get("/file")
async def get_file():
    return {"status": await probe_origin()}
