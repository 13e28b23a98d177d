"""Handlers wait on queues of their own for replies that a worker drops."""

import queue

import stage

orders = queue.Queue()


def price():
    while True:
        orders.get()


def handle(connection):
    replies = queue.Queue()
    orders.put((connection.recv(999), replies))
    while True:
        connection.sendall(replies.get())


start = stage.clients(stage.asking_once(8))
stage.thread(price)
start(stage.serve(handle))
stage.await_asleep(handle, 8)
stage.ready()
