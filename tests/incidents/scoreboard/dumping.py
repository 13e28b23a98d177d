"""Runs `pintrace dump`, and reads its answer."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .errors import Failure
from .grading import NOTHING, VERDICTS, Dump, Finding, exit_status_of

PATIENCE_SECONDS = 120


def read_finding(fields: Any) -> Finding:
    if fields["verdict"] not in VERDICTS:
        raise Failure(f"{fields['verdict']!r} is no verdict")
    blame = fields.get("blame")
    return Finding(fields["verdict"], NOTHING if blame is None else blame.get("function") or "(unnamed)")


def read_dump(text: str, status: int) -> Dump:
    try:
        fields = json.loads(text)
        dump = Dump(read_finding(fields), tuple(map(read_finding, fields.get("findings", ()))),
                    fields.get("diagnosis", ""))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failure(f"pintrace ended with status {status}, and wrote no dump") from None
    if status != exit_status_of(dump.worst.verdict):
        raise Failure(f"pintrace said {dump.worst.verdict}, but ended with status {status}")
    return dump


def run_dump(pintrace: Path, *options: str | Path) -> Dump:
    try:
        result = subprocess.run([pintrace, "dump", "-f", "json", *options], stdin=subprocess.DEVNULL,
                                capture_output=True, text=True, errors="replace", timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"pintrace gave no answer in {PATIENCE_SECONDS} s") from None
    try:
        return read_dump(result.stdout, result.returncode)
    except Failure as failure:
        raise Failure(f"{failure}\n{result.stderr}".strip()) from None


def judge_snapshot(pintrace: Path, snapshot: Path) -> Dump:
    if not snapshot.exists():
        raise Failure("its snapshot is missing; --record makes it")
    return run_dump(pintrace, "--load", snapshot)


def record_snapshot(pintrace: Path, pid: int, snapshot: Path) -> Dump:
    """The old snapshot stays unless the new one gives the same answer as the process did."""
    with tempfile.TemporaryDirectory(prefix="snapshot-", dir="/tmp") as folder:
        draft = Path(folder, snapshot.name)
        live = run_dump(pintrace, "-p", str(pid), "--save", draft)
        saved = run_dump(pintrace, "--load", draft)
        if (saved.worst, saved.findings) != (live.worst, live.findings):
            raise Failure(f"the process and its snapshot got different answers:\n{live}\n{saved}")
        snapshot.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(draft, snapshot)
    return saved
