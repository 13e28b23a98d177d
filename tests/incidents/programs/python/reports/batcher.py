"""aiohttp: requests wait for futures, which one task completes in batches, five times a second."""

import asyncio

from aiohttp import web

import stage

pending = asyncio.Queue()


async def run_batches():
    while True:
        batch = [await pending.get()]
        await asyncio.sleep(0.2)
        while not pending.empty():
            batch.append(pending.get_nowait())
        for answer in batch:
            answer.set_result(len(batch))


async def predict(request):
    answer = asyncio.get_running_loop().create_future()
    pending.put_nowait(answer)
    return web.json_response(await answer)


async def make_app():
    app = web.Application()
    app["batches"] = asyncio.create_task(run_batches())
    app.router.add_get("/predict", predict)
    return app


web.run_app(make_app(), sock=stage.listen())
