"""Clients keep their connections after an answer. Others have sent nothing, or half a request."""

import signal
import socket

import stage


def handle(connection):
    while data := connection.recv(999):
        if data.endswith(b"\r\n\r\n"):
            connection.sendall(stage.ANSWER)


def browse(address):
    quiet = [socket.create_connection(address) for _ in range(4)]
    for connection in quiet[2:]:
        connection.sendall(stage.REQUEST[:8])
    yield stage.ask(address, 8)
    signal.pause()


start = stage.clients(browse)
start(stage.serve(handle))
stage.await_asleep(handle, 12)
stage.ready()
