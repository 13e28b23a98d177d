"""Clients send a line every 20 s, and expect no answer."""

import time

import stage


def handle(connection):
    while connection.recv(999):
        pass


def report(address):
    connections = stage.ask(address, 8)
    yield
    while True:
        time.sleep(20)
        for connection in connections:
            connection.sendall(b"load 1\n")


start = stage.clients(report)
start(stage.serve(handle))
stage.await_asleep(handle, 8)
stage.ready()
