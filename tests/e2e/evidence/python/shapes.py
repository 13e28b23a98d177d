"""Each function waits at one call, whose shape is the same in every release."""

import asyncio
import queue
import threading

from staging import announce, expect, rest, task, thread

threads, coroutines = [], []
never = threading.Event()


def shape(flags, **facts):
    def add(function):
        is_coroutine = function.__code__.co_flags & 0x80
        (coroutines if is_coroutine else threads).append((function, dict(facts, shape=flags)))

    return add


def work(*_):
    return True


@shape("")
def alone(jobs):
    never.wait()


@shape("goes_on uses_result")
def then_works(jobs):
    work(never.wait())


@shape("")
def returned_through_cleanup(jobs):
    with threading.Lock():
        try:
            return never.wait()
        finally:
            pass


@shape("in_loop loop_can_end loop_calls_more uses_result")
def primes_its_loop(jobs):
    job = never.wait()
    while job:
        work(job)
        job = never.wait()


@shape("in_loop loop_calls_more uses_result")
def serves(jobs):
    while True:
        work(jobs.get())


@shape("in_loop loop_calls_more uses_result")
def serves_with_handlers(jobs):
    while True:
        try:
            job = jobs.get()
        except queue.Empty:
            continue
        except OSError:
            break
        if job is None:
            continue
        if job == "bad":
            raise ValueError(job)
        work(job)


@shape("in_loop loop_can_end loop_calls_more goes_on uses_result")
def serves_until_none(jobs):
    while True:
        job = jobs.get()
        if job is None:
            break
        work(job)
    work()


@shape("in_loop loop_can_end goes_on uses_result")
def first_test(jobs):
    while not never.wait():
        pass
    work()


@shape("in_loop loop_can_end loop_calls_more uses_result")
def later_test(jobs):
    while jobs and (job := jobs.get()) is not None:
        if job % 2:
            continue
        work(job)


@shape("in_loop loop_can_end in_outer_loop goes_on")
def guard_in_endless_loop(jobs):
    items = []
    while True:
        while not items:
            never.wait()
        work(items.pop())


@shape("in_loop loop_calls_more uses_item")
def works_on_item(jobs):
    while True:
        first, second = jobs.get(), work()
        derived = first + 5000
        never.wait(derived if second else 6000)


@shape("in_loop loop_calls_more uses_result")
def item_of_last_round(jobs):
    job = None
    while True:
        job = jobs.get(True, job and 5000)
        work(job)


@shape("in_loop loop_can_end uses_item")
def works_on_each(jobs):
    for event in [never]:
        event.wait()


@shape("in_loop loop_can_end loop_calls_more uses_result")
def iterates(jobs):
    for job in iter(jobs.get, None):
        work(job)


@shape("in_loop in_outer_loop uses_outer_item")
def works_on_outer_item(jobs):
    while True:
        try:
            event = work() and never
            while True:
                event.wait()
        except OSError:
            pass


@shape("in_loop loop_can_end loop_calls_more")
def retries_in_handler(jobs):
    while True:
        try:
            return int("no number")
        except ValueError:
            never.wait()


# Its test ends it only to raise again.
@shape("in_loop loop_calls_more")
def drains_after_failure(jobs):
    try:
        int("no number")
    finally:
        while jobs:
            if not jobs.empty() and work(jobs.get()):
                continue
            never.wait()


@shape("goes_on uses_result gives_back")
def borrows_from_queue(jobs):
    slots = queue.Queue()
    slot = slots.get()
    try:
        work(slot)
    finally:
        slots.put(slot)


@shape("goes_on uses_result")
def passes_to_other_queue(jobs):
    slots = queue.Queue()
    slot = slots.get()
    jobs.put(slot)


@shape("goes_on gives_back")
def borrows_in_block(jobs):
    with threading.Semaphore(0):
        work()


@shape("goes_on gives_back")
def borrows_by_calls(jobs):
    permits = threading.Semaphore(0)
    permits.acquire()
    permits.release()


@shape("in_loop loop_calls_more uses_result", kind="queue")
def serves_from_c(jobs):
    simple = queue.SimpleQueue()
    for number in range(500):
        simple.put(number)
    while True:
        work(simple.get())


@shape("", outer_shape="in_loop loop_calls_more uses_result")
def through_helper(jobs):
    def fetch():
        return jobs.get()

    while True:
        work(fetch())


@shape("", shapes=48)
def deep(jobs):
    def descend(depth):
        return descend(depth - 1) if depth else never.wait()

    descend(100)


# Its jumps and its last variable need EXTENDED_ARG.
exec(
    '@shape("in_loop loop_can_end loop_calls_more uses_item")\ndef long(jobs):\n while jobs:\n'
    + "".join(f"  v{number} = work({number})\n" for number in range(300))
    + "  never.wait(v299 and None)\n"
)


@shape("")
async def awaits_once(jobs):
    await asyncio.Event().wait()


@shape("")
async def returns_awaited(jobs):
    async with asyncio.Lock():
        return await asyncio.Future()


@shape("in_loop")
async def only_sleeps(jobs):
    while True:
        await asyncio.sleep(5000)


@shape("in_loop loop_calls_more uses_result")
async def serves_awaiting(jobs):
    while True:
        try:
            async with asyncio.Lock():
                job = await jobs.get()
        except OSError:
            continue
        await asyncio.sleep(0, job)


@shape("in_loop loop_can_end goes_on uses_result")
async def awaits_in_test(jobs):
    event = asyncio.Event()
    while not await event.wait():
        pass
    work()


async def feed(jobs):
    while True:
        yield await jobs.get()


@shape("in_loop uses_result", outer_shape="in_loop loop_can_end loop_calls_more uses_result")
async def fetches_in_async_for(jobs):
    async for job in feed(jobs):
        work(job)


@shape("in_loop loop_can_end uses_item")
async def works_in_async_for(jobs):
    async for job in feed(jobs):
        await asyncio.sleep(job + 5000)


@shape("goes_on gives_back")
async def borrows_in_async_block(jobs):
    async with asyncio.Semaphore(0):
        work()


def filled(jobs):
    """So many rounds have the interpreter specialize the code."""
    for number in range(500):
        jobs.put_nowait(number)
    return jobs


async def main():
    for function, facts in threads:
        thread(function.__name__, function, filled(queue.Queue()), **facts)
    jobs = [filled(asyncio.Queue()) for _ in coroutines]
    for (function, facts), own in zip(coroutines, jobs):
        task(function.__name__, function(own), **facts)
    expect("MainThread", duty="main")
    announce()
    await rest()


asyncio.run(main())
