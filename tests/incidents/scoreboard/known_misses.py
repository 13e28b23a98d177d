"""The cases that pintrace is known to get wrong. The list must say exactly how wrong."""

from collections.abc import Collection
from pathlib import Path

from .errors import Failure
from .grading import Grade

FILE = "known-misses.txt"


def read_known_misses(file: Path, names: Collection[str]) -> dict[str, Grade]:
    grades = {grade.value: grade for grade in Grade if grade is not Grade.RIGHT}
    misses: dict[str, Grade] = {}
    for number, line in enumerate(file.read_text("utf-8-sig").splitlines(), 1):
        match line.partition("#")[0].split():
            case []:
                pass
            case [name, grade] if name in names and name not in misses and grade in grades:
                misses[name] = grades[grade]
            case _:
                raise Failure(f"{file}:{number}: expected a case that is not listed yet, "
                              f"and one of {', '.join(grades)}")
    return misses


def complaint_about(grade: Grade, listed: Grade) -> str | None:
    """A case that is not in the list counts as listed right."""
    if grade is listed:
        return None
    if listed is Grade.RIGHT:
        return f"it is not in {FILE}"
    if grade is Grade.RIGHT:
        return f"it is right now, so take it off {FILE}"
    if grade.is_worse_than(listed):
        return f"it has become worse than {listed.value}"
    return f"it has become better than {listed.value}, so change its grade in {FILE}"
