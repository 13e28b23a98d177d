"""Handlers wait for an event before their first answer. TLS 1.3's session tickets are the last bytes sent."""

import threading
import time

import stage

server, client = stage.tls_contexts()
warmed_up = threading.Event()


def handle(connection):
    time.sleep(0.02)
    connection = server.wrap_socket(connection, server_side=True)
    connection.recv(999)
    warmed_up.wait()
    connection.sendall(stage.ANSWER)


start = stage.clients(stage.asking_once(2, client.wrap_socket))
start(stage.serve(handle))
stage.await_asleep(handle, 2)
stage.ready()
