/* Mistakes whose message must lead to the fix. errors.cmake and texts.cmake have the words. */
#include <accel.h>
#include <openacc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { N = 1000 };
int table[3 * N];

CASE(absent_data_between_two_mappings)
{
#line 100
#pragma acc enter data copyin(table[0:N])
#pragma acc enter data create(table[2 * N:N])
#pragma acc parallel loop present(table[N + 10:5])
    for (int i = 0; i < 5; i++)
        table[N + 10 + i] = i;
}

CASE(a_range_past_the_end_of_a_mapping)
{
#line 200
#pragma acc data copy(table[0:N])
    {
#pragma acc enter data copyin(table[N - 100:300])
    }
}

CASE(too_much_memory)
{
    const size_t huge = (size_t)1 << 39;
    char *reserved = mmap(NULL, huge, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(reserved != MAP_FAILED);
#line 300
#pragma acc enter data create(table)
    for (int i = 0; i < 100; i++)
        CHECK(acc_create(malloc(64), 64));
#pragma acc enter data create(reserved[0:huge])
}

__attribute__((noinline)) static void harmless(int *counter, int queue)
{
    (void)queue; /* GCC does not count its use in a clause. */
#line 400
#pragma acc parallel num_gangs(1) deviceptr(counter) async(queue)
    for (int i = 0; i < 100000; i++)
        *(volatile int *)counter = i;
}

__attribute__((noinline)) static void stray(int *counter, int queue)
{
    /* The fake driver runs kernels on the host, and is told by name which of them fault. */
    long offset = running_on("gpu") ? 1L << 42 : 0;
    (void)queue;
#line 500
#pragma acc parallel loop deviceptr(counter) async(queue)
    for (int i = 0; i < 1; i++)
        counter[0] = counter[offset + i];
}

static void run_both(int queue)
{
    int *counter = acc_malloc(sizeof *counter);
    harmless(counter, queue);
    stray(counter, queue);
    acc_wait_all();
}

CASE(a_kernel_reads_out_of_bounds) { run_both(acc_async_sync); }

CASE(a_queued_kernel_reads_out_of_bounds) { run_both(1); }

__attribute__((noipa)) static void fill(int *values, size_t value)
{
#line 600
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        values[i] = value;
}

CASE(a_pointer_that_no_clause_names)
{
    int *heap = malloc(N * sizeof *heap);
    fill(heap, 1);
    fill(heap, 2);
    free(heap);
}

CASE(a_pointer_to_a_present_global)
{
#pragma acc data copy(table)
    fill(table, 1);
}

CASE(device_pointers_and_large_counts)
{
#pragma acc data copy(table)
    fill(acc_deviceptr(table), (size_t)&table[4]);
    CHECK_EQ(table[N - 1], (int)(size_t)&table[4]);
}

/* The cases of texts.cmake, which fortran_tests/observe/mistakes.F90 has too. */

enum { COUNT = 100, BYTES = COUNT * sizeof *table };

static void count_up(int queue)
{
    (void)queue;
#pragma acc parallel loop present(table[0:COUNT]) async(queue)
    for (int i = 0; i < COUNT; i++)
        table[i]++;
}

/* Correct in itself: the test's settings make it go wrong. */
CASE(a_round_trip)
{
    acc_copyin(table, BYTES);
    count_up(acc_async_sync);
    acc_copyout(table, BYTES);
    CHECK_EQ(table[0], 1);
}

CASE(an_unknown_device_type) { acc_set_device_type((acc_device_t)77); }

CASE(a_device_number_too_high) { acc_set_device_num(9, acc_device_nvidia); }

CASE(a_bad_queue) { acc_wait(-7); }

CASE(a_stream_of_another_device)
{
    acc_copyin_async(table, BYTES, 1);
    void *stream = acc_get_cuda_stream(1);
    CHECK(stream);
    acc_set_device_num(1, acc_device_nvidia);
    acc_set_cuda_stream(1, stream);
}

CASE(a_null_pointer) { acc_memcpy_to_device(NULL, table, BYTES); }

CASE(a_negative_size) { acc_copyin(table, (size_t)-4); }

CASE(an_update_with_nothing_present) { acc_update_self(table, BYTES); }

CASE(a_longer_range_than_is_present)
{
    acc_copyin(table, BYTES);
    acc_copyin(table, 2 * BYTES);
}

CASE(present_data_mapped_again)
{
    acc_copyin(table, BYTES);
    acc_map_data(table, acc_malloc(BYTES), BYTES);
}

#if __GNUC__ >= 10
CASE(members_mapped_apart)
{
    static struct {
        int first[COUNT], second[COUNT];
    } pair;
#pragma acc enter data copyin(pair.first)
#pragma acc enter data copyin(pair.first, pair.second)
    (void)pair;
}
#endif

CASE(device_memory_mapped_twice)
{
    void *block = acc_malloc(BYTES);
    acc_map_data(table, block, BYTES);
    acc_map_data(table + COUNT, block, BYTES);
}

CASE(mapped_device_memory_freed)
{
    void *block = acc_malloc(BYTES);
    acc_map_data(table, block, BYTES);
    acc_free(block);
}

CASE(copied_data_unmapped)
{
    acc_copyin(table, BYTES);
    acc_unmap_data(table);
}

CASE(data_unmapped_in_a_construct)
{
    acc_map_data(table, acc_malloc(BYTES), BYTES);
#pragma acc data present(table[0:COUNT])
    acc_unmap_data(table);
}

CASE(device_memory_freed_twice)
{
    void *block = acc_malloc(BYTES);
    acc_free(block);
    acc_free(block);
}

CASE(a_copy_past_its_block) { acc_memcpy_to_device(acc_malloc(BYTES), table, 2 * BYTES); }

CASE(host_memory_freed_twice)
{
    void *block = acc_malloc_host(BYTES);
    acc_free_host(block);
    acc_free_host(block);
}

CASE(device_memory_as_the_hosts) { acc_memcpy_to_device(acc_malloc(BYTES), acc_malloc(BYTES), BYTES); }

CASE(eight_workers)
{
#pragma acc parallel loop worker num_workers(8) copy(table)
    for (int i = 0; i < COUNT; i++)
        table[i] = i;
}

CASE(two_queued_kernels)
{
    acc_copyin(table, BYTES);
    count_up(1);
#pragma acc parallel num_gangs(1) present(table[0:COUNT]) async(1)
    table[0] = 0;
    acc_wait(1);
}

CASE(a_queued_download)
{
    acc_pin_host(table, BYTES);
    acc_copyin_async(table, BYTES, 1);
    acc_update_self_async(table, BYTES, 1);
    acc_wait(1);
}

CASE(a_forked_child)
{
    int status;
    acc_init(acc_device_nvidia);
    if (fork() == 0) {
        a_round_trip();
        _exit(EXIT_SUCCESS);
    }
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 1);
}
