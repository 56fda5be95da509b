# Other versions of GCC, installed on Debian 12, and the project's tests built by each.
#
#   make test-gcc-14 TESTS=emulated     the tests, built by one compiler
#   make bundle-gcc-14                  build/gcc-14-bundle.tar.xz, for a GPU node

TOOLCHAINS ?= build/toolchains
OFFLOAD_COMPILERS := gcc-11 gcc-13 gcc-14 gcc-15 gcc-16
HOST_COMPILERS := gcc-8 gcc-newest
OTHER_COMPILERS := $(OFFLOAD_COMPILERS) $(HOST_COMPILERS)

# A make that uses the compiler $* and its libraries, and takes libacc_rs.so as it finds it.
toolchain = $(abspath $(TOOLCHAINS))/$*/bin
make_with_toolchain = $(toolchain)/run make -o rust -o library LIB_DIR=$(LIB_DIR) BUILD=build/$* \
    CC=$(toolchain)/gcc CXX=$(toolchain)/g++ FC=$(toolchain)/gfortran

.PHONY: other-compilers $(foreach kind,toolchain test bundle,$(OTHER_COMPILERS:%=$(kind)-%))

other-compilers: $(HOST_COMPILERS:%=test-%) $(OFFLOAD_COMPILERS:%=bundle-%) ## Test with GCC 8 and the newest; pack GPU bundles by GCC 11 and 13 to 16

$(OTHER_COMPILERS:%=toolchain-%): toolchain-%:
	@scripts/need-packages cmake ninja-build libopenmpi-dev openmpi-bin python3 xz-utils
	@test -x $(toolchain)/run || scripts/install-toolchain $(TOOLCHAINS) $*

$(OTHER_COMPILERS:%=test-%): test-%: toolchain-% library
	+$(make_with_toolchain) ctest

$(OFFLOAD_COMPILERS:%=bundle-%): bundle-%: toolchain-% library
	+$(make_with_toolchain) gpu-bundle BUNDLE=build/$*-bundle

# All but the tests that have this machine's Python, shell or debugger load the library.
NOT_UNDER_QEMU := ^interfaces|^python|no_call_reaches_libgomp
aarch64 = $(abspath $(TOOLCHAINS))/gcc-aarch64/bin

.PHONY: test-aarch64

test-aarch64: rust ## Test the library for AArch64 under qemu, on emulated devices and the fake driver
	@scripts/need-packages cmake ninja-build
	@test -x $(aarch64)/run || scripts/install-toolchain $(TOOLCHAINS) gcc-aarch64
	scripts/cargo-for aarch64 build --profile $(PROFILE) --jobs $(JOBS)
	+ACC_TEST_FOREIGN_THREADS=1 $(aarch64)/run make -o rust -o library ctest BUILD=build/aarch64 EXCEPT='$(NOT_UNDER_QEMU)' \
	    LIB_DIR=$(dir $(LIB_DIR))aarch64-unknown-linux-gnu/$(notdir $(LIB_DIR)) \
	    CC=$(aarch64)/gcc CXX=$(aarch64)/g++ FC=$(aarch64)/gfortran
