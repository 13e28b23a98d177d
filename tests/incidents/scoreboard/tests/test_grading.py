import unittest

from ..grading import ALARMS, NOTHING, VERDICTS, Dump, Finding, Grade, Problem, grade

STUCK = Problem(("stuck",), ("handle", "route"))
DEADLOCKED = Problem(("deadlocked",), ("transfer",))
CONTENDED = Problem(("contended",), ("book",))
HEALTHY = Problem(("healthy",))


def said(*findings: str) -> Dump:
    """Each is a verdict, and perhaps a function."""
    parsed = tuple(Finding(*finding.split()) for finding in findings)
    return Dump(parsed[0], parsed)


class OneProblem(unittest.TestCase):
    def expect_grades(self, answer: Problem, function: str, expected: dict[Grade, str]) -> None:
        by_verdict = {verdict: one for one, verdicts in expected.items() for verdict in verdicts.split()}
        self.assertEqual({verdict: grade([answer], said(f"{verdict} {function}")) for verdict in VERDICTS},
                         by_verdict)

    def test_every_verdict_on_an_outage(self) -> None:
        self.expect_grades(STUCK, "handle", {
            Grade.RIGHT: "stuck", Grade.WRONG_VERDICT: "deadlocked paused starved",
            Grade.UNDECIDED: "unknown waiting",
            Grade.FALSE_ALL_CLEAR: "throttled saturated contended held healthy"})

    def test_every_verdict_on_a_slow_service(self) -> None:
        self.expect_grades(CONTENDED, "book", {
            Grade.RIGHT: "contended", Grade.FALSE_ALARM: "deadlocked paused starved stuck",
            Grade.UNDECIDED: "unknown waiting", Grade.WRONG_VERDICT: "throttled saturated held",
            Grade.FALSE_ALL_CLEAR: "healthy"})

    def test_every_verdict_on_a_healthy_service(self) -> None:
        self.expect_grades(HEALTHY, NOTHING, {
            Grade.RIGHT: "healthy", Grade.FALSE_ALARM: "deadlocked paused starved stuck",
            Grade.UNDECIDED: "unknown waiting", Grade.WRONG_VERDICT: "throttled saturated contended held"})

    def test_the_function_is_one_of_the_answers_exactly(self) -> None:
        self.assertIs(grade([STUCK], said("stuck route")), Grade.RIGHT)
        for function in (NOTHING, "main", "handle_all", "Shop.handle", "Handle", "handle2", "hand"):
            self.assertIs(grade([STUCK], said(f"stuck {function}")), Grade.WRONG_LINE, function)

    def test_only_the_number_of_a_lambda_is_free(self) -> None:
        answer = [Problem(("stuck",), ("Shop.lambda$main$",))]
        self.assertIs(grade(answer, said("stuck Shop.lambda$main$12")), Grade.RIGHT)
        self.assertIs(grade(answer, said("stuck Shop.lambda$other$12")), Grade.WRONG_LINE)

    def test_a_line_is_wrong_where_none_is_at_fault(self) -> None:
        self.assertIs(grade([Problem(("saturated",))], said("saturated compute")), Grade.WRONG_LINE)
        either = [Problem(("healthy", "contended"), ("take",))]
        self.assertIs(grade(either, said("healthy")), Grade.RIGHT)
        self.assertIs(grade(either, said("healthy take")), Grade.WRONG_LINE)

    def test_the_right_line_does_not_excuse_an_untrue_cause(self) -> None:
        answer, found = [Problem(("stuck",), ("handle",), ("leak",))], Finding("stuck", "handle")
        self.assertIs(grade(answer, Dump(found, (), "The database is stopped.")), Grade.RIGHT)
        self.assertIs(grade(answer, Dump(found, (), "Leaked connections.")), Grade.WRONG_LINE)

    def test_a_right_finding_does_not_excuse_a_wrong_headline(self) -> None:
        self.assertIs(grade([STUCK], said("stuck main", "stuck handle")), Grade.WRONG_LINE)
        self.assertIs(grade([STUCK], said("deadlocked handle", "stuck handle")), Grade.WRONG_VERDICT)
        self.assertIs(grade([STUCK], said("healthy", "stuck handle")), Grade.FALSE_ALL_CLEAR)

    def test_a_right_headline_does_not_excuse_a_wrong_finding(self) -> None:
        self.assertIs(grade([STUCK], said("stuck handle", "stuck main")), Grade.WRONG_LINE)
        unfounded = Dump(Finding("stuck", "handle"), (Finding("healthy"),))
        self.assertIs(grade([STUCK], unfounded), Grade.WRONG_LINE)
        for alarm in ALARMS:
            self.assertIs(grade([HEALTHY], said("healthy", f"{alarm} main")), Grade.FALSE_ALARM)

    def test_a_remark_beside_the_right_finding_is_no_fault(self) -> None:
        self.assertIs(grade([STUCK], said("stuck handle", "held select")), Grade.RIGHT)

    def test_a_dump_without_findings_is_graded_by_its_headline(self) -> None:
        self.assertIs(grade([STUCK], Dump(Finding("stuck", "handle"), ())), Grade.RIGHT)


class TwoProblems(unittest.TestCase):
    def test_both_must_be_found(self) -> None:
        answer = [DEADLOCKED, STUCK]
        self.assertIs(grade(answer, said("deadlocked transfer", "stuck handle")), Grade.RIGHT)
        for second in ((), ("waiting handle",), ("stuck transfer",), ("deadlocked transfer",)):
            self.assertIs(grade(answer, said("deadlocked transfer", *second)), Grade.WRONG_LINE, second)

    def test_the_worse_comes_first(self) -> None:
        self.assertIs(grade([DEADLOCKED, STUCK], said("stuck handle", "deadlocked transfer")),
                      Grade.WRONG_VERDICT)

    def test_equals_come_in_either_order(self) -> None:
        answer = [STUCK, Problem(("stuck",), ("admit",))]
        self.assertIs(grade(answer, said("stuck handle", "stuck admit")), Grade.RIGHT)
        self.assertIs(grade(answer, said("stuck admit", "stuck handle")), Grade.RIGHT)

    def test_one_finding_does_not_count_twice(self) -> None:
        self.assertIs(grade([STUCK, STUCK], said("stuck handle")), Grade.WRONG_LINE)
