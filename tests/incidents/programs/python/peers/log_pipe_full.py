"""A worker logs to a pipe, whose only reader is stopped."""

import os
import select
import signal
import time

import stage

read_end, write_end = os.pipe()


def ship_logs():
    while os.read(read_end, 4096):
        pass


def work():
    while True:
        os.write(write_end, b"served one request\n" * 20)
        time.sleep(0.002)


shipper = stage.outsider(ship_logs)
os.close(read_end)
stage.thread(work)
os.kill(shipper, signal.SIGSTOP)
stage.await_true(lambda: not select.select([], [write_end], [], 0)[1])
stage.await_asleep(work)
stage.ready()
