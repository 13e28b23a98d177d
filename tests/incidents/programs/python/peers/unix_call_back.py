"""The only worker asks its child over a unix socket, and the child asks the worker's own port."""

import select
import socket

import stage


def render():
    ours.close()
    port = int(theirs.recv(999))
    theirs.sendall(stage.ask(("127.0.0.1", port), 1)[0].recv(999))


def work():
    while True:
        with listener.accept()[0] as connection:
            connection.recv(999)
            ours.sendall(b"%d" % listener.getsockname()[1])
            connection.sendall(ours.recv(999))


start = stage.clients(stage.asking_once(1))
ours, theirs = socket.socketpair()
stage.child(render)
theirs.close()
listener = stage.listen()
stage.thread(work)
start(listener.getsockname())
stage.await_asleep(work)
# The child's call is in the queue.
select.select([listener], [], [])
stage.ready()
