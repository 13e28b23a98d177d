"""A daemon polls until SIGTERM. Its poller swallows the cancellation, so the shutdown never ends."""

import asyncio
import signal


async def poll():
    while True:
        try:
            await asyncio.sleep(0.5)
        except BaseException:
            print("polling again")


async def stop(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def main():
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    poller = asyncio.create_task(poll())
    print("ready")
    await stopping.wait()
    await stop(poller)


asyncio.run(main())
