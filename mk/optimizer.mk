# The optimiser's tests on PTX that GCC generates: through ptxas, and on a simulated GPU.

PTXAS := build/ptxas/bin/ptxas

# Not `--release`: cargo would build the library twice, to abort and to unwind, into one file.
OPTIMIZED_TEST := CARGO_PROFILE_DEV_OPT_LEVEL=2 CARGO_PROFILE_DEV_DEBUG=false \
    cargo test --package acc_ptx --target-dir build/simulation --jobs $(JOBS)

.PHONY: optimizer-test

ci: optimizer-test

optimizer-test: rust $(PTXAS) ## Check the optimiser on GCC's PTX, with ptxas and a simulated GPU
	$(PTXAS) --gpu-name sm_90 --output-file /dev/null kernels/fetch.ptx
	cargo build --profile $(PROFILE) --jobs $(JOBS) --package acc_ptx --example optimize_ptx
	+$(MAKE) ctest PROGRAMS='reductions fortran_reductions' TESTS='reductions_.*\.ptx'
	for level in O0 O2; do \
	    PTX_PROGRAM=$(abspath $(BUILD))/stage/bin/reductions_$$level.preloaded \
	    $(OPTIMIZED_TEST) --test ptx_simulation -- --ignored || exit; \
	done

# Not on PATH, where GCC would run it on every program that it links.
$(PTXAS):
	micromamba create -qy -p $(abspath build/ptxas) -c conda-forge cuda-nvcc-tools=13.0
