/* The stack and heap sizes that the user sets for kernels reach the driver. */
#include <openacc.h>

#include "probe.h"
#include "regions.h"

static void check_limits(void)
{
    size_t stack, heap;
    run_region();
    CUDA(cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE));
    CUDA(cuCtxGetLimit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE));
    CHECK_EQ(stack, 12 << 10);
    CHECK_EQ(heap, 64 * MiB);
}

CASE(limits_reach_every_gpu) // ENV ACC_RS_STACKSIZE=12K ACC_RS_HEAPSIZE=64M
{
    for (int gpu = 0; gpu < gpu_count(); gpu++) {
        acc_set_device_num(gpu, acc_device_nvidia);
        check_limits();
    }
}

CASE(nvidia_names_work_too) // ENV NV_ACC_CUDA_STACKSIZE=12288 NVCOMPILER_ACC_CUDA_HEAPSIZE=64MB
{
    check_limits();
}

CASE(limits_that_the_program_set_are_kept)
{
    CUDA(cudaSetDevice(0));
    CUDA(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 12 << 10));
    CUDA(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 64 * MiB));
    check_limits();
}

CASE(restart_in_a_context_that_has_the_limits_works) // ENV ACC_RS_STACKSIZE=12K ACC_RS_HEAPSIZE=64M
{
    CUDA(cudaSetDevice(0));
    check_limits();
    acc_shutdown(acc_device_nvidia);
    check_limits();
}

CASE(limit_that_the_driver_refuses_is_reported) // ENV FAKE_CUDA_FAIL=cuCtxSetLimit:1=1 ACC_RS_HEAPSIZE=64M FAILS "heap of 67108864 bytes" ACC_RS_HEAPSIZE
{
    run_region();
}

CASE(so_does_the_stack_size_of_libgomp) // ENV GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE=12288 ACC_RS_HEAPSIZE=64M
{
    check_limits();
}
