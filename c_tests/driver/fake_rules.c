/* The fake driver itself: the mistakes that other tests rely on it to expose. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

enum { BYTES = 64 };

static CUstream create_stream(unsigned flags)
{
    CUstream stream;
    CUDA(cuStreamCreate(&stream, flags));
    return stream;
}

static CUdeviceptr allocate_on(int gpu)
{
    CUdeviceptr block;
    CUDA(cudaSetDevice(gpu));
    CUDA(cuMemAlloc_v2(&block, BYTES));
    return block;
}

/* Looks at device memory without synchronising anything. */
static int peek(CUdeviceptr block) { return *(unsigned char *)block; }

CASE(calls_need_a_start_and_a_context)
{
    int count;
    CUdeviceptr block;
    CHECK_EQ(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    CUDA(cuInit(0));
    CHECK_EQ(cuMemAlloc_v2(&block, BYTES), CUDA_ERROR_INVALID_CONTEXT);
    CHECK_EQ(fake_statistics().failures, 2);
    CHECK_EQ(fake_statistics().violations, 1);
}

CASE(strict_mode_ends_the_process) // ENV FAKE_CUDA_STRICT=1 STATUS 99 STDERR "violation: cuStreamQuery"
{
    CUDA(cuInit(0));
    cuStreamQuery(NULL);
}

CASE(forked_child_has_no_driver)
{
    CUDA(cuInit(0));
    if (fork() == 0)
        _exit(cuInit(0));
    int status;
    wait(&status);
    CHECK_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

static void check_driver_is_gone(void) { _exit(cuInit(0) == CUDA_ERROR_DEINITIALIZED ? 0 : 2); }

CASE(driver_can_go_before_every_exit_handler) // ENV FAKE_CUDA_SHUTDOWN=2
{
    CUDA(cuInit(0));
    atexit(check_driver_is_gone);
    exit(2);
}

CASE(reset_destroys_what_the_context_held)
{
    CUdeviceptr block = allocate_on(1);
    CUcontext context = current_context();
    CUstream stream = create_stream(CU_STREAM_DEFAULT);
    unsigned long long id, next_id;
    CUDA(cuCtxGetId(context, &id));
    CUDA(cuCtxGetId(NULL, &next_id));
    CHECK(next_id == id);

    CUDA(cudaDeviceReset());
    CHECK(current_context() == context);
    CHECK_EQ(cuCtxGetId(context, &next_id), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    CHECK_EQ(cuCtxGetId(NULL, &next_id), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    CUDA(cudaFree(NULL));
    CUDA(cuCtxGetId(context, &next_id));
    CHECK(current_context() == context && next_id != id);
    CHECK(create_stream(CU_STREAM_DEFAULT) != stream);
    CHECK_EQ(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
    CHECK_EQ(cuMemFree_v2(block), CUDA_ERROR_INVALID_VALUE);
}

CASE(memory_has_bounds_and_an_owner)
{
    char host[BYTES + 1] = {0};
    CUdeviceptr theirs = allocate_on(1), ours = allocate_on(2);
    CHECK_EQ(peek(ours), FAKE_POISON);
    CHECK_EQ(cuMemcpyHtoD_v2(ours, host, BYTES + 1), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQ(cuMemcpyHtoD_v2(theirs, host, BYTES), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQ(cuMemFree_v2(ours + 8), CUDA_ERROR_INVALID_VALUE);
    ((char *)ours)[BYTES] = 0;
    CUDA(cuMemFree_v2(ours));
    CHECK_EQ(fake_statistics().violations, 4);
}

CASE(a_write_after_a_free_is_reported) // STDERR "written after it was freed"
{
    CUdeviceptr freed = allocate_on(0);
    CUDA(cuMemFree_v2(freed));
    *(char *)freed = 0;
    for (int later = 0; later < 100; later++)
        CUDA(cuMemFree_v2(allocate_on(0)));
    CHECK_EQ(fake_statistics().violations, 1);
}

CASE(peer_access_ends_with_the_peer)
{
    for (int life = 0; life < 2; life++) {
        CUDA(cudaSetDevice(1));
        CUcontext peer = current_context();
        CUDA(cudaSetDevice(0));
        CUDA(cuCtxEnablePeerAccess(peer, 0));
        CHECK_EQ(cuCtxEnablePeerAccess(peer, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
        CUDA(cuDevicePrimaryCtxReset_v2(1));
    }
}

CASE(libraries_keep_to_the_context_of_their_handle)
{
    const double one = 1;
    double *first = (double *)allocate_on(0);
    cublasHandle_t handle;
    CUDA(cublasCreate_v2(&handle));
    double *second = (double *)allocate_on(1);
    CHECK(cublasDaxpy_v2(handle, 1, &one, first, 1, first, 1) != CUBLAS_STATUS_SUCCESS);
    CUDA(cudaSetDevice(0));
    CHECK(cublasDaxpy_v2(handle, 1, &one, second, 1, first, 1) != CUBLAS_STATUS_SUCCESS);
    CUDA(cublasDaxpy_v2(handle, 1, &one, first, 1, first, 1));
    CUDA(cublasDestroy_v2(handle));
}

CASE(only_the_work_that_is_waited_for_runs)
{
    CUdeviceptr block = allocate_on(0);
    CUstream first = create_stream(CU_STREAM_DEFAULT), second = create_stream(CU_STREAM_DEFAULT);
    CUevent event;
    CUDA(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CUDA(cuMemsetD8Async(block, 1, BYTES, first));
    CUDA(cuEventRecord(event, first));
    CUDA(cuMemsetD8Async(block, 2, BYTES, first));

    CUDA(cuStreamSynchronize(second));
    CHECK_EQ(peek(block), FAKE_POISON);
    CUDA(cuStreamWaitEvent(second, event, 0));
    CUDA(cuStreamSynchronize(second));
    CHECK_EQ(peek(block), 1);

    CHECK_EQ(cuStreamQuery(first), CUDA_ERROR_NOT_READY);
    while (cuStreamQuery(first) == CUDA_ERROR_NOT_READY) {
    }
    CHECK_EQ(peek(block), 2);
}

CASE(default_stream_orders_blocking_streams_only)
{
    CUdeviceptr block = allocate_on(0);
    CUstream blocking = create_stream(CU_STREAM_DEFAULT), later = create_stream(CU_STREAM_DEFAULT);
    CUDA(cuMemsetD8Async(block, 1, 1, create_stream(CU_STREAM_NON_BLOCKING)));
    CUDA(cuMemsetD8Async(block + 1, 2, 1, blocking));
    CUDA(cuMemsetD8Async(block + 2, 3, 1, NULL));
    CUDA(cuMemsetD8Async(block + 3, 4, 1, later));
    CUDA(cuStreamSynchronize(later));
    CHECK_EQ(peek(block), FAKE_POISON);
    for (int i = 1; i <= 3; i++)
        CHECK_EQ(peek(block + i), i + 1);
}

CASE(pageable_memory_is_copied_late)
{
    CUdeviceptr block = allocate_on(0);
    char source = 1, target = 0;
    CUDA(cuMemcpyHtoDAsync_v2(block, &source, 1, NULL));
    CUDA(cuMemcpyDtoHAsync_v2(&target, block, 1, NULL));
    source = 2;
    CHECK_EQ(target, 0);
    CUDA(cuCtxSynchronize());
    CHECK_EQ(target, 2);
}

static void call_driver(void *result) { *(CUresult *)result = cuCtxSynchronize(); }

CASE(callbacks_may_not_call_the_driver)
{
    CUresult result = CUDA_SUCCESS;
    CUDA(cudaSetDevice(0));
    CUDA(cuLaunchHostFunc(NULL, call_driver, &result));
    CUDA(cuCtxSynchronize());
    CHECK_EQ(result, CUDA_ERROR_NOT_PERMITTED);
}

CASE(calls_fail_on_demand) // ENV FAKE_CUDA_FAIL=cuMemAlloc:2
{
    CUdeviceptr block = allocate_on(0);
    CHECK_EQ(cuMemAlloc_v2(&block, BYTES), CUDA_ERROR_OUT_OF_MEMORY);
    CUDA(cuMemAlloc_v2(&block, BYTES));

    fake()->fail(NULL, 2, true, CUDA_ERROR_LAUNCH_FAILED);
    CUDA(cuCtxSynchronize());
    CHECK_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
    CHECK_EQ(cuStreamQuery(NULL), CUDA_ERROR_LAUNCH_FAILED);
    fake()->fail(NULL, 0, false, CUDA_SUCCESS);
}

CASE(memory_stays_flat_under_work_that_nobody_waits_for)
{
    CUdeviceptr block = allocate_on(0);
    CUstream stream = create_stream(CU_STREAM_DEFAULT);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < 1000000; i++)
        CUDA(cuMemcpyDtoDAsync_v2(block, block + 8, 8, i % 2 ? stream : NULL));
    getrusage(RUSAGE_SELF, &after);
    CHECK(after.ru_maxrss - before.ru_maxrss < 16 << 10);
}
