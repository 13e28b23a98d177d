"""Runs a coroutine on asyncio's own loop, or on uvloop's if the command line ends in "uvloop"."""

import asyncio
import sys

if sys.argv[-1] == "uvloop":
    from uvloop import new_event_loop
else:
    from asyncio import new_event_loop


def run(coroutine):
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(coroutine)
