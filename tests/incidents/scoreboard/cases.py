"""Reads and adds cases. Each folder of cases has their answers in one file, and a snapshot for each."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .errors import Failure
from .grading import NOTHING, VERDICTS, Problem

ANSWERS = "answers.toml"
# A table of this name has the keys that the file's cases share.
SHARED = "shared"
# Just over the time after which a wait that does not move is stuck.
DEFAULT_LASTS = 11
KEYS = {"why": str, "verdict": (str, list), "blame": (str, list), "untrue": (str, list), "also": list,
        "before": list, "run": str, "ready": str, "then": list, "lasts": (int, float), "alone": bool}


@dataclass(frozen=True)
class Case:
    name: str
    snapshot: Path
    answer: tuple[Problem, ...]
    why: str
    before: tuple[str, ...]
    run: str
    ready: str
    then: tuple[str, ...]
    lasts: float
    alone: bool


def one_or_more(value: Any) -> tuple[str, ...]:
    values = tuple(value) if isinstance(value, list) else (value,)
    if not values or not all(isinstance(one, str) and one for one in values):
        raise Failure(f"{value!r} is neither a word nor a list of words")
    return values


def read_problem(table: Any) -> Problem:
    if not isinstance(table, dict) or "verdict" not in table:
        raise Failure("'verdict' is missing")
    problem = Problem(one_or_more(table["verdict"]), one_or_more(table.get("blame", NOTHING)),
                      one_or_more(table["untrue"]) if "untrue" in table else ())
    for verdict in problem.verdicts:
        if verdict not in VERDICTS or verdict == "unknown":
            raise Failure(f"'{verdict}' is no verdict that can be right")
    return problem


def read_case(folder: Path, name: str, table: Mapping[str, Any]) -> Case:
    for key, value in table.items():
        kinds: Any = KEYS.get(key)
        if kinds is None:
            raise Failure(f"'{key}' is no key; choose from {', '.join(KEYS)}")
        if not isinstance(value, kinds):
            raise Failure(f"'{key}' cannot be {value!r}")
    for key in ("why", "run"):
        if not table.get(key):
            raise Failure(f"'{key}' is missing")
    answer = [read_problem(one) for one in (table, *table.get("also", ()))]
    answer.sort(key=lambda problem: min(map(VERDICTS.index, problem.verdicts)))
    return Case(name, folder / f"{name}.rec", tuple(answer), table["why"], tuple(table.get("before", ())),
                table["run"], table.get("ready", "^ready$"), tuple(table.get("then", ())),
                table.get("lasts", DEFAULT_LASTS), table.get("alone", False))


def read_answers(folder: Path, subject: str, text: str) -> list[Case]:
    place = f"{subject}/{ANSWERS}"
    try:
        tables = tomllib.loads(text)
        shared = tables.pop(SHARED, {})
        cases = []
        for title, table in tables.items():
            place = f"{subject}/{title}"
            if not isinstance(table, dict):
                raise Failure("this is outside any case")
            cases.append(read_case(folder, place, shared | table))
        return cases
    except (Failure, tomllib.TOMLDecodeError) as failure:
        raise Failure(f"{place}: {failure}") from None


def read_cases(folder: Path) -> list[Case]:
    cases = [case for file in sorted(folder.rglob(ANSWERS))
             for case in read_answers(folder, str(file.parent.relative_to(folder)),
                                      file.read_text("utf-8-sig"))]
    if not cases:
        raise Failure(f"{folder} has no cases")
    # Otherwise deleting an answer would pass for mending it.
    for snapshot in sorted(set(folder.rglob("*.rec")) - {case.snapshot for case in cases}):
        raise Failure(f"{snapshot} has no answer")
    return cases


def select(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    """A pattern matches whole parts of a name: a subject, a case's title, or both."""
    def matches(case: Case, pattern: str) -> bool:
        return fnmatchcase(f"/{case.name}/", f"*/{pattern.strip('/')}/*")

    for pattern in patterns:
        if not any(matches(case, pattern) for case in cases):
            raise Failure(f"no case matches '{pattern}'; --list shows them all")
    return [case for case in cases if not patterns or any(matches(case, pattern) for pattern in patterns)]


def draft_case(folder: Path, name: str, table: Mapping[str, Any]) -> tuple[Case, str]:
    """Returns a new case, and the text of its subject's answers with it. Nothing is written."""
    if not re.fullmatch(r"([a-z0-9-]+/)+[a-z0-9-]+", name) or name.endswith(f"/{SHARED}"):
        raise Failure(f"'{name}' is no name for a case; write one such as locks/lock-order")
    subject, _, title = name.rpartition("/")
    file = folder / subject / ANSWERS
    text = file.read_text("utf-8-sig") if file.exists() else ""
    if title in tomllib.loads(text):
        raise Failure(f"{name} exists; --record makes its snapshot again")
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
    text = "\n".join([text, f"[{title}]", *lines, ""]).lstrip()
    return read_answers(folder, subject, text)[-1], text
