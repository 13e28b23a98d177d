"""A program in a process group of its own, with its output in a file."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import Failure

PATIENCE_SECONDS = 120
# Set when the user gives up, so that no case goes on waiting.
interrupted = threading.Event()


def pause(seconds: float) -> None:
    if interrupted.wait(seconds):
        raise Failure("interrupted")


def family_of(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                for child in (task / "children").read_text().split():
                    yield from family_of(int(child))


class Process:
    def __init__(self, command: str, log: Path, environment: Mapping[str, str], user: str | None = None,
                 last_signal: signal.Signals = signal.SIGKILL) -> None:
        self.command, self.log, self.last_signal = command, log, last_signal
        self.read_up_to = 0
        as_user = [f"--reuid={user}", "--regid=nogroup", "--clear-groups"] if user else []
        with log.open("wb") as output:
            self.child = subprocess.Popen(
                ["setpriv", *as_user, f"--pdeathsig={last_signal.name}", "sh", "-c", f"exec {command}"],
                cwd=log.parent, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output,
                bufsize=0, start_new_session=True)
        self.pid = self.child.pid

    def status(self) -> int | None:
        """It leaves the process unreaped, so that its id cannot pass to another before `end`."""
        ended = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return None if ended is None else ended.si_status

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def failure(self, what: str) -> Failure:
        return Failure("\n".join([f"`{self.command}` {what}", *self.output().splitlines()[-12:]]))

    def expect_running(self) -> None:
        if (status := self.status()) is not None:
            raise self.failure(f"ended early, with status {status}")

    def polls(self, awaited: str) -> Iterator[None]:
        limit = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < limit:
            yield
            pause(0.05)
        raise self.failure(f"did not {awaited} in {PATIENCE_SECONDS} s")

    def await_line(self, pattern: str) -> re.Match[str]:
        """Waits for a whole line that matches, after the one that was awaited last."""
        polls = self.polls(f"say '{pattern}'")
        while True:
            next(polls)
            for line in self.output().split("\n")[self.read_up_to:-1]:
                self.read_up_to += 1
                if match := re.search(pattern, line):
                    return match
            self.expect_running()

    def await_success(self) -> None:
        polls = self.polls("end")
        while (status := self.status()) is None:
            next(polls)
        if status != 0:
            raise self.failure(f"failed with status {status}")

    def send_line(self) -> None:
        assert self.child.stdin
        self.child.stdin.write(b"\n")

    def end(self) -> None:
        """Also ends the descendants that have left the group, as those of PostgreSQL and Spark do."""
        family = []
        for pid in family_of(self.pid):
            with suppress(ProcessLookupError):
                family.append(os.pidfd_open(pid))

        def tell_family(number: int) -> None:
            for member in family:
                with suppress(ProcessLookupError):
                    signal.pidfd_send_signal(member, number)

        if self.last_signal != signal.SIGKILL:
            tell_family(signal.SIGCONT)
            os.kill(self.pid, self.last_signal)
            has_ended(family[0], seconds=10)
        os.killpg(self.pid, signal.SIGKILL)
        tell_family(signal.SIGKILL)
        for member in family:
            has_ended(member, seconds=10)
            os.close(member)
        self.child.communicate()


def has_ended(process: int, seconds: int) -> bool:
    watch = select.poll()
    watch.register(process, select.POLLIN)
    return bool(watch.poll(seconds * 1000))
