# The front door: `make`, `make demo`, `make test`. `make help` lists the rest.

PROFILE ?= release
BUILD ?= build/tests
JOBS ?= $(shell nproc)

# make's own defaults are cc and f77, which need not be GCC.
ifeq ($(origin CC),default)
CC := gcc
endif
ifeq ($(origin CXX),default)
CXX := g++
endif
ifeq ($(origin FC),default)
FC := gfortran
endif

# rustup's folder, for a shell that was opened before Rust was installed.
export PATH := $(PATH):$(HOME)/.cargo/bin
LIB_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE)))

.PHONY: library rust compilers clean help

library: rust ## Build target/release/libacc_rs.so (the default)
	cargo build --profile $(PROFILE) --jobs $(JOBS)
	@ln -sf libacc_rs.so $(LIB_DIR)/libacc_rs.so.0

rust:
	@scripts/need-packages gcc libc6-dev
	@scripts/need-rust

# A compiler named on the command line is taken as it is, with or without its offload compiler.
compilers: rust
ifeq ($(CC),gcc)
	@scripts/need-packages g++ gfortran libgomp-plugin-nvptx1 "gcc-$$(gcc -dumpversion)-offload-nvptx"
endif

clean: ## Remove everything that was built
	rm -rf build target

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 16

include $(sort $(wildcard scripts/make/*.mk))
