"""Counts the grades, and says which cases fail."""

from collections import Counter
from collections.abc import Mapping
from textwrap import indent
from typing import TextIO

from .cases import Case
from .errors import Failure
from .grading import Dump, Grade, grade
from .known_misses import complaint_about

HEADINGS = {Grade.RIGHT: "right", Grade.WRONG_LINE: "right verdict, wrong line", Grade.UNDECIDED: "undecided",
            Grade.WRONG_VERDICT: "wrong verdict", Grade.FALSE_ALARM: "false alarm",
            Grade.FALSE_ALL_CLEAR: "false all-clear"}


def describe_answer(case: Case) -> str:
    return "; and ".join(f"{' or '.join(problem.verdicts)}, blaming {' or '.join(problem.functions)}"
                         for problem in case.answer)


def describe_dump(dump: Dump) -> str:
    return "; and ".join(f"{finding.verdict}, blaming {finding.function}"
                         for finding in dict.fromkeys((dump.worst, *dump.findings)))


class Board:
    def __init__(self, known_misses: Mapping[str, Grade], out: TextIO, verbose: bool) -> None:
        self.known_misses, self.out, self.verbose = known_misses, out, verbose
        self.grades: Counter[Grade] = Counter()
        self.rows: list[tuple[str, ...]] = []
        self.failed = 0

    def add(self, case: Case, outcome: Dump | Failure) -> None:
        if isinstance(outcome, Failure):
            self.rows.append((case.name, "not-judged", "-", "-"))
            self.failed += 1
            self.show(f"FAILED {case.name}: not judged", str(outcome))
            return
        given = grade(case.answer, outcome)
        self.grades[given] += 1
        self.rows.append((case.name, given.value, outcome.worst.verdict, outcome.worst.function))
        details = (f"Right  {describe_answer(case)}. {case.why}\n"
                   f"Said   {describe_dump(outcome)}. {outcome.diagnosis}")
        if complaint := complaint_about(given, self.known_misses.get(case.name, Grade.RIGHT)):
            self.failed += 1
            self.show(f"FAILED {case.name}: {given.value}; {complaint}", details)
        elif self.verbose:
            self.show(f"passed {case.name}: {given.value}", details)

    def show(self, heading: str, details: str) -> None:
        print(heading, indent(details, "    "), sep="\n", file=self.out, flush=True)

    def show_totals(self) -> None:
        for one, heading in HEADINGS.items():
            print(f"{self.grades[one]:5}  {heading}", file=self.out)
        if not_judged := len(self.rows) - self.grades.total():
            print(f"{not_judged:5}  not judged", file=self.out)
        print(f"{len(self.rows) - self.failed} passed, {self.failed} failed", file=self.out)

    def table(self) -> str:
        return "".join("\t".join(row) + "\n" for row in sorted(self.rows))
