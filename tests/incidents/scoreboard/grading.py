"""Compares what a dump says with a case's right answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import permutations

ALARMS = ("deadlocked", "paused", "starved", "stuck")
UNDECIDED = ("unknown", "waiting")
# The worst first.
VERDICTS = ALARMS + UNDECIDED + ("throttled", "saturated", "contended", "held", "healthy")
# In place of a function: no line is blamed.
NOTHING = "nothing"


class Grade(Enum):
    RIGHT = "right"
    WRONG_LINE = "wrong-line"
    UNDECIDED = "undecided"
    WRONG_VERDICT = "wrong-verdict"
    FALSE_ALARM = "false-alarm"
    FALSE_ALL_CLEAR = "false-all-clear"

    def is_worse_than(self, other: "Grade") -> bool:
        return list(Grade).index(self) > list(Grade).index(other)


@dataclass(frozen=True)
class Finding:
    verdict: str
    function: str = NOTHING


@dataclass(frozen=True)
class Dump:
    worst: Finding
    findings: tuple[Finding, ...]
    diagnosis: str = ""


@dataclass(frozen=True)
class Problem:
    """One part of a right answer. Any of its verdicts is right, with any of its functions."""

    verdicts: tuple[str, ...]
    functions: tuple[str, ...] = (NOTHING,)
    # Words that would send the reader after another cause at the same line.
    untrue: tuple[str, ...] = ()

    def blames(self, function: str) -> bool:
        # Compilers number their lambdas differently, so a name that ends in $ stands for every number.
        return function in self.functions or (
            "$" in function and function.rstrip("0123456789") in self.functions)

    def is_found_by(self, finding: Finding) -> bool:
        if finding.verdict not in self.verdicts:
            return False
        return finding.function == NOTHING if finding.verdict == "healthy" else self.blames(finding.function)


def exit_status_of(verdict: str) -> int:
    return 1 if verdict in ALARMS else 3 if verdict in UNDECIDED else 0


def grade(answer: Sequence[Problem], dump: Dump) -> Grade:
    """The answer has the worst problem first."""
    said = dump.worst.verdict
    is_outage = any(verdict in ALARMS for verdict in answer[0].verdicts)
    alarms = [finding for finding in (dump.worst, *dump.findings) if finding.verdict in ALARMS]
    if alarms and not is_outage:
        return Grade.FALSE_ALARM
    if said not in answer[0].verdicts:
        if said in UNDECIDED:
            return Grade.UNDECIDED
        if said == "healthy" or (is_outage and said not in ALARMS):
            return Grade.FALSE_ALL_CLEAR
        return Grade.WRONG_VERDICT

    leads_rightly = any(problem.is_found_by(dump.worst) for problem in answer)
    finds_each = any(all(map(Problem.is_found_by, answer, chosen))
                     for chosen in permutations(dump.findings or (dump.worst,), len(answer)))
    # Otherwise a dump could be right by blaming every line.
    spares_the_rest = all(any(problem.blames(alarm.function) for problem in answer) for alarm in alarms)
    misleads = any(words.lower() in dump.diagnosis.lower() for problem in answer for words in problem.untrue)
    is_right = leads_rightly and finds_each and spares_the_rest and not misleads
    return Grade.RIGHT if is_right else Grade.WRONG_LINE
