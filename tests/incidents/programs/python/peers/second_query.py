"""A database answers BEGIN, and never the next query. The argument is the seconds between the two."""

import socket
import sys
import time

import stage

pause = float(sys.argv[1])


def answer_once(connection):
    connection.recv(999)
    connection.sendall(b"begun")
    while connection.recv(999):
        pass


def handle(connection):
    connection.recv(999)
    link = socket.create_connection(database)
    link.sendall(b"BEGIN")
    link.recv(999)
    if pause:
        time.sleep(pause)
    link.sendall(b"UPDATE")
    connection.sendall(link.recv(999))


database = stage.serve_outside(answer_once)
start = stage.clients(stage.asking_once(4))
start(stage.serve(handle))
stage.await_asleep(handle, 4)
stage.ready()
