"""Tests that directives are read as DejaGnu reads them, and that a wrong ending is never a pass."""

import signal
import unittest

from . import directives, judge
from .run import Outcome
from .suite import Test


def _recipe(source: str) -> directives.Recipe:
    recipe = directives.read("test", source)
    assert recipe is not None
    return recipe


class Directives(unittest.TestCase):
    def test_a_test_for_another_device_is_left_out(self) -> None:
        for source in (
            "/* { dg-do run { target openacc_radeon_accel_selected } } */",
            "! { dg-do compile }",
            '/* { dg-skip-if "" { *-*-* } { "*" } { "-DACC_MEM_SHARED=1" } } */',
        ):
            self.assertIsNone(directives.read("test", source), source)

    def test_a_skipped_level_gives_way_to_the_next(self) -> None:
        self.assertEqual(_recipe('// { dg-skip-if "" { *-*-* } { "-O0" } }').level, "-O2")
        self.assertEqual(_recipe('// { dg-skip-if "" { *-*-* } { "*" } { "-O0" } }').level, "-O0")

    def test_selectors_choose_among_outputs(self) -> None:
        test = _recipe(
            '// { dg-output "\\\\\\[gpu" { target { ! openacc_host_selected } } }\n'
            '// { dg-output "host" { target { openacc_host_selected && lto } } }\n'
            '// { dg-shouldfail "" { openacc_host_selected || openacc_nvidia_accel_selected } }'
        ).test
        self.assertEqual((test.output, test.should_fail), ([r"\[gpu"], True))


class Endings(unittest.TestCase):
    def test_an_error_of_libgomp_needs_a_clean_one_of_ours(self) -> None:
        test = Test("test", output=["CheCKpOInT.*", "is not mapped"], should_fail=True)
        for status, output, passes in (
            (1, "CheCKpOInT\nacc-rs: error: it is not present", True),
            (1, "acc-rs: error: too early", False),
            (1, "CheCKpOInT\nlibgomp: is not mapped", False),
            (0, "CheCKpOInT", False),
            (-signal.SIGABRT, "CheCKpOInT", False),
            (None, "CheCKpOInT\nacc-rs: error: and then a hang", False),
        ):
            fault = judge.in_our_wording(test, Outcome(status, output))
            self.assertEqual(fault is None, passes, (status, output))

    def test_a_crash_is_not_the_programs_own_abort(self) -> None:
        test = Test("test", should_fail=True)
        self.assertIsNone(judge.in_our_wording(test, Outcome(-signal.SIGABRT, "")))
        self.assertIsNotNone(judge.in_our_wording(test, Outcome(-signal.SIGSEGV, "")))
        panic = Outcome(-signal.SIGABRT, "thread 'main' panicked at src/lib.rs")
        self.assertIsNotNone(judge.in_our_wording(test, panic))
