"""A protocol answers from a future's callback. After a while, nobody completes those futures."""

import asyncio

import stage

is_broken = False
forgotten = []


class Shop(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        price = asyncio.get_running_loop().create_future()
        price.add_done_callback(lambda _: self.transport.write(stage.ANSWER))
        if is_broken:
            forgotten.append(price)
        else:
            price.set_result(1)


async def main():
    server = await asyncio.get_running_loop().create_server(Shop, sock=listener)
    await server.serve_forever()


start = stage.clients(stage.asking_again(8, pause=0.05))
listener = stage.listen()
stage.thread(asyncio.run, main())
start(listener.getsockname())
is_broken = True
stage.await_true(lambda: len(forgotten) == 8)
stage.ready()
