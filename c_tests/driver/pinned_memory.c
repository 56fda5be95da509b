/* Memory that the program pins by itself, wherever it lies and however little of an array it is. */
#include <openacc.h>
#include <stdlib.h>

#include "probe.h"
#include "regions.h"

enum { PAGE = 4096, PER_PAGE = PAGE / sizeof(double), QUEUE = 1 };

static double sevens[PER_PAGE];

/* Has CUDA fill `target` with sevens, late in the queue's order. */
static void fill_late(double *target, size_t count)
{
    assign_on_host(sevens, PER_PAGE, 7);
    CUdeviceptr source = (CUdeviceptr)acc_copyin(sevens, sizeof sevens);
    delay(QUEUE);
    CUDA(cuMemcpyDtoHAsync_v2(target, source, count * sizeof *target, acc_get_cuda_stream(QUEUE)));
}

static double element_on_the_queue(const double *values, size_t count, size_t index)
{
    static double seen;
#pragma acc data copyout(seen)
    {
#pragma acc parallel num_gangs(1) copyin(values[0 : count]) present(seen) async(QUEUE)
        seen = values[index];
        acc_wait(QUEUE);
    }
    return seen;
}

static void pin(void *start, size_t bytes)
{
    acc_init(acc_device_nvidia);
    CUDA(cuMemHostRegister_v2(start, bytes, 0));
}

CASE(a_pinned_stack_array_is_read_in_its_queues_order)
{
    double buffer[PER_PAGE] __attribute__((aligned(PAGE)));
    pin(buffer, sizeof buffer);
    for (size_t count = 1; count <= PER_PAGE; count *= 8) {
        assign_on_host(buffer, PER_PAGE, 0);
        fill_late(buffer, count);
        CHECK_EQ(element_on_the_queue(buffer, count, count - 1), 7);
    }
    CUDA(cuMemHostUnregister(buffer));
}

CASE(so_is_a_scalar_that_was_pageable_at_an_earlier_launch)
{
    double buffer[PER_PAGE] __attribute__((aligned(PAGE))) = {0};
    CHECK_EQ(element_on_the_queue(buffer, 1, 0), 0);
    pin(buffer, sizeof buffer);
    fill_late(buffer, 1);
    CHECK_EQ(element_on_the_queue(buffer, 1, 0), 7);
    CUDA(cuMemHostUnregister(buffer));
}

/* Calls `check` with arrays of several sizes, of which the first, a middle or the last page is pinned. */
static void with_one_page_pinned(void (*check)(double *values, size_t count, size_t pinned))
{
    for (size_t pages = 3; pages <= 3 << 12; pages *= 64) {
        double *values = aligned_alloc(PAGE, pages * PAGE);
        const size_t choices[] = {0, pages / 2, pages - 1};
        for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
            assign_on_host(values, pages * PER_PAGE, 1);
            pin(values + choices[i] * PER_PAGE, PAGE);
            check(values, pages * PER_PAGE, choices[i] * PER_PAGE);
            CUDA(cuMemHostUnregister(values + choices[i] * PER_PAGE));
        }
        free(values);
    }
}

static void copy_both_ways(double *values, size_t count, size_t pinned)
{
    (void)pinned;
#pragma acc data copy(values[0 : count])
    increase(values, count, 1, acc_async_sync);
    acc_copyin_async(values, count * sizeof *values, QUEUE);
    increase(values, count, 1, QUEUE);
    acc_copyout_async(values, count * sizeof *values, QUEUE);
    acc_wait(QUEUE);
    check_all(values, count, 3);
}

CASE(a_partly_pinned_array_is_copied_whole)
{
    with_one_page_pinned(copy_both_ways);
}

CASE(and_so_it_is_with_no_buffers_of_ours) // ON fake ENV FAKE_CUDA_PINNED_LIMIT=4K FAKE_CUDA_STRICT=1
{
    with_one_page_pinned(copy_both_ways);
}

static void read_after_a_late_fill(double *values, size_t count, size_t pinned)
{
    fill_late(values + pinned, PER_PAGE);
    CHECK_EQ(element_on_the_queue(values, count, pinned + 1), 7);
}

CASE(the_pinned_part_is_read_in_its_queues_order)
{
    with_one_page_pinned(read_after_a_late_fill);
}
