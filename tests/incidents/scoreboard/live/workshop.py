"""Copies and compiles the programs into a temporary folder, so that no snapshot names the checkout."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import Failure

TESTS = Path(__file__).parents[3]
PROGRAMS = TESTS / "incidents/programs"
E2E_JAVA = TESTS / "e2e/java"
GREEN_PROGRAMS = ("drip", "incidents", "jams")
SYSTEM_PYTHON = "/usr/bin/python3"


def setting(variable: str) -> str:
    if value := os.environ.get(variable):
        return value
    raise Failure(f"{variable} is not set; scripts/score.sh sets it if it can install that software")


def build(*command: str | Path) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed:\n{result.stdout}")


class Workshop:
    """Its bin/ has the commands that the cases use. Each is made when a case first names it."""

    def __init__(self, folder: Path, built: Path) -> None:
        self.folder, self.built, self.bin = folder, built, folder / "bin"
        folder.chmod(0o755)
        self.bin.mkdir()
        shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(TESTS / "e2e/python", folder / "python/e2e")
        self.add_command("python", [SYSTEM_PYTHON])
        for tool in (folder / "tools").glob("*.py"):
            self.add_command(tool.stem, [SYSTEM_PYTHON, tool])
        # Debian's package of that name is this link and a system service.
        (self.bin / "redis-server").symlink_to("/usr/bin/redis-check-rdb")
        self.environment = {
            "PATH": f"{self.bin}:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "PROGRAMS": str(folder),
            "PYTHONPATH": str(folder / "python"), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}

    def add_command(self, name: str, words: Iterable[str | Path], **variables: str) -> None:
        exports = "".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items())
        (self.bin / name).write_text(f'#!/bin/sh\n{exports}exec {shlex.join(map(str, words))} "$@"\n')
        (self.bin / name).chmod(0o755)

    def provide(self, command: str) -> None:
        for word in command.split():
            if not re.fullmatch(r"[\w.-]+", word) or (self.bin / word).exists():
                continue
            if word in GREEN_PROGRAMS:
                shutil.copy(self.built / word, self.bin)
            elif re.fullmatch(r"java\d+", word):
                self.add_java(word.removeprefix("java"))
            elif re.fullmatch(r"python3\.\d+", word):
                self.add_python(word)
            elif word == "catalina":
                self.add_command(word, ["/usr/share/tomcat10/bin/catalina.sh"],
                                 JAVA_HOME=setting("JAVA17_HOME"), CATALINA_BASE=".")
            elif word == "spark-submit":
                # A JVM would resolve a link.
                home = str(shutil.copytree(setting("SPARK_HOME"), self.folder / "spark"))
                self.add_command(word, ["bash", f"{home}/bin/spark-submit"], SPARK_HOME=home,
                                 JAVA_HOME=setting("JAVA17_HOME"), PYSPARK_PYTHON=SYSTEM_PYTHON,
                                 SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_DIRS=".")

    def add_python(self, name: str) -> None:
        program = Path(setting(name.upper().replace(".", "_")))
        (self.folder / name).symlink_to(program.parents[1])
        self.add_command(name, [self.folder / name / program.parent.name / program.name])

    def add_java(self, release: str) -> None:
        tools = Path(setting(f"JAVA{release}_HOME")) / "bin"
        lists = [*E2E_JAVA.glob("*/libraries.txt"), PROGRAMS / "java/libraries.txt"]
        libraries = ":".join(jar for file in sorted(lists) for jar in file.read_text().split())
        classes = self.folder / f"classes{release}"
        sources = [*E2E_JAVA.glob("netty/*.java")]
        language: Sequence[str] = ()
        flags: Sequence[str] = ()
        # The other programs need virtual threads.
        if int(release) >= 21:
            sources += [*E2E_JAVA.glob("service/com/example/tickets/*.java"), *PROGRAMS.rglob("*.java")]
            sources += [E2E_JAVA / f"{name}.java"
                        for name in ("Agent", "Calm", "Incidents", "Jams", "Reported", "Support")]
            language = ("--enable-preview", "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED")
            natives = self.folder / "libnatives.so"
            flags = ("--enable-native-access=ALL-UNNAMED", f"-Dnatives={natives}",
                     "-Djdk.virtualThreadScheduler.parallelism=2")
        build(tools / "javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "--source", release, *language,
              "-cp", libraries, "-d", classes, *sources)
        if flags and not natives.exists():
            build("cc", "-O2", "-shared", "-fPIC", "-o", natives, E2E_JAVA / "natives.c")
            build(tools / "jar", "--create", "--file", self.folder / "agent.jar",
                  "--manifest", PROGRAMS / "java/agent.mf")
        self.add_command(f"java{release}", [tools / "java", "-Xmx512m", "-Djava.io.tmpdir=.", *language,
                                            *flags, "-cp", f"{classes}:{libraries}"])
