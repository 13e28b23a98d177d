"""A job runner joins its queue after each round. One job fails, and is never marked as done."""

import queue
import time

import stage

jobs = queue.Queue()


def work():
    while True:
        size = jobs.get()
        try:
            time.sleep(0.1 / size)
            jobs.task_done()
        except ZeroDivisionError:
            print("ready")


def run_round(sizes):
    for size in sizes:
        jobs.put(size)
    jobs.join()


for _ in range(4):
    stage.thread(work)
for smallest in range(3, -9, -1):
    run_round(range(smallest, smallest + 8))
