# The Rust tests, and the C, C++ and Fortran tests under CTest.
#
#   make ctest PROGRAMS=data_clauses TESTS='^data_clauses.*emulated'   a few of them
#   make ctest CC=gcc-11 CXX=g++-11 FC=gfortran-11 BUILD=build/gcc-11  built by another GCC

PROGRAMS ?= all
TESTS ?= .
EXCEPT ?= ^$$

.PHONY: test rust-test ctest test-programs

test: rust-test ctest ## Run every test; those for a GPU use the simulator where there is none

rust-test: compilers
	@scripts/need-packages ccache cmake ninja-build pkgconf python3
	cargo test --all-features --jobs $(JOBS)

test-programs: library compilers
	@scripts/need-packages cmake ninja-build libopenmpi-dev openmpi-bin libmpfr-dev python3 libblas3
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DACC_RS_DIR=$(LIB_DIR) \
	    -DCMAKE_C_COMPILER=$(CC) -DCMAKE_CXX_COMPILER=$(CXX) -DCMAKE_Fortran_COMPILER=$(FC)
	cmake --build $(BUILD) --parallel $(JOBS) --target $(PROGRAMS)

ctest: test-programs ## Run the C, C++ and Fortran tests alone
	@scripts/quiet-ctest --test-dir $(BUILD) --parallel $(JOBS) --tests-regex '$(TESTS)' --exclude-regex '$(EXCEPT)'
