"""Starts named threads and tasks, and says what a snapshot must find in each. None stands for unknown."""

import asyncio
import json
import os
import threading
import time

HOUR = 3600
expected = {}
tasks = []


def expect(actor, /, **facts):
    expected.setdefault(actor, {}).update(facts)


def thread(actor, work, /, *arguments, **facts):
    expect(actor, **facts)
    started = threading.Thread(target=work, args=arguments, name=actor, daemon=True)
    started.start()
    return started


def task(actor, coroutine, /, **facts):
    expect(actor, **facts)
    tasks.append(asyncio.create_task(coroutine, name=actor))
    return tasks[-1]


def stay():
    time.sleep(HOUR)


async def rest():
    await asyncio.sleep(HOUR)


def states_of_others():
    states = {}
    for other in threading.enumerate():
        if other is not threading.current_thread():
            try:
                with open(f"/proc/self/task/{other.native_id}/status") as status:
                    states[other] = [line for line in status if line.startswith(("State", "voluntary"))]
            except OSError:
                states[other] = ["State: ending"]
    return states


def settle():
    """Returns once the other threads are all asleep. One that waits for the GIL wakes every 5 ms."""
    while True:
        before = states_of_others()
        time.sleep(0.02)
        if before == states_of_others() and all("sleeping" in state[0] for state in before.values()):
            return


def announce(after=lambda: None):
    """Says from another thread that all is ready, so that this one can go into a wait of its own."""

    def say():
        after()
        settle()
        os.write(1, f"{json.dumps(expected)}\nready\n".encode())
        stay()

    threading.Thread(target=say, daemon=True).start()
