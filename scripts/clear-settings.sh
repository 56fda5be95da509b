# shellcheck shell=bash
# Sourced by the scripts that run tests: the caller's own settings must not decide a result.

unset ACC_DEVICE_TYPE ACC_DEVICE_NUM ACC_NUM_CORES ACC_PROFLIB OMP_TARGET_OFFLOAD \
    GOMP_OPENACC_DIM GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE \
    "${!ACC_RS_@}" "${!NVCOMPILER_ACC_@}" "${!NV_ACC_@}" "${!PGI_ACC_@}"
