# The binary tarball, and the tests of what users install.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
MACHINE := $(shell uname -m)
tarball = build/dist/acc-rs-$(VERSION)-$(1)-linux.tar.gz
TARBALL := $(call tarball,$(MACHINE))

.PHONY: dist dist-x86_64 dist-aarch64 install-test

dist: dist-$(MACHINE) dist-aarch64 ## Build tarballs in build/dist, for this machine and AArch64, that need no Rust and no root

dist-x86_64 dist-aarch64: dist-%: rust
	CARGO_BUILD_JOBS=$(JOBS) FC='$(FC)' packaging/make-dist $(call tarball,$*) $*

install-test: dist-$(MACHINE) compilers ## Build and run projects outside the checkout, from the tarball and from a clone
	@scripts/need-packages cmake pkgconf libopenmpi-dev openmpi-bin environment-modules man-db python3 git
	packaging/tests/from-tarball $(TARBALL)
	JOBS=$(JOBS) packaging/tests/from-clone

ci: install-test
