# Random loop nests for a real GPU, 150 to a program. `cargo test` runs others on an emulated device.
#
#   make -j4 generated-loops-pack LOOPS_SEEDS='100 101'   even seeds give C, and odd ones Fortran

LOOPS := build/generated-loops
LOOPS_SEEDS ?= $(shell seq 100 119)
LOOPS_FOLDERS = $(LOOPS_SEEDS:%=seed-%)
LOOPS_TEST := cargo test --quiet --all-features --jobs $(JOBS) --package acc_cli --test cli

.PHONY: generated-loops-pack generated-loops-generator

generated-loops-pack: $(LOOPS_FOLDERS:%=$(LOOPS)/%/a.out) ## Pack 3,000 random loop nests for a GPU node, as build/generated-loops.tar.xz
	scripts/copy-gcc-libraries $(CC) $(LOOPS)/lib
	cp crates/cli/tests/cli/generated_loops/run $(LOOPS)
	tar -C $(LOOPS) --transform='s,^,generated-loops/,' -I 'xz -3' -cf $(LOOPS).tar.xz run lib \
	    $(LOOPS_FOLDERS:%=%/a.out) $(LOOPS_FOLDERS:%=%/nests.h)

generated-loops-generator: compilers
	@scripts/need-packages xz-utils
	$(LOOPS_TEST) --no-run

$(LOOPS)/seed-%/a.out: generated-loops-generator
	LOOPS_SEED=$* LOOPS_FOLDER=$(abspath $(@D)) $(LOOPS_TEST) -- --ignored --nocapture build_for_a_gpu
