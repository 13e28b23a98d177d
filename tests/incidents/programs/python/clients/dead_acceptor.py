"""The thread that accepts ends, as after an exception, and clients fill the listener's queue."""

import signal
import socket

import stage

BACKLOG = 4


def accept_until_error():
    listener.accept()[0].close()


def overflow(address):
    # One is accepted, and the queue takes one more than its backlog.
    connections = stage.ask(address, BACKLOG + 2)
    for _ in range(2):
        connections.append(socket.socket())
        connections[-1].setblocking(False)
        connections[-1].connect_ex(address)
    yield
    signal.pause()


start = stage.clients(overflow)
listener = stage.listen(BACKLOG)
acceptor = stage.thread(accept_until_error)
start(listener.getsockname())
acceptor.join()
stage.ready()
