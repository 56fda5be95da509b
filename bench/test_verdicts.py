"""Tests that a target is met only by figures that meet it."""

import unittest

from .results import ACC_RS, CUDA, LIBGOMP, REBUILT, Case, Results
from .verdicts import Target, tables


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


def _loop_misses(name: str, built: float, checksum: float = 1) -> int:
    times = {CUDA: [100.0], LIBGOMP: [500.0], ACC_RS: [built], REBUILT: [100.0]}
    sums = {CUDA: [1.0], ACC_RS: [checksum]}
    cases = {f"loop_{name}": Case("us", times), f"checksum_{name}": Case("sum", sums)}
    return sum(table.misses for table in tables(Results("", 16, 1, cases)))


class Loops(unittest.TestCase):
    def test_a_loop_is_held_to_cuda_within_a_twentieth(self) -> None:
        self.assertEqual([_loop_misses("triad", time) for time in (115, 116)], [0, 1])

    def test_a_loop_with_no_figure_is_held_to_libgomp(self) -> None:
        self.assertEqual([_loop_misses("kernels_1d", time) for time in (500, 530)], [0, 1])

    def test_a_wrong_checksum_is_a_miss(self) -> None:
        self.assertEqual(_loop_misses("triad", 100, checksum=1.00001), 1)

    def test_a_loop_in_fortran_is_held_to_the_same_cuda_kernel(self) -> None:
        def misses(time: float, checksum: float) -> int:
            cases = {
                "loop_triad": Case("us", {CUDA: [100]}),
                "checksum_triad": Case("sum", {CUDA: [1]}),
                "loop_fortran_triad": Case("us", {LIBGOMP: [500], ACC_RS: [time], REBUILT: [100]}),
                "checksum_fortran_triad": Case("sum", {ACC_RS: [checksum]}),
            }
            return sum(table.misses for table in tables(Results("", 16, 1, cases)))

        self.assertEqual([misses(115, 1), misses(116, 1), misses(100, 1.00001)], [0, 1, 1])
