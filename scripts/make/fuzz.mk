# Coverage-guided fuzzing. `cargo test` runs the same checks on seeded bytes, in tests/parsers.rs.
#
#   make fuzz-ptx FUZZ_SECONDS=600   one target; an input that fails is left in tests/fuzz/artifacts

FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst tests/fuzz/targets/%.rs,fuzz-%,$(wildcard tests/fuzz/targets/*.rs))
CARGO_FUZZ := build/cargo-fuzz/bin/cargo-fuzz

.PHONY: fuzz $(FUZZERS) lint-fuzz

stress: fuzz
lint: lint-fuzz

fuzz: $(FUZZERS) ## Fuzz the front end, the PTX optimiser, the clauses and the environment, a minute each

# Tracing each comparison of a tokenizer took two thirds of the time, and these inputs hold no magic numbers.
fuzz-ptx: FUZZ_OPTIONS := --no-trace-compares --target-dir build/fuzz/untraced
FUZZ_OPTIONS := --target-dir build/fuzz

# The sanitizers need a nightly compiler.
$(FUZZERS): fuzz-%: $(CARGO_FUZZ)
	@scripts/need-packages g++ gfortran
	@mkdir -p build/fuzz/corpus/$*
	$(CARGO_FUZZ) run --fuzz-dir tests/fuzz --sanitizer none $(FUZZ_OPTIONS) $* build/fuzz/corpus/$* -- \
	    -max_total_time=$(FUZZ_SECONDS) -timeout=10 -len_control=0 -verbosity=0 -print_final_stats=1

$(CARGO_FUZZ): | rust
	cargo install cargo-fuzz --version '^0.13' --locked --debug --jobs $(JOBS) --root build/cargo-fuzz

# Clippy sees the checks through tests/parsers.rs.
lint-fuzz: rust
	rustfmt --edition 2024 --check tests/fuzz/targets/*.rs
