# shellcheck shell=bash
# What the tests of an installation share: a folder outside the checkout, and the builds to try.

set -euo pipefail
unset LD_PRELOAD LD_LIBRARY_PATH CC CXX FC MAKEFLAGS MAKELEVEL

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/clear-settings.sh
source "$here/../../scripts/clear-settings.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

# expect REGEX COMMAND... runs a command that must succeed and print a matching line.
expect() {
    local output
    output=$(timeout 900 "${@:2}" 2>&1) || fail "${*:2}"$'\n'"$output"
    grep -Eq -- "$1" <<<"$output" || fail "${*:2} printed nothing like '$1'"$'\n'"$output"
}

# quietly COMMAND... runs a build that must succeed with no warning.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
    ! grep -i 'warning' <<<"$output" || fail "$* gave a warning"
}

# Only our library has emulated devices, and `doctor` confirms that there is GPU code.
expect_heat() {
    expect 'slab 1 ran on emulated device 1' env ACC_RS_EMULATE=2 "$1"
    expect 'kernels for sm_' acc-rs doctor "$1"
}

builds_by_pkg_config() {
    local cflags libs
    read -ra cflags < <(pkg-config --cflags acc_rs)
    read -ra libs < <(pkg-config --libs acc_rs)
    quietly gcc -O2 -fopenmp "${cflags[@]}" -c heat/main.c heat/slab.c
    quietly gcc -fopenmp main.o slab.o -lm "${libs[@]}" -o flags_last
    quietly gcc -fopenmp "${libs[@]}" main.o slab.o -lm -o flags_first
    quietly gcc -fopenmp main.o slab.o -lm -lgomp "${libs[@]}" -o flags_after_libgomp
    for program in flags_last flags_first flags_after_libgomp; do
        expect_heat ./$program
    done
}

builds_by_cmake() {
    quietly cmake -S cmake_project -B by_package -DCMAKE_PREFIX_PATH="$prefix"
    quietly cmake --build by_package
    expect '3.14159265.. on 3 x .*[Ee]mulated' env ACC_RS_EMULATE=3 by_package/integrate
    expect 'kernel for sm_' acc-rs doctor by_package/integrate
}

builds_by_the_wrappers() {
    quietly acc-rs cc -O2 -fopenmp heat/main.c heat/slab.c -lm -o wrapped
    expect_heat ./wrapped
    quietly acc-rs fc -O2 poisson.f90 -o poisson
    expect 'ran on an emulated device' env ACC_RS_EMULATE=1 ./poisson
    quietly make -C python_ctypes
    expect 'on an emulated device' env ACC_RS_EMULATE=1 python3 python_ctypes/with_arrays.py
}

follows_the_worked_port() {
    rm -r plate # the page makes its own copy
    PREFIX=$prefix "$here/follow-page" "$prefix/share/doc/acc-rs/docs/worked-port.md"
}

# try PREFIX CHECK... runs each check in a fresh copy of the installation's examples.
try() {
    local prefix=$1 check
    for check in "${@:2}"; do
        cp -R "$prefix/share/doc/acc-rs/examples" "$scratch/$check"
        (
            export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
            cd "$scratch/$check"
            "$check"
        )
        rm -rf "${scratch:?}/$check"
        echo "ok: ${check//_/ }"
    done
}
