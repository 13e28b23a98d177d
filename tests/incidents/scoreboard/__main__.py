import argparse
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .board import Board, describe_answer
from .cases import ANSWERS, Case, draft_case, read_cases, select
from .dumping import judge_snapshot, record_snapshot, run_dump
from .errors import Failure
from .grading import Dump
from .known_misses import FILE, read_known_misses
from .live.waves import run_live

KEYS_TO_ADD = {"why": "store", "verdict": "store", "blame": "append", "before": "append", "run": "store",
               "ready": "store", "then": "append"}


def parse_options(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="score.sh", allow_abbrev=False, description="Grades pintrace's answer to each incident.",
        epilog="PINTRACE_UNDER_TEST names another binary to grade. tests/incidents/README.md has the rest.")
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="a subject, a case, or a wildcard")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--live", action="store_true", help="run the programs, in place of their snapshots")
    mode.add_argument("--record", action="store_true", help="the same, and replace their snapshots")
    mode.add_argument("--add", metavar="SUBJECT/CASE", help="write a new answer, and record its snapshot")
    mode.add_argument("--list", action="store_true", help="only show the cases and their answers")
    parser.add_argument("-v", "--verbose", action="store_true", help="also show the cases that pass")
    parser.add_argument("-j", "--jobs", type=int, default=24, metavar="N",
                        help="how many programs run at once (default: %(default)s)")
    parser.add_argument("--table", type=Path, metavar="FILE",
                        help="write each case's name, grade, verdict and blamed function here")
    keys = parser.add_argument_group("the keys of a new answer")
    for key, action in KEYS_TO_ADD.items():
        keys.add_argument(f"--{key}", action=action)
    keys.add_argument("--lasts", type=float)
    keys.add_argument("--alone", action="store_true", default=None)
    # score.sh gives the first two, and the scoreboard's own tests the last.
    parser.add_argument("--pintrace", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--built", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--incidents", type=Path, default=Path(__file__).parents[1], help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args(words)
    options.keys = {key: value for key in (*KEYS_TO_ADD, "lasts", "alone")
                    if (value := getattr(options, key)) is not None}
    if options.keys and not options.add:
        parser.error(f"--{next(iter(options.keys))} needs --add")
    if options.add and options.patterns:
        parser.error("--add takes no pattern")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def judge_snapshots(pintrace: Path, cases: Sequence[Case]) -> Iterator[tuple[Case, Dump | Failure]]:
    def judge(case: Case) -> Dump | Failure:
        try:
            return judge_snapshot(pintrace, case.snapshot)
        except Failure as failure:
            return failure

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from zip(cases, pool.map(judge, cases))


def score(options: argparse.Namespace) -> int:
    folder = options.incidents / "cases"
    cases = read_cases(folder)
    known_misses = read_known_misses(options.incidents / FILE, {case.name for case in cases})
    cases = select(cases, options.patterns)
    if options.list:
        for case in cases:
            print(f"{case.name}: {describe_answer(case)}")
        return 0
    if options.add:
        added, answers = draft_case(folder, options.add, options.keys)
        cases = [added]

    pintrace = options.pintrace.absolute()
    if not os.access(pintrace, os.X_OK):
        raise Failure(f"{pintrace} is no program")

    def take_dump(case: Case, pid: int) -> Dump:
        if options.live:
            return run_dump(pintrace, "-p", str(pid))
        dump = record_snapshot(pintrace, pid, case.snapshot)
        if options.add:
            case.snapshot.with_name(ANSWERS).write_text(answers)
        return dump

    is_live = options.live or options.record or options.add
    board = Board(known_misses, sys.stdout, options.verbose)
    for case, outcome in (run_live(cases, options.built, options.jobs, take_dump) if is_live
                          else judge_snapshots(pintrace, cases)):
        board.add(case, outcome)
    board.show_totals()
    if options.table:
        options.table.write_text(board.table())
    return 1 if board.failed else 0


def main() -> int:
    # So that the programs are ended in either case.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return score(parse_options(sys.argv[1:]))
    except (Failure, OSError) as failure:
        print(f"score.sh: {failure}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
