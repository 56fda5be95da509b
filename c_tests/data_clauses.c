/* What each data clause of OpenACC 2.0 moves, and when. */
#include "arrays.h"

#include <openacc.h>
#include <stdint.h>
#include <stdlib.h>

CASE(copy_moves_data_both_ways) // ON host emulated fake gpu
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    add_on_device(a, 5);
    CHECK_EQ(first_on_host(a), 15);
    CHECK_EQ(acc_is_present(a, BYTES) != 0, running_on("host"));
}

CASE(copyin_leaves_the_host_copy_alone)
{
    int *a = sequence(10);
#pragma acc data copyin(a[0:N])
    {
        add_on_device(a, 5);
        CHECK_EQ(first_on_device(a), 15);
    }
    CHECK_EQ(first_on_host(a), 10);
}

CASE(copyout_and_create_upload_nothing)
{
    int *out = sequence(10), *scratch = sequence(20);
#pragma acc data copyout(out[0:N]) create(scratch[0:N])
    {
        CHECK(first_on_device(out) != 10 && first_on_device(scratch) != 20);
#pragma acc parallel loop present(out[0:N], scratch[0:N])
        for (int i = 0; i < N; i++)
            out[i] = scratch[i] = 30 + i;
        CHECK_EQ(first_on_host(out), 10);
    }
    CHECK_EQ(first_on_host(out), 30);
    CHECK_EQ(first_on_host(scratch), 20);
}

CASE(an_inner_construct_neither_copies_nor_frees)
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    {
        fill(a, 50);
#pragma acc parallel loop pcopy(a[0:N])
        for (int i = 0; i < N; i++)
            a[i] += 1;
        CHECK_EQ(first_on_host(a), 50);
        CHECK_EQ(first_on_device(a), 11);
    }
    CHECK_EQ(first_on_host(a), 11);
}

CASE(a_section_maps_only_its_own_elements)
{
    int *a = sequence(0);
#pragma acc data copy(a[100:200])
    {
        CHECK(acc_is_present(a + 100, 200 * sizeof *a));
        CHECK(!acc_is_present(a + 99, sizeof *a) && !acc_is_present(a + 300, sizeof *a));
#pragma acc parallel loop present(a[150:50])
        for (int i = 150; i < 200; i++)
            a[i] = -i;
    }
    for (int i = 0; i < N; i++)
        CHECK_EQ(a[i], i >= 150 && i < 200 ? -i : i);
}

CASE(a_section_of_no_elements_finds_its_present_target)
{
    int *a = sequence(0), *middle = a + N / 2;
#pragma acc data copy(a[0:N])
    {
#pragma acc parallel loop pcopy(middle[0:0])
        for (int i = -N / 2; i < N / 2; i++)
            middle[i] += 7;
        CHECK_EQ(first_on_host(a), 0);
    }
    CHECK_EQ(first_on_host(a), 7);
}

CASE(sections_of_no_elements_need_no_memory) // ON host emulated fake gpu
{
    int *a = sequence(10), *null = NULL, sum = 1;
    volatile int none = 0;
    const int count = none;
#pragma acc parallel loop copy(a[0:count], null[0:count]) reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] + null[i];
    CHECK_EQ(sum, 1);
    CHECK_EQ(first_on_host(a), 10);
}

CASE(arrays_and_structs_are_copied_implicitly) // ON host emulated fake gpu
{
    int grid[8][16] = {{0}};
    struct {
        char tag;
        double scale;
    } settings = {'a', 2};
#pragma acc parallel num_gangs(1)
    {
        grid[7][15] = settings.scale * 21;
        settings.tag++;
    }
    CHECK_EQ(grid[7][15], 42);
    CHECK_EQ(settings.tag, 'b');
}

CASE(scalars_come_back_from_kernels_only) // ON host emulated fake gpu
{
    int in_kernels = 1, in_parallel = 1, seen = 0;
#pragma acc kernels
    in_kernels += 4;
#pragma acc parallel num_gangs(1) copy(seen)
    seen = in_parallel += 4;
    CHECK_EQ(in_kernels, 5);
    CHECK_EQ(seen, 5);
    CHECK_EQ(in_parallel, 1);
}

CASE(firstprivate_passes_values_of_every_size) // ON host emulated fake gpu
{
    volatile int one = 1; /* keeps the values from being folded into the region */
    signed char tiny = -3 * one;
    short small = -300 * one;
    long long big = -(3LL << 40) * one;
    float single = 0.5f * one;
    double wide = 0.25 * one, sum = 0;
    int table[N];
    fill(table, 10);
#pragma acc parallel num_gangs(1) firstprivate(tiny, small, big, single, wide, table) copy(sum)
    {
        table[one] += 100;
        sum = tiny + small + big + (double)single + wide + table[1] + table[N - 1];
    }
    CHECK_EQ(sum, -303 - (3LL << 40) + 0.75 + 111 + 1009);
    CHECK_EQ(first_on_host(table), 10);
}

CASE(reductions_combine_every_level) // ON host emulated fake gpu
{
    int *a = sequence(1), largest = 0;
    double sum = 0.5;
#pragma acc parallel loop gang worker vector num_gangs(7) num_workers(4) vector_length(32) \
    copyin(a[0:N]) reduction(+ : sum) reduction(max : largest)
    for (int i = 0; i < N; i++) {
        sum += a[i];
        largest = a[i] > largest ? a[i] : largest;
    }
    CHECK_EQ(sum, N * (N + 1) / 2 + 0.5);
    CHECK_EQ(largest, N);
}

CASE(device_copies_keep_their_alignment)
{
    char before = 1;
    _Alignas(512) char aligned[3] = {2};
#pragma acc data copy(before, aligned)
    {
        CHECK(acc_deviceptr(&before) && acc_deviceptr(aligned));
        CHECK_EQ((uintptr_t)acc_deviceptr(aligned) % 512, 0);
    }
}

CASE(a_large_array_of_odd_size_arrives_whole)
{
    const long size = (40 << 20) + 3;
    unsigned char *bytes = malloc(size + 1);
    CHECK(bytes);
    for (long i = 0; i <= size; i++)
        bytes[i] = i % 251;
#pragma acc parallel loop copy(bytes[1:size])
    for (long i = 1; i <= size; i++)
        bytes[i] += 1;
    long wrong = bytes[0];
    for (long i = 1; i <= size; i++)
        wrong += bytes[i] != i % 251 + 1;
    CHECK_EQ(wrong, 0);
    free(bytes);
}

CASE(deviceptr_passes_an_address_through) // ON host emulated fake gpu
{
    int *device = acc_malloc(BYTES), result[N];
#pragma acc parallel loop deviceptr(device)
    for (int i = 0; i < N; i++)
        device[i] = 5 + i;
#pragma acc data deviceptr(device)
#pragma acc kernels deviceptr(device) copyout(result)
    for (int i = 0; i < N; i++)
        result[i] = device[i] + 1;
    CHECK_EQ(first_on_host(result), 6);
    acc_free(device);
}

CASE(host_data_gives_device_addresses) // ON host emulated fake gpu
{
    int *heap = sequence(0), stack[N] = {0}, *heap_seen, *stack_seen;
#pragma acc data copyin(heap[0:N], stack)
    {
#pragma acc host_data use_device(heap, stack)
        {
            heap_seen = heap;
            stack_seen = stack;
        }
        CHECK(heap_seen == acc_deviceptr(heap) && stack_seen == acc_deviceptr(stack));
        CHECK_EQ(heap_seen == heap, running_on("host"));
    }
}

CASE(a_false_if_clause_keeps_work_and_data_on_the_host)
{
    int *a = sequence(10);
    volatile int no = 0;
#pragma acc data copy(a[0:N]) if (no)
    CHECK(!acc_is_present(a, BYTES));
#pragma acc enter data copyin(a[0:N]) if (no)
    CHECK(!acc_is_present(a, BYTES));

#pragma acc data copyin(a[0:N]) if (!no)
    {
#pragma acc parallel loop pcopy(a[0:N]) if (no)
        for (int i = 0; i < N; i++)
            a[i] += 5;
#pragma acc update device(a[0:N]) if (no)
        CHECK_EQ(first_on_host(a), 15);
        CHECK_EQ(first_on_device(a), 10);
    }
}

CASE(update_moves_only_the_section_it_names)
{
    int *a = sequence(0);
#pragma acc data copyin(a[0:N])
    {
        fill(a, 5000);
#pragma acc update device(a[10:1])
#pragma acc update self(a[9:3])
    }
    for (int i = 0; i < N; i++)
        CHECK_EQ(a[i], i == 9 || i == 11 ? i : 5000 + i);
}

CASE(entered_data_outlives_a_construct)
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    {
#pragma acc enter data pcopyin(a[0:N])
        add_on_device(a, 1);
    }
    CHECK_EQ(first_on_host(a), 10);
#pragma acc exit data copyout(a[0:N])
    CHECK_EQ(first_on_host(a), 11);
    CHECK(!acc_is_present(a, BYTES));
}

CASE(exit_data_cannot_take_data_from_a_construct)
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    {
#pragma acc exit data delete(a[0:N])
        add_on_device(a, 1);
    }
    CHECK_EQ(first_on_host(a), 11);
    CHECK(!acc_is_present(a, BYTES));
}

CASE(deleting_absent_data_does_nothing) // ON host emulated fake gpu NO_STDERR .
{
    int *a = sequence(10);
#pragma acc exit data delete(a[0:N])
#pragma acc exit data copyout(a[0:N])
    acc_delete(a, BYTES);
    acc_copyout(a, BYTES);
    CHECK_EQ(first_on_host(a), 10);
}
