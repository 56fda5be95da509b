/* The program's own streams, contexts and memory come and go between its OpenACC calls. */
#include <openacc.h>

#include "probe.h"
#include "regions.h"

enum { COUNT = 1000, LENT = 20 };

static double values[COUNT];

static void lend_use_and_destroy_streams(void)
{
    acc_copyin(values, sizeof values);
    for (int queue = 100; queue < 100 + LENT; queue++) {
        CUstream stream;
        CUDA(cuStreamCreate(&stream, queue % 2 ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
        acc_set_cuda_stream(queue, stream);
        increase(values, COUNT, 1, queue);
        if (queue % 4 < 2)
            acc_wait(queue);
        else
            CUDA(cuStreamSynchronize(stream));
        CUDA(cuStreamDestroy_v2(stream));
    }
    increase(values, COUNT, 1, 1);
}

static void check_every_increase(void)
{
    acc_copyout(values, sizeof values);
    check_all(values, COUNT, LENT + 1);
}

CASE(waiting_for_all_queues_touches_no_destroyed_stream)
{
    lend_use_and_destroy_streams();
    acc_wait_all();
    CHECK(acc_async_test_all());
    check_every_increase();
}

CASE(nor_does_testing_them)
{
    lend_use_and_destroy_streams();
    while (!acc_async_test_all()) {
    }
    check_every_increase();
}

CASE(nor_does_a_queue_that_waits_for_them)
{
    lend_use_and_destroy_streams();
    acc_wait_all_async(2);
    acc_wait(2);
    check_every_increase();
}

static void use_every_kind_of_work(double expected)
{
    run_region();
    increase(values, COUNT, 1, 1);
    acc_update_self_async(values, sizeof values, 1);
    acc_wait(1);
    check_all(values, COUNT, expected);
}

CASE(the_thread_may_switch_to_another_context)
{
    CUcontext other;
    acc_copyin(values, sizeof values);
    use_every_kind_of_work(1);
    CUDA(cuCtxCreate_v2(&other, 0, 0));
    use_every_kind_of_work(2);
    CHECK(current_context() == other);
    CUDA(cuCtxDestroy_v2(other));
    use_every_kind_of_work(3);
}

/* The fake driver has no green contexts, so their functions are looked up. */
#define GREEN(name, ...) CUDA(((CUresult(*)(GREEN_ARGUMENTS_##name))green_function(#name))(__VA_ARGS__))
#define GREEN_ARGUMENTS_cuDeviceGetDevResource CUdevice, void *, int
#define GREEN_ARGUMENTS_cuDevSmResourceSplitByCount void *, unsigned *, void *, void *, unsigned, unsigned
#define GREEN_ARGUMENTS_cuDevResourceGenerateDesc void **, void *, unsigned
#define GREEN_ARGUMENTS_cuGreenCtxCreate void **, void *, CUdevice, unsigned
#define GREEN_ARGUMENTS_cuCtxFromGreenCtx CUcontext *, void *
#define GREEN_ARGUMENTS_cuGreenCtxDestroy void *

static void *green_function(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        skip("the driver has no green contexts");
    return function;
}

/* Makes a green context of a few multiprocessors current, does OpenACC work, and destroys it. */
static void work_in_a_green_context(double expected)
{
    enum { MULTIPROCESSORS = 1, DEFAULT_STREAM = 1 };
    uint64_t all[64] = {0}, share[64] = {0};
    unsigned shares = 1;
    void *description, *green;
    CUcontext context;
    GREEN(cuDeviceGetDevResource, 0, all, MULTIPROCESSORS);
    GREEN(cuDevSmResourceSplitByCount, share, &shares, all, NULL, 0, 8);
    GREEN(cuDevResourceGenerateDesc, &description, share, 1);
    GREEN(cuGreenCtxCreate, &green, description, 0, DEFAULT_STREAM);
    GREEN(cuCtxFromGreenCtx, &context, green);

    CUDA(cuCtxSetCurrent(context));
    unsigned long long before, after;
    CUDA(cuCtxGetId(NULL, &before));
    acc_copyin(values, sizeof values);
    use_every_kind_of_work(expected);
    CUDA(cuCtxGetId(NULL, &after));
    CHECK_EQ(after, before);
    CUDA(cuCtxSetCurrent(NULL));
    GREEN(cuGreenCtxDestroy, green);
}

CASE(the_thread_may_switch_to_a_green_context) // ON gpu
{
    acc_copyin(values, sizeof values);
    use_every_kind_of_work(1);
    work_in_a_green_context(2);
    use_every_kind_of_work(3);
}

CASE(data_outlasts_the_green_context_of_the_first_call) // ON gpu
{
    CUDA(cuInit(0));
    work_in_a_green_context(1);
    use_every_kind_of_work(2);
}

CASE(acc_free_takes_memory_from_cuda)
{
    CUdeviceptr memory;
    unsigned type;
    acc_init(acc_device_nvidia);
    CUDA(cuMemAlloc_v2(&memory, MiB));
    acc_free((void *)memory);
    CUDA(cuPointerGetAttributes(1, (int[]){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, (void *[]){&type}, memory));
    CHECK_EQ(type, 0);
}

static size_t free_bytes(void)
{
    size_t available, total;
    CUDA(cuMemGetInfo_v2(&available, &total));
    return available;
}

CASE(nearly_all_memory_can_be_had_in_blocks_of_an_awkward_size) // ON fake ENV FAKE_CUDA_MEMORY=256M FAKE_CUDA_STRICT=1
{
    const size_t sizes[] = {4100, 66000, 270000, MiB + 4096, 4 * MiB + 4096};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        size_t had = 0;
        while (acc_malloc(sizes[i]))
            had += sizes[i];
        CHECK(had > 256 * MiB / 100 * 92);
        acc_shutdown(acc_device_nvidia);
    }
}

CASE(memory_that_was_used_once_goes_back_to_other_libraries) // ON fake ENV FAKE_CUDA_MEMORY=8G
{
    void *blocks[4];
    acc_init(acc_device_nvidia);
    size_t before = free_bytes();
    for (int i = 0; i < 4; i++)
        blocks[i] = acc_malloc(200 * MiB);
    for (int i = 0; i < 4; i++)
        acc_free(blocks[i]);
    CHECK(before - free_bytes() <= 64 * MiB);
}

CASE(memory_that_a_loop_keeps_asking_for_is_kept) // ON fake ENV FAKE_CUDA_MEMORY=8G
{
    for (int round = 0; round < 10; round++)
        acc_free(acc_malloc(200 * MiB));
    CHECK_EQ(fake()->calls("cuMemAlloc"), 2);
}
