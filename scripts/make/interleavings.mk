# The long form of src/interleavings, whose short form is part of `cargo test`.

INTERLEAVINGS ?= 3000
INTERLEAVINGS_SEED ?= 2

.PHONY: interleavings

stress: interleavings

interleavings: rust ## Check the pool, queues and device start in many orders of threads
	INTERLEAVINGS=$(INTERLEAVINGS) INTERLEAVINGS_SEED=$(INTERLEAVINGS_SEED) \
	    cargo test --all-features --jobs $(JOBS) --lib interleavings
