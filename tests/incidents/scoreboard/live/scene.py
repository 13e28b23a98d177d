"""One case's program, and the peers, clients and limits around it. None of those descends from it."""

import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..cases import Case
from ..errors import Failure
from .process import Process
from .workshop import Workshop


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def mount_of(*filters: str) -> Path | None:
    found = subprocess.run(["findmnt", "--noheadings", "--first-only", "--output=target", *filters],
                           capture_output=True, text=True).stdout.strip()
    return Path(found) if found else None


class Scene(ExitStack):
    program: Process

    def __init__(self, case: Case, workshop: Workshop) -> None:
        super().__init__()
        self.case = case
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="", dir=workshop.folder)))
        self.folder.chmod(0o755)
        self.environment = workshop.environment | {"HOME": str(self.folder), "TMPDIR": str(self.folder)}
        self.after_processes = self.enter_context(ExitStack())
        self.lasting: list[Process] = []
        self.launched = 0

    def start_program(self) -> None:
        for step in self.case.before:
            self.take(step)
        self.program = self.launch_lasting(self.case.run)
        self.environment["PID"] = str(self.program.pid)
        if ports := self.program.await_line(self.case.ready).groups():
            self.environment["PORT"] = ports[0]

    def cause_state(self) -> None:
        for step in self.case.then:
            self.take(step)

    def expect_all_running(self) -> None:
        for process in self.lasting:
            process.expect_running()

    def take(self, step: str) -> None:
        match step.partition(" ")[::2]:
            case ("run", command):
                self.launch(command).await_success()
            case ("start", command):
                self.launch_lasting(command).await_line("^ready$")
            case ("postgres", ""):
                self.start_postgres()
            case ("redis", ""):
                self.environment["REDIS_PORT"] = str(free_port())
                server = self.launch_lasting("redis-server --bind 127.0.0.1 --port $REDIS_PORT --save ''")
                server.await_line("Ready to accept connections")
            case ("upstream", ""):
                self.environment["UPSTREAM_PORT"] = self.launch_lasting("upstream").await_line(r"^\d+$")[0]
            case ("tell", "") if "PID" in self.environment:
                self.program.send_line()
            case ("await", pattern) if "PID" in self.environment:
                self.program.await_line(pattern)
            case ("quota", cpus) if "PID" in self.environment and re.fullmatch(r"\d*\.?\d+", cpus):
                self.limit_cpu(float(cpus))
            case ("freeze", "") if "PID" in self.environment:
                self.freeze()
            case _:
                raise Failure(f"'{step}' is no step that can be taken here")

    def launch(self, command: str, user: str | None = None,
               last_signal: signal.Signals = signal.SIGKILL) -> Process:
        self.launched += 1
        process = Process(command, self.folder / f"{self.launched}.log", self.environment, user, last_signal)
        self.callback(process.end)
        return process

    def launch_lasting(self, command: str) -> Process:
        self.lasting.append(self.launch(command))
        return self.lasting[-1]

    def start_postgres(self) -> None:
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        if not versions:
            raise Failure("PostgreSQL is not installed")
        (self.folder / "database").mkdir()
        # It refuses to run as root.
        shutil.chown(self.folder / "database", "nobody")
        self.launch(f"{versions[-1]}/initdb --no-sync --auth=trust --username=tickets database",
                    "nobody").await_success()
        self.environment |= {"PGHOST": "127.0.0.1", "PGPORT": str(free_port()), "PGUSER": "tickets",
                             "PGDATABASE": "postgres"}
        # SIGKILL would leave its shared memory behind.
        server = self.launch(f"{versions[-1]}/postgres -D database -h $PGHOST -k '' -F --shared_buffers=8MB",
                             "nobody", signal.SIGQUIT)
        server.await_line("ready to accept connections")
        self.lasting.append(server)
        self.environment["POSTGRES_PID"] = str(server.pid)

    def join_own_group(self, controller: str) -> tuple[Path, bool]:
        """Returns the control group's folder, and whether it is of version 1."""
        old = mount_of("--types=cgroup", f"--options={controller}")
        mount = old or mount_of("--types=cgroup2")
        if mount is None:
            raise Failure("no control groups are mounted")
        group = mount / f"pintrace-incident-{self.program.pid}"
        group.mkdir()
        self.after_processes.callback(group.rmdir)
        (group / "cgroup.procs").write_text(str(self.program.pid))
        return group, old is not None

    def limit_cpu(self, cpus: float) -> None:
        group, is_old = self.join_own_group("cpu")
        # Of the default period, which is 100 ms.
        (group / ("cpu.cfs_quota_us" if is_old else "cpu.max")).write_text(str(round(cpus * 100_000)))

    def freeze(self) -> None:
        group, is_old = self.join_own_group("freezer")
        state = group / ("freezer.state" if is_old else "cgroup.freeze")
        # Version 1 would not let a frozen process be killed.
        self.callback(state.write_text, "THAWED" if is_old else "0")
        state.write_text("FROZEN" if is_old else "1")
