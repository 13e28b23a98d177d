"""Threads wait in BLPOP on an empty queue."""

import os

import redis

import stage


def connect():
    return redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]))


def consume():
    client = connect()
    while True:
        print(client.blpop("jobs"))


consumers = [stage.thread(consume) for _ in range(4)]
with connect() as observer:
    stage.await_true(lambda: observer.info()["blocked_clients"] == len(consumers))
stage.ready(consumers)
