"""Workers have asked a broker for their next job, and there is none."""

import socket

import stage


def hold(connection):
    while connection.recv(999):
        pass


def work():
    connection = socket.create_connection(broker)
    while True:
        connection.sendall(b"BLPOP jobs 0\r\n")
        print(connection.recv(999))


broker = stage.serve_outside(hold)
for _ in range(4):
    stage.thread(work)
stage.await_asleep(work, 4)
stage.ready()
