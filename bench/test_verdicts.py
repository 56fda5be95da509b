"""Tests that a target is met only by figures that meet it."""

import unittest

from .results import ACC_RS, LIBGOMP, Case
from .verdicts import Target


def _met(target: Target, unit: str, theirs: float, ours: float, cores: int = 16) -> bool | None:
    return target.judge(Case(unit, {LIBGOMP: [theirs], ACC_RS: [ours]}), cores)[1]


class Targets(unittest.TestCase):
    def test_times_must_fall_and_rates_must_rise(self) -> None:
        self.assertTrue(_met(Target(2), "us", 10, 5))
        self.assertFalse(_met(Target(2), "us", 10, 5.1))
        self.assertTrue(_met(Target(2), "GB/s", 10, 20))
        self.assertFalse(_met(Target(2), "GB/s", 10, 5))

    def test_no_slower_allows_a_tenth(self) -> None:
        self.assertTrue(_met(Target(1), "us", 100, 109))
        self.assertFalse(_met(Target(1), "us", 100, 111))

    def test_too_few_cores_ask_only_for_no_slower(self) -> None:
        self.assertTrue(_met(Target(4, cores=8), "GB/s", 10, 10, cores=4))
        self.assertFalse(_met(Target(4, cores=8), "GB/s", 10, 10, cores=8))
        self.assertTrue(_met(Target(10), "us", 10, 10, cores=1))

    def test_a_case_that_we_did_not_finish_is_a_miss(self) -> None:
        self.assertIs(Target(1).judge(Case("us", {LIBGOMP: [1]}), 16)[1], False)
