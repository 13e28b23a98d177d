"""Threads in the standard library's waits."""

import logging
import queue
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

from staging import HOUR, announce, expect, settle, stay, thread


def inside(block, then, *arguments):
    with block:
        then(*arguments)


def waits():
    event, jobs, condition = threading.Event(), queue.Queue(), threading.Condition()
    thread("event", event.wait, kind="condition", resource=id(event), timed=False, hours=None)
    thread("timed event", event.wait, 2 * HOUR, kind="condition", resource=id(event), timed=True, hours=2)
    thread("queue", jobs.get, True, 3.0 * HOUR, kind="queue", resource=id(jobs), hours=3, awaits_work=False)
    thread("condition", inside, condition, condition.wait, HOUR, resource=id(condition), hours=1)
    joined = thread("joined", stay, duty="none")
    thread("joins", joined.join, kind="thread", holder="joined")
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    thread("child", child.wait, kind="child", timed=False)


def locks():
    plain, own, other, reentrant, lost = (threading.Lock(), threading.Lock(), threading.Lock(),
                                          threading.RLock(), threading.RLock())
    handler = logging.StreamHandler()
    handler.emit = lambda record: stay()
    record = logging.makeLogRecord({})
    released = threading.Lock()
    thread("holds", inside, plain, stay)
    thread("acquired", lambda: (reentrant.acquire(), stay()))
    thread("emits", handler.handle, record)
    thread("has let go", inside, released, threading.Condition(released).wait)
    settle()
    released.acquire()
    thread("wants", inside, plain, stay, kind="lock", name="threading.Lock", holder="holds")
    thread("wants reentrant", reentrant.acquire, name="threading.RLock", holder="acquired")
    thread("logs", handler.handle, record, kind="lock", holder="emits")
    thread("wants released", inside, released, stay, kind="lock", holder=None)
    thread("wants its own", inside, own, inside, own, stay, kind="lock", holder="wants its own")
    thread("only holds", inside, other, queue.SimpleQueue().get, kind="queue", holder=None)
    # It is the last to start, so no other thread gets its id.
    ending = threading.Event()
    loser = threading.Thread(target=lambda: (lost.acquire(), ending.wait()))
    loser.start()
    settle()
    thread("wants lost", lost.acquire, kind="lock", holder=None, ended_holder=True)
    return lambda: (ending.set(), loser.join())


def semaphores():
    bounded, by_hand = threading.BoundedSemaphore(2), threading.BoundedSemaphore(2)
    plain = threading.Semaphore(1)
    by_hand.acquire()
    for name, semaphore in ("one", bounded), ("plain", plain), ("half", by_hand):
        thread(name, inside, semaphore, stay)
    settle()
    thread("nested", inside, bounded, inside, bounded, stay, kind="semaphore", resource=id(bounded),
           capacity=2, lent=2, borrowers=["nested", "one"])
    thread("wants plain", plain.acquire, kind="semaphore", capacity=None, borrowers=["plain?"])
    thread("wants half", by_hand.acquire, lent=2, borrowers=None)


def workers():
    busy, idle = ThreadPoolExecutor(1, "busy"), ThreadPoolExecutor(1, "idle")
    futures = [busy.submit(queue.SimpleQueue().get) for _ in range(4)]
    busy.shutdown(wait=False)
    idle.submit(int).result()
    expect("busy_0", work_queue="ThreadPoolExecutor", backlog=3, awaits_work=False)
    expect("idle_0", work_queue="ThreadPoolExecutor", backlog=0, awaits_work=True, kind="queue")
    thread("result", futures[0].result, HOUR, kind="future", hours=1, holder="busy_0")

    pools = ThreadPool(1), ThreadPool(1)
    pools[0]._pool[0].name, pools[1]._pool[0].name = "busy worker", "idle worker"
    pools[0].apply(int)
    for _ in range(3):
        pools[0].apply_async(queue.SimpleQueue().get)
    expect("busy worker", work_queue="ThreadPool", backlog=2, completed=1, awaits_work=False)
    expect("idle worker", backlog=0, awaits_work=True)
    for helper in pools[0]._worker_handler, pools[0]._task_handler, pools[0]._result_handler:
        expect(helper.name, awaits_work=True)

    server = socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler)
    thread("server", server.serve_forever, HOUR, awaits_work=True)
    return idle, pools


def _worker(work_queue):
    """It has the name of the executor's function."""
    while True:
        work_queue.get()


thread("namesake", _worker, queue.SimpleQueue(), awaits_work=False, work_queue=None)
waits()
semaphores()
kept = workers()
announce(after=locks())
expect("MainThread", duty="main")
stay()
