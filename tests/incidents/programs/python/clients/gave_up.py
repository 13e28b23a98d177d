"""The only worker waits for a future, and the clients close or reset their connections."""

import concurrent.futures
import queue
import socket
import struct
import time

import stage

accepted = queue.Queue()
stock = concurrent.futures.Future()


def work():
    while True:
        connection = accepted.get()
        connection.recv(999)
        connection.sendall(stock.result())


def give_up(address):
    connections = stage.ask(address, 12)
    time.sleep(1)
    for connection in connections[6:]:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    for connection in connections:
        connection.close()
    yield


start = stage.clients(give_up)
stage.thread(work)
start(stage.serve(accepted.put))
stage.await_asleep(work)
stage.ready()
