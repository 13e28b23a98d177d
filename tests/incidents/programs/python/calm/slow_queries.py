"""Clients ask again and again, and each answer takes a query of 4 s."""

import socket
import time

import stage


def run_queries(connection):
    while connection.recv(999):
        time.sleep(4)
        connection.sendall(b"rows")


def handle(connection):
    link = socket.create_connection(database)
    while connection.recv(999):
        link.sendall(b"SELECT")
        link.recv(999)
        connection.sendall(stage.ANSWER)


database = stage.serve_outside(run_queries)
start = stage.clients(stage.asking_again(4))
start(stage.serve(handle))
stage.ready()
