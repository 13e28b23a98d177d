"""A server keeps the sockets that its clients have closed, until accept fails for lack of descriptors."""

import os
import resource
import signal
import threading
import time

import stage

SERVED = 25
leaked = []
has_run_out = threading.Event()


def accept_and_retry():
    while True:
        try:
            connection = listener.accept()[0]
        except OSError:
            has_run_out.set()
            time.sleep(0.1)
            continue
        connection.recv(999)
        connection.sendall(stage.ANSWER)
        leaked.append(connection)


def shop(address):
    for _ in range(SERVED):
        with stage.ask(address, 1)[0] as connection:
            connection.recv(999)
    yield stage.ask(address, 10)
    signal.pause()


start = stage.clients(shop)
listener = stage.listen()
limit = len(os.listdir("/proc/self/fd")) + SERVED
resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
stage.thread(accept_and_retry)
start(listener.getsockname())
has_run_out.wait()
stage.ready()
