/* Scalars that a region only reads need no upload, and mean what they would with one. */
#include <complex.h>
#include <openacc.h>

#include "probe.h"
#include "regions.h"

enum { COUNT = 100, QUEUE = 1, ROUNDS = 50 };

static double values[COUNT];

static void check_values(double expected)
{
#pragma acc update self(values)
    check_all(values, COUNT, expected);
}

static void add_one_of_each_type(int k)
{
    signed char tiny = (signed char)-k;
    unsigned short small = (unsigned short)(60000 + k);
    float single = 0.5f * (float)k;
    long wide = (1L << 40) + k;
    double complex both = CMPLX(k, 2 * k);
#pragma acc parallel loop gang worker vector present(values) async(QUEUE)
    for (int i = 0; i < COUNT; i++)
        values[i] += (double)(tiny + small + wide) + single + creal(both) + cimag(both);
}

CASE(each_launch_keeps_its_own_values_and_uploads_nothing)
{
    acc_copyin(values, sizeof values);
    add_one_of_each_type(0);
    uint64_t uploads = running_on("fake") ? fake_statistics().uploads : 0;
    delay(QUEUE);
    for (int k = 1; k < ROUNDS; k++)
        add_one_of_each_type(k);
    if (running_on("fake"))
        CHECK_EQ(fake_statistics().uploads, uploads);
    acc_wait(QUEUE);
    check_values(ROUNDS * (60000.0 + (double)(1L << 40)) + 4.5 * ROUNDS * (ROUNDS - 1) / 2);
}

static void fill_from(const double *source, int queue)
{
#pragma acc parallel loop present(values) copyin(source[0 : 1]) async(queue)
    for (int i = 0; i < COUNT; i++)
        values[i] = *source;
}

CASE(a_present_scalar_is_read_on_the_device)
{
    double scalar = 1;
    acc_create(values, sizeof values);
    fill_from(&scalar, acc_async_sync);
    check_values(1);

    acc_create(&scalar, sizeof scalar);
    assign(&scalar, 1, 2, acc_async_sync);
    fill_from(&scalar, acc_async_sync);
    check_values(2);

    acc_delete(&scalar, sizeof scalar);
    fill_from(&scalar, acc_async_sync);
    check_values(1);
}

CASE(an_element_of_a_present_array_is_read_on_the_device)
{
    double array[4] = {0};
    acc_create(values, sizeof values);
    acc_create(array, sizeof array);
    assign(array, 4, 3, acc_async_sync);
    fill_from(&array[2], acc_async_sync);
    check_values(3);
    acc_delete(array, sizeof array);
}

__attribute__((noipa)) static double write_then_read(double *written, const double *read)
{
    double seen;
#pragma acc parallel num_gangs(1) copy(written[0 : 1]) copyin(read[0 : 1]) copyout(seen)
    {
        *written = 5;
        seen = *read;
    }
    return seen;
}

CASE(two_names_for_a_scalar_share_one_copy)
{
    double one = 1, other = 2;
    CHECK_EQ(write_then_read(&one, &other), 2);
    CHECK_EQ(write_then_read(&other, &other), 5);
    CHECK_EQ(other, 5);
}

CASE(a_scalar_that_the_region_changes_comes_back)
{
    int changed = 1, counted = 1, kept = 3;
#pragma acc parallel num_gangs(1) copy(changed, counted, kept)
    {
        changed += kept;
#pragma acc atomic update
        counted += kept;
    }
    CHECK(changed == 4 && counted == 4 && kept == 3);
}

/* The scalar gets its value from a download that is still queued when the
 * region is. */
static void read_after_download(double *scalar, int queue)
{
    *scalar = 1;
    acc_create(values, sizeof values);
    acc_create(scalar, sizeof *scalar);
    delay(QUEUE);
    assign(scalar, 1, 7, QUEUE);
    acc_copyout_async(scalar, sizeof *scalar, QUEUE);
#pragma acc parallel loop present(values) copyin(scalar[0 : 1]) wait(QUEUE) async(queue)
    for (int i = 0; i < COUNT; i++)
        values[i] = *scalar;
    acc_wait_all();
    check_values(7);
}

CASE(a_pinned_scalar_is_read_in_the_order_of_its_queue)
{
    void *pinned;
    acc_init(acc_device_nvidia);
    CUDA(cudaMallocHost(&pinned, sizeof(double)));
    read_after_download(pinned, QUEUE);
    read_after_download(pinned, QUEUE + 1);
    read_after_download(pinned, acc_async_sync);
}

CASE(so_is_a_pageable_one)
{
    double scalar;
    read_after_download(&scalar, QUEUE);
    read_after_download(&scalar, QUEUE + 1);
    read_after_download(&scalar, acc_async_sync);
}

CASE(a_scalar_bound_limits_the_gangs) // ON fake
{
    acc_create(values, sizeof values);
    for (int count = 1; count <= COUNT; count += 33) {
#pragma acc parallel loop gang vector present(values)
        for (int i = 0; i < count; i++)
            values[i] = count;
        CHECK_EQ(last_record(FAKE_LAUNCH).grid[0], (count + 31) / 32);
    }
    check_values(COUNT);
}

/* A null address in a kernel's arguments would tell it to read its parameter. */
CASE(a_null_pointer_is_not_taken_for_a_value) // ON fake
{
    const double *volatile hidden = NULL;
    const double *absent = hidden;
    volatile int never = 0;
    int reads = never;
#pragma acc parallel num_gangs(1) copyin(absent[0 : 1])
    if (reads)
        values[0] = *absent;
    struct fake_record launch = last_record(FAKE_LAUNCH);
    int nulls = 0;
    for (int slot = 0; slot < 3; slot++)
        nulls += !launch.arguments[slot].address;
    CHECK_EQ(nulls, 1); /* `reads` alone */
}

static volatile long zero;

/* The kernel takes its four strides from its parameter, whether or not they are present. */
static void mark_every(const long *stride, int queue)
{
    long half = zero, quarter = zero, eighth = zero;
#pragma acc parallel present(values) copyin(stride[0 : 1]) async(queue)
    {
        long step = *stride;
#pragma acc loop gang vector
        for (int i = 0; i < 10; i++)
            values[i * step + i / 2 * half + i / 4 * quarter + i / 8 * eighth] += (double)step;
    }
}

CASE(a_present_stride_is_the_one_that_an_earlier_kernel_set)
{
    static long stride = 2;
    acc_copyin(values, sizeof values);
    mark_every(&stride, QUEUE);
    acc_create(&stride, sizeof stride);
    delay(QUEUE);
#pragma acc parallel present(stride) num_gangs(1) async(QUEUE)
    stride = 7;
    mark_every(&stride, QUEUE);
    acc_wait(QUEUE);
#pragma acc update self(values)
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], (i < 20 && i % 2 == 0) * 2 + (i < 70 && i % 7 == 0) * 7);
}
