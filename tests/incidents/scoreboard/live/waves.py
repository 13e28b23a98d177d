"""Runs cases in waves. All programs of a wave have started before any is dumped, so that none is dumped while
others take the CPUs to start."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from ..cases import Case
from ..errors import Failure
from ..grading import Dump
from .process import interrupted, pause
from .scene import Scene
from .workshop import Workshop

TakeDump = Callable[[Case, int], Dump]
CPUS = len(os.sched_getaffinity(0))


def plan_waves(cases: Sequence[Case], size: int) -> list[list[Case]]:
    sociable = [case for case in cases if not case.alone]
    return ([sociable[first:first + size] for first in range(0, len(sociable), size)]
            + [[case] for case in cases if case.alone])


def run_wave(wave: Sequence[Case], workshop: Workshop, take_dump: TakeDump) -> list[Dump | Failure]:
    all_started, all_dumped = threading.Barrier(len(wave)), threading.Barrier(len(wave))
    turns_to_start, turns_to_dump = threading.Semaphore(2 * CPUS), threading.Semaphore(CPUS + 1)

    def play(scene: Scene) -> Dump:
        try:
            with turns_to_start:
                pause(0)
                scene.start_program()
        finally:
            all_started.wait()
        scene.cause_state()
        pause(scene.case.lasts)
        with turns_to_dump:
            pause(0)
            scene.expect_all_running()
            dump = take_dump(scene.case, scene.program.pid)
        scene.expect_all_running()
        return dump

    def run(scene: Scene) -> Dump | Failure:
        with closing(scene):
            try:
                return play(scene)
            except (Failure, OSError) as failure:
                return Failure(str(failure))
            finally:
                all_dumped.wait()

    scenes = [Scene(case, workshop) for case in wave]
    with ThreadPoolExecutor(len(wave)) as pool:
        try:
            return list(pool.map(run, scenes))
        except KeyboardInterrupt:
            interrupted.set()
            all_started.abort()
            all_dumped.abort()
            raise


def run_live(cases: Sequence[Case], built: Path, jobs: int,
             take_dump: TakeDump) -> Iterator[tuple[Case, Dump | Failure]]:
    with tempfile.TemporaryDirectory(prefix="incidents-", dir="/tmp") as folder:
        workshop = Workshop(Path(folder), built)
        runnable = []
        for case in cases:
            try:
                workshop.provide(case.run)
                runnable.append(case)
            except (Failure, OSError) as failure:
                yield case, Failure(str(failure))
        waves = plan_waves(runnable, jobs)
        for number, wave in enumerate(waves, 1):
            others = f" and {len(wave) - 1} more" if wave[1:] else ""
            print(f"[{number}/{len(waves)}] {wave[0].name}{others}", file=sys.stderr)
            yield from zip(wave, run_wave(wave, workshop, take_dump))
