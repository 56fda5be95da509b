# The long forms of the reliability tests, the tests under valgrind, and the cost of a large table.

# Devices and their tables live until the process ends, so a leak is memory that nothing points to.
VALGRIND := valgrind --quiet --error-exitcode=99 --fair-sched=yes --child-silent-after-fork=yes \
    --leak-check=full --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect \
    --suppressions=$(abspath c_tests/valgrind.supp)
# Tests that measure memory or time, start other programs, or would take hours.
NOT_UNDER_VALGRIND := ^reliability_(scale|fault_sweep)|^warm_launch|too_much_memory|mpi|rank
VALGRIND_TESTS ?= [.](emulated|fake)[.]

.PHONY: stress stress-ctest valgrind mapping-cost

stress: stress-ctest valgrind mapping-cost ## Run the long forms of the reliability tests

stress-ctest: test-programs
	ACC_TEST_STRESS=1 ACC_TEST_TIMEOUT=1400 ctest --test-dir $(BUILD) --parallel $(JOBS) \
	    --label-regex reliability --tests-regex '$(TESTS)' --no-tests=error --output-on-failure

valgrind: test-programs ## Run the C, C++ and Fortran tests under valgrind
	@scripts/need-packages valgrind
	ACC_TEST_LAUNCHER='$(VALGRIND)' ACC_TEST_TIMEOUT=600 ctest --test-dir $(BUILD) --parallel $(JOBS) \
	    --tests-regex '$(VALGRIND_TESTS)' --exclude-regex '$(NOT_UNDER_VALGRIND)' --no-tests=error \
	    --output-on-failure --no-label-summary

mapping-cost: test-programs ## Time the present table from a thousand mappings to a million
	cd $(BUILD)/stage && bin/run-test --on emulated -- bin/reliability_mapping_cost.linked
