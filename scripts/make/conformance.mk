# GCC's own OpenACC run tests, under libgomp and under us. docs/compatibility.md has the method.
#
#   make conformance ON=fake OPTIONS='--only deep-copy'

CONFORMANCE := build/conformance
CONFORMANCE_PACK := $(CONFORMANCE)/pack/conformance
ON ?= $(if $(wildcard /dev/nvidiactl /dev/dxg),gpu,simulated)

.PHONY: conformance conformance-suite conformance-rebuilt conformance-pack conformance-fake-driver conformance-runner-test conformance-emulated

conformance: library conformance-suite ## Run GCC's OpenACC tests; ON=gpu, simulated, emulated or fake
	python3 -m tests.conformance run --suite $(CONFORMANCE)/suite --library $(LIB_DIR)/libacc_rs.so \
	    --on $(ON) $(if $(filter simulated,$(ON)),--timeout 300) \
	    $(if $(filter fake,$(ON)),--fake-driver $(BUILD)/stage/fake) $(OPTIONS)

ifeq ($(ON),fake)
conformance: conformance-fake-driver
endif

conformance-fake-driver:
	$(MAKE) test-programs PROGRAMS=fake_cublas

conformance-suite:
	@scripts/need-packages cmake g++-12 gfortran-12 gcc-12-offload-nvptx libgomp-plugin-nvptx1 python3 xz-utils
	tests/conformance/fetch $(CONFORMANCE)
	scripts/copy-gcc-libraries gcc-12 $(CONFORMANCE)/suite/lib
	python3 -m tests.conformance build $(CONFORMANCE) --suite $(CONFORMANCE)/suite --jobs $(JOBS)

conformance-rebuilt: library conformance-suite ## Run those tests as the wrappers build them, with the front end
	packaging/lay-out $(LIB_DIR)/libacc_rs.so $(LIB_DIR)/acc-rs $(CONFORMANCE)/prefix
	rm -rf $(CONFORMANCE)/rebuilt
	scripts/copy-gcc-libraries gcc-12 $(CONFORMANCE)/rebuilt/lib
	python3 -m tests.conformance build $(CONFORMANCE) --suite $(CONFORMANCE)/rebuilt --jobs $(JOBS) \
	    --wrappers $(CONFORMANCE)/prefix/bin/acc-rs
	python3 -m tests.conformance run --suite $(CONFORMANCE)/rebuilt --library $(LIB_DIR)/libacc_rs.so \
	    --on $(ON) --under acc-rs $(OPTIONS)

# The suite itself keeps its symbols, by which the fake driver finds a region's host function.
conformance-pack: conformance-suite ## Pack those tests for a GPU node, as build/conformance.tar.xz
	rm -rf $(CONFORMANCE_PACK)
	mkdir -p $(CONFORMANCE_PACK)/conformance $(CONFORMANCE_PACK)/suite
	cp tests/conformance/*.py tests/conformance/*.toml $(CONFORMANCE_PACK)/conformance
	cp -r $(addprefix $(CONFORMANCE)/suite/,bin lib subr.ptx tests.json) $(CONFORMANCE_PACK)/suite
	strip $(CONFORMANCE_PACK)/suite/bin/*/*
	tar -C $(dir $(CONFORMANCE_PACK)) --sort=name -I 'xz -3' -cf build/conformance.tar.xz conformance

ci: conformance-runner-test conformance conformance-emulated

conformance-emulated: library conformance-suite
	python3 -m tests.conformance run --suite $(CONFORMANCE)/suite --library $(LIB_DIR)/libacc_rs.so --on emulated

conformance-runner-test:
	@scripts/need-packages cmake python3
	python3 -m unittest --quiet tests.conformance.test_judgement tests.conformance.test_run
