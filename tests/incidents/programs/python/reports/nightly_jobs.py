"""Its jobs are done. A scheduler waits for the night, and the main thread for the signal to stop."""

import logging.handlers
import queue
import sched
import signal
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import stage

jobs = queue.Queue()
stopping = threading.Event()


def work():
    while True:
        jobs.get()
        jobs.task_done()


def run_jobs():
    for job in range(8):
        jobs.put(job)
    jobs.join()
    scheduler.enter(86400, 0, run_jobs)


signal.signal(signal.SIGTERM, lambda number, frame: stopping.set())
logging.handlers.QueueListener(queue.Queue(), logging.StreamHandler()).start()
for _ in range(3):
    stage.thread(work)
scheduler = sched.scheduler()
scheduler.enter(0, 0, run_jobs)
stage.thread(scheduler.run)
server = ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler)
stage.thread(server.serve_forever)
print(server.server_port, "serving")
stopping.wait()
