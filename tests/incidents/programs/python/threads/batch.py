"""A batch program whose threads all hang. The argument names how."""

import fcntl
import os
import socket
import sys
import threading

import stage

THREADS = 20


def start_hanging(work, count, *arguments):
    threads = [stage.thread(work, *arguments) for _ in range(count)]
    stage.await_asleep(work, count)
    return threads


def append_to_ledger():
    with open("ledger", "a") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        ledger.write("paid\n")


def file_lock():
    with open("ledger", "a") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        stage.outsider(lambda: None)
    return start_hanging(append_to_ledger, THREADS)


def load_page(cache_is_warm):
    cache_is_warm.wait()
    print("loaded")


def event():
    return start_hanging(load_page, THREADS, threading.Event())


def ask_agent():
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect("agent.socket")
        agent.sendall(b"sign")
        return agent.recv(999)


def ignore(connection):
    while connection.recv(999):
        pass


def unix_reply():
    with socket.create_server("agent.socket", family=socket.AF_UNIX) as listener:
        stage.outsider(stage.accept_all, listener, ignore)
    return start_hanging(ask_agent, THREADS)


def transfer(first, second, both_hold_one):
    with first:
        both_hold_one.wait()
        with second:
            pass


def fetch_rates():
    with socket.create_connection(("127.0.0.1", int(os.environ["UPSTREAM_PORT"]))) as partner:
        partner.sendall(b"GET /never HTTP/1.1\r\n\r\n")
        return partner.recv(999)


def deadlock_and_silent_peer():
    locks, both_hold_one = (threading.Lock(), threading.Lock()), threading.Barrier(2)
    transfers = [stage.thread(transfer, *order, both_hold_one) for order in (locks, locks[::-1])]
    stage.await_asleep(transfer, 2)
    return transfers + start_hanging(fetch_rates, 6)


stage.ready(globals()[sys.argv[1]]())
