"""An asyncio service whose handlers hold their loop in four ways. scripts/demo.sh traces it."""

import asyncio
import socket
import threading
import time
from collections.abc import Awaitable, Callable

inventory = socket.create_server(("127.0.0.1", 0))


def serve_inventory() -> None:
    while True:
        with inventory.accept()[0] as connection:
            time.sleep(0.08)
            connection.sendall(b"7\n")


async def check_stock() -> None:
    with socket.create_connection(inventory.getsockname()) as connection:
        connection.recv(16)


async def retry_payment() -> None:
    time.sleep(0.05)


async def render_report() -> None:
    sorted(str(number * number) for number in range(600_000))


async def import_prices() -> None:
    for _ in range(30):
        time.sleep(0.005)


async def repeat(handler: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(1.2)
        await handler()


async def main() -> None:
    threading.Thread(target=serve_inventory, daemon=True).start()
    async with asyncio.TaskGroup() as tasks:
        for handler in (check_stock, retry_payment, render_report, import_prices):
            tasks.create_task(repeat(handler), name=handler.__name__.replace("_", "-"))
        print("serving", flush=True)


asyncio.run(main())
