"""The whole command, on cases of its own and a stand-in for pintrace."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from ..grading import exit_status_of

# A snapshot of the stand-in's is a script that plays the dump. A live dump plays the file `live` beside it.
STAND_IN = """#!/bin/sh
live=$(dirname "$0")/live
case "$4 $6" in
  '--load ') . "$5" ;;
  '-p --save') cp "$(dirname "$0")/saved" "$7"; . "$live" ;;
  '-p ') echo "$5" >"$live.pid"; . "$live" ;;
esac
"""
ANSWERS = """
[shared]
why = "A test."
run = "sh -c 'echo ready; exec sleep 100'"
lasts = 0

[hung]
verdict = "stuck"
blame = "handle"

[idle]
verdict = "healthy"
"""


def script_of(verdict: str, function: str | None = None, status: int | None = None) -> str:
    dump = json.dumps({"verdict": verdict, "blame": function and {"function": function}})
    return f"echo '{dump}'; exit {exit_status_of(verdict) if status is None else status}"


class Command(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "cases/shop").mkdir(parents=True)
        self.write("pintrace", STAND_IN).chmod(0o755)
        self.write("known-misses.txt", "")
        self.answers = self.write("cases/shop/answers.toml", ANSWERS)
        self.hung = self.write("cases/shop/hung.rec", script_of("stuck", "handle"))
        self.write("cases/shop/idle.rec", script_of("healthy"))

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def expect(self, status: int, words: str, *options: str) -> str:
        result = subprocess.run(
            [sys.executable, "-B", "-m", "scoreboard", "--incidents", self.folder,
             "--pintrace", self.folder / "pintrace", *options],
            cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertIn(words, result.stdout)
        return result.stdout


class Snapshots(Command):
    def test_the_last_line_has_the_totals(self) -> None:
        self.assertTrue(self.expect(0, "    2  right\n").endswith("\n2 passed, 0 failed\n"))

    def test_a_miss_that_is_not_listed_fails(self) -> None:
        self.hung.write_text(script_of("healthy"))
        self.expect(1, "    1  false all-clear\n1 passed, 1 failed\n", "--table", str(self.folder / "table"))
        self.assertEqual((self.folder / "table").read_text(),
                         "shop/hung\tfalse-all-clear\thealthy\tnothing\nshop/idle\tright\thealthy\tnothing\n")

    def test_a_known_miss_passes_only_with_its_listed_grade(self) -> None:
        self.write("known-misses.txt", "\ufeff# A comment\r\nshop/hung \tundecided\r\n")
        for script, status, words in ((script_of("waiting"), 0, "    1  undecided\n"),
                                      (script_of("healthy"), 1, "worse than undecided"),
                                      (script_of("stuck", "main"), 1, "change its grade"),
                                      (script_of("stuck", "handle"), 1, "take it off")):
            self.hung.write_text(script)
            self.expect(status, words)

    def test_no_listing_excuses_a_case_that_was_not_judged(self) -> None:
        self.write("known-misses.txt", "shop/hung undecided\n")
        for script in ("exit 3", "kill -KILL $$", "echo '[]'", "echo '{}'", script_of("fine"),
                       script_of("waiting", status=0)):
            self.hung.write_text(script)
            self.expect(1, "    1  not judged\n1 passed, 1 failed\n")
        self.hung.unlink()
        self.expect(1, "its snapshot is missing")

    def test_the_list_of_misses_is_checked(self) -> None:
        for text in ("shop/gone undecided", "shop/hung right", "shop/hung not-judged", "shop/hung",
                     "shop/hung undecided\nshop/hung false-alarm"):
            self.write("known-misses.txt", text)
            self.expect(2, "known-misses.txt:")

    def test_a_snapshot_needs_its_answer(self) -> None:
        self.answers.write_text(ANSWERS.partition("[idle]")[0])
        self.expect(2, "idle.rec has no answer")
        self.answers.unlink()
        self.expect(2, "has no cases")

    def test_a_faulty_answer_is_refused(self) -> None:
        for old, new, words in (("blame", "blames", "'blames' is no key"),
                                ('"stuck"', "[]", "neither a word"),
                                ('"stuck"', '"unknown"', "no verdict that can be right"),
                                ('"A test."', '""', "'why' is missing"),
                                ("= 0", '= "0"', "'lasts' cannot be"),
                                ("[idle]", "[hung]", "shop/answers.toml")):
            self.answers.write_text(ANSWERS.replace(old, new))
            self.expect(2, words)

    def test_patterns_select_cases(self) -> None:
        for pattern, count in (("shop", 2), ("shop/", 2), ("hung", 1), ("shop/idle", 1), ("*u*", 1)):
            self.expect(0, f"{count} passed", pattern)
        self.expect(2, "no case matches 'hun'", "idle", "hun")


class Live(Command):
    def setUp(self) -> None:
        super().setUp()
        self.write("live", script_of("stuck", "handle"))
        self.write("saved", script_of("stuck", "handle") + " # new")

    def test_the_program_is_dumped_and_ended(self) -> None:
        self.hung.unlink()
        self.expect(0, "1 passed", "--live", "hung")
        self.assertFalse(Path("/proc", (self.folder / "live.pid").read_text().strip()).exists())
        self.assertFalse(self.hung.exists())

    def test_a_program_that_misses_its_state_is_not_judged(self) -> None:
        for old, new, words in (("echo ready; exec sleep 100", "echo oops", "ended early"),
                                ("lasts = 0", 'then = ["run false"]', "failed with status 1"),
                                ("lasts = 0", 'then = ["dance"]', "'dance' is no step")):
            self.answers.write_text(ANSWERS.replace(old, new))
            self.assertIn("    2  not judged", self.expect(1, words, "--live"))

    def test_recording_replaces_a_snapshot_only_with_one_that_agrees(self) -> None:
        self.expect(0, "1 passed", "--record", "hung")
        self.assertIn("# new", self.hung.read_text())
        self.write("saved", script_of("healthy"))
        self.expect(1, "different answers", "--record", "hung")
        self.assertIn("# new", self.hung.read_text())

    def test_one_command_adds_a_case(self) -> None:
        keys = ("--verdict", "stuck", "--blame", "handle", "--why", 'It is "new".', "--lasts", "0", "--run")
        self.expect(1, "ended early", "--add", "locks/new", *keys, "false")
        self.expect(0, "2 passed")
        for name in ("locks/new", "shop/new"):
            self.expect(0, "1 passed", "--add", name, *keys, "sh -c 'echo ready; exec sleep 100'")
        self.expect(0, "4 passed")
        self.expect(2, "shop/new exists", "--add", "shop/new", *keys, "true")
        self.expect(2, "no name for a case", "--add", "../new", *keys, "true")
