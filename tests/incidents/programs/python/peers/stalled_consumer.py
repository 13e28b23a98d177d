"""A consumer waits for an event that is never set, while the broker goes on sending."""

import socket
import threading
import time

import stage

committed = threading.Event()


def publish(connection):
    while True:
        connection.sendall(b"order\n" * 20)
        time.sleep(0.1)


def consume():
    connection = socket.create_connection(broker)
    while connection.recv(120):
        committed.wait()


broker = stage.serve_outside(publish)
stage.thread(consume)
stage.await_asleep(consume)
stage.ready()
