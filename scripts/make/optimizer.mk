# Checks the optimiser's output with ptxas, and generates the PTX that is kept in the repository.

PTXAS := build/ptxas/bin/ptxas
DEVICE_FLAGS := -fopenacc -foffload=nvptx-none -foffload-options=-lm -fcf-protection=none -fno-stack-protector -no-pie

.PHONY: optimizer-test

ci: optimizer-test

optimizer-test: rust $(PTXAS) ## Check the optimiser on GCC's PTX, with ptxas
	$(PTXAS) --gpu-name sm_90 --output-file /dev/null kernels/fetch.ptx
	cargo build --profile $(PROFILE) --jobs $(JOBS) --package acc_ptx --example optimize_ptx
	+$(MAKE) ctest PROGRAMS='reductions fortran_reductions' TESTS='reductions_.*\.ptx'

# Not on PATH, where GCC would run it on every program that it links.
$(PTXAS):
	micromamba create -qy -p $(abspath build/ptxas) -c conda-forge cuda-nvcc-tools=13.0

.PHONY: maths optimizer-inputs

maths: ## Generate kernels/maths/maths.ptx again; needs GCC 12 and python3-mpmath
	python3 kernels/maths/fit.py >kernels/maths/constants.h
	kernels/maths/generate >kernels/maths/maths.ptx

optimizer-inputs: ## Compile the inputs of the optimiser's tests again
	@mkdir -p build
	for level in O0 O2; do \
	    $(CC) -$$level $(DEVICE_FLAGS) crates/ptx/tests/loops/loops.c -lm -o build/loops && \
	    tr '\0' '\n' <build/loops | awk '/BEGIN PREAMBLE/ { n++; sub(/.*\/\//, "//") } n == 1 && NF' \
	        >crates/ptx/tests/loops/$$level.ptx || exit; \
	done
