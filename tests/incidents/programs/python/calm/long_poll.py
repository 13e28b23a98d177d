"""Each client is answered after 10 s, and asks again."""

import threading

import stage

news = threading.Event()


def handle(connection):
    while connection.recv(999):
        news.wait(10)
        connection.sendall(stage.ANSWER)


def poll(address):
    connections = stage.ask(address, 8)
    yield
    while True:
        for connection in connections:
            connection.recv(999)
            connection.sendall(stage.REQUEST)


start = stage.clients(poll)
start(stage.serve(handle))
stage.await_asleep(handle, 8)
stage.ready()
