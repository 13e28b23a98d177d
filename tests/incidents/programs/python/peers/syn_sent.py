"""Threads connect to a port whose queue is full, because its owner never accepts."""

import socket

import stage


def call():
    with socket.create_connection(address) as connection:
        connection.sendall(stage.REQUEST)
        connection.recv(999)


with stage.listen(backlog=0) as listener:
    stage.outsider(lambda: None)
    address = listener.getsockname()
first = socket.create_connection(address)
for _ in range(2):
    stage.thread(call)
stage.await_asleep(call, 2)
stage.ready()
