"""Callbacks that hold a loop and callbacks that do not. The argument names a function to run."""

import asyncio
import concurrent.futures
import contextvars
import gc
import os
import pathlib
import select
import socket
import subprocess
import sys
import threading
import time

from choose_loop import run


def crunch(milliseconds):
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        sum(range(20_000))  # crunch


def nap(seconds=0.3):
    time.sleep(seconds)  # nap


def take():
    lock = threading.Lock()
    lock.acquire()
    lock.acquire(timeout=0.3)  # take


def query(seconds=0.3):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with socket.create_connection(silent.getsockname(), timeout=seconds) as client:
            try:
                client.recv(1)  # query
            except TimeoutError:
                pass


def poll_elsewhere():
    with select.epoll() as other:
        other.poll(0.3)  # poll


def drip():
    for _ in range(100):
        time.sleep(0.004)  # drip


def enter_contexts():
    for _ in range(400):
        contextvars.Context().run(crunch, 1)


def keep_gil():
    sum(range(60_000_000))  # keep GIL


async def call(function, *arguments):
    function(*arguments)


async def take_turns(count):
    for _ in range(count):
        crunch(1)
        await asyncio.sleep(0)


async def lose_gil():
    kept = threading.Event()

    def hog():
        keep_gil()
        kept.set()
        sys.stdin.read()  # a thread that has ended has no name left to read

    threading.Thread(target=hog, name="hog").start()
    while not kept.is_set():
        await asyncio.sleep(0.01)


async def tour():
    await asyncio.to_thread(wait_for_line, "ready")
    for name, *work in [("nap", nap), ("take", take), ("query", query), ("poll", poll_elsewhere),
                        ("crunch", crunch, 400), ("drip", drip), ("contexts", enter_contexts),
                        ("r\u00e9sum\u00e9 \U0001f4a4\x1b[2J", nap)]:
        await asyncio.create_task(call(*work), name=name)
    await asyncio.create_task(call(nap))
    asyncio.get_running_loop().call_soon(nap)
    await asyncio.sleep(0.01)
    await take_turns(400)
    await asyncio.gather(*(take_turns(2) for _ in range(300)))
    await asyncio.to_thread(nap)
    await lose_gil()


async def first():
    nap(1.5)


async def brief():
    nap(0.001)
    query(0.002)
    concurrent.futures.wait([concurrent.futures.Future()], 0.002)  # brief result
    subprocess.run(["sleep", "0.005"], check=True)  # brief child
    await asyncio.sleep(0.1)


async def echo(reader, writer):
    writer.write(await reader.readline())
    writer.close()


async def behave_well():
    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        for _ in range(20):
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"hello\n")
            await reader.readline()
            writer.close()
    await asyncio.gather(*(asyncio.to_thread(nap, 0.005) for _ in range(5)))
    await asyncio.get_running_loop().run_in_executor(None, crunch, 20)
    child = await asyncio.create_subprocess_exec("echo", stdout=subprocess.PIPE)
    await child.communicate()


async def collect():
    gc.disable()
    kept = await asyncio.to_thread(lambda: [[] for _ in range(12_000_000)])
    await asyncio.to_thread(wait_for_line, "ready")
    gc.set_threshold(1, 1, 1)
    gc.enable()
    kept.append([[] for _ in range(100)])
    os._exit(await asyncio.sleep(0.01, 0))


def wait_for_line(word):
    print(word, flush=True)
    sys.stdin.readline()


def are_others_asleep():
    """As in tests/support/quiet.h."""
    own = str(threading.get_native_id())
    return all(") S " in (thread / "stat").read_text()
               for _ in range(3)
               for thread in pathlib.Path("/proc/self/task").iterdir() if thread.name != own)


def stay(has_shape=are_others_asleep):
    """Says "stuck" once the program has its shape, and ends the process with its input."""
    def watch():
        while not has_shape():
            time.sleep(0.001)
        wait_for_line("stuck")
        os._exit(0)

    threading.Thread(target=watch, name="input").start()


def is_in(function):
    return sys._current_frames()[threading.main_thread().ident].f_code is function.__code__


async def await_reply(reply):
    await reply  # reply


async def handle(reply):
    await await_reply(reply)


async def consume(queue):
    await queue.get()  # consume


async def idle():
    reply = asyncio.get_running_loop().create_future()
    queue = asyncio.Queue()
    tasks = [asyncio.create_task(handle(reply), name="handler") for _ in range(40)]
    tasks += [asyncio.create_task(consume(queue), name="consumer") for _ in range(7)]
    for _ in range(3):
        threading.Thread(target=threading.Event().wait, name="spare").start()
    await asyncio.to_thread(len, tasks)
    stay()
    await reply


async def sleep():
    victims = [asyncio.create_task(take_turns(10**9), name="victim") for _ in range(5)]
    await asyncio.sleep(0)
    stay(lambda: is_in(nap) and are_others_asleep())
    await asyncio.create_task(call(nap, 3600), name="sleeper")
    await asyncio.gather(*victims)


async def spin():
    stay(lambda: is_in(crunch))
    crunch(3_600_000)


async def take_both(first_lock, second_lock):
    async with first_lock:
        await asyncio.sleep(0)
        async with second_lock:  # both
            pass


async def task_locks():
    left, right = asyncio.Lock(), asyncio.Lock()
    tasks = [asyncio.create_task(take_both(left, right), name="debit"),
             asyncio.create_task(take_both(right, left), name="credit")]
    stay()
    await asyncio.gather(*tasks)


def take_both_on_thread(first_lock, second_lock, barrier):
    with first_lock:
        barrier.wait()
        with second_lock:  # both on thread
            pass


async def thread_locks():
    left, right, barrier = threading.Lock(), threading.RLock(), threading.Barrier(2)
    threading.Thread(target=take_both_on_thread, args=(left, right, barrier), name="debit").start()
    threading.Thread(target=take_both_on_thread, args=(right, left, barrier), name="credit").start()
    stay()
    await asyncio.Event().wait()


async def await_under(lock):
    with lock:
        await asyncio.sleep(0.01)  # await under lock


async def await_under_lock():
    lock = threading.Lock()
    stay()
    await asyncio.gather(*(asyncio.create_task(await_under(lock), name=name) for name in ("owner", "next")))


async def refresh(lock, reply):
    async with lock:
        await reply  # refresh


async def task_line():
    lock, reply = asyncio.Lock(), asyncio.get_running_loop().create_future()
    stay()
    await asyncio.gather(*(refresh(lock, reply) for _ in range(30)))


def fork_worker():
    child = os.fork()
    if child == 0:
        run(first())
        os._exit(0)
    os.waitpid(child, 0)


def on_thread():
    thread = threading.Thread(target=contextvars.Context().run, args=(run, tour()), name="worker")
    thread.start()
    thread.join()


work = globals()[sys.argv[1]]()
if work is not None:
    run(work)
