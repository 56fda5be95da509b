/* Memory from malloc and its kin, which needs no data clause. */
#define _GNU_SOURCE
#include <malloc.h>
#include <openacc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "fake_driver.h"

enum { N = 1 << 20 };

struct node {
    int value;
    struct node *next;
};

static int *filled(int count, int value)
{
    int *values = malloc(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static void add(int *values, int count, int amount)
{
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        values[i] += amount;
}

static bool is_managed(void *block) { return acc_deviceptr(block) == block; }

CASE(a_region_follows_a_linked_list) // NO_STDERR .
{
    struct node *head = NULL;
    for (int i = 1; i <= 1000; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){i, head};
        head = node;
    }
#pragma acc parallel num_gangs(1)
    for (struct node *node = head; node->next; node = node->next)
        node->next->value += node->value;
    while (head->next) {
        struct node *next = head->next;
        free(head);
        head = next;
    }
    CHECK_EQ(head->value, 500500);
}

CASE(clauses_leave_one_copy)
{
    int *a = filled(N, 1);
#pragma acc data copyin(a[0:N])
    {
        add(a, N, 1);
        a[0] = 10;
#pragma acc parallel loop present(a[0:N]) async(1)
        for (int i = 0; i < N; i++)
            a[i] *= 2;
#pragma acc update self(a[0:N]) wait(1)
        CHECK_EQ(a[0] + a[N - 1], 24);
    }
    int *seen = NULL, *host = a;
#pragma acc host_data use_device(a)
    seen = a;
    CHECK(seen == host && acc_hostptr(a) == a && acc_is_present(a, N * sizeof *a));
    CHECK(acc_copyin(a, sizeof *a) == a);
    acc_copyout(a, sizeof *a);
    acc_memcpy_to_device(a, &(int){7}, sizeof *a);
    CHECK_EQ(a[0], 7);
}

CASE(a_pointer_in_copied_data_is_attached_to_it)
{
    static struct {
        int *values;
    } holder;
#pragma acc enter data copyin(holder)
    holder.values = filled(N, 1);
#pragma acc enter data copyin(holder.values[0:N])
#pragma acc parallel loop present(holder)
    for (int i = 0; i < N; i++)
        holder.values[i] = i;
#pragma acc exit data copyout(holder.values[0:N])
#pragma acc exit data delete(holder)
    CHECK_EQ(holder.values[N - 1], N - 1);
}

CASE(it_can_still_be_mapped_to_device_memory) // ON emulated fake gpu
{
    int *a = filled(N, 1);
    void *copy = acc_malloc(N * sizeof *a);
    acc_map_data(a, copy, N * sizeof *a);
    acc_update_device(a, N * sizeof *a);
#pragma acc parallel present(a[0:N]) num_gangs(1)
    a[0]++;
    CHECK(acc_deviceptr(a) == copy && a[0] == 1);
    acc_update_self(a, N * sizeof *a);
    CHECK_EQ(a[0], 2);
}

CASE(each_way_to_allocate_is_managed_and_aligned)
{
    for (size_t bytes = 1; bytes < 8 * N; bytes = 3 * bytes + 1) {
        char *dirty = memset(malloc(bytes), 1, bytes);
        CHECK(is_managed(dirty) && malloc_usable_size(dirty) >= bytes);
        free(dirty);
        char *zeros = calloc(bytes, 1);
        CHECK(is_managed(zeros) && zeros[0] == 0 && zeros[bytes - 1] == 0);
        zeros[bytes - 1] = 5;
        char *grown = realloc(zeros, 2 * bytes + 64);
        CHECK(is_managed(grown) && grown[bytes - 1] == 5);
        void *volatile aligned[] = {aligned_alloc(256, bytes), memalign(4096, bytes), NULL};
        CHECK_EQ(posix_memalign((void **)&aligned[2], 65536, bytes), 0);
        for (int i = 0; i < 3; i++)
            CHECK(is_managed(aligned[i]) && (uintptr_t)aligned[i] % (256 << 4 * i) == 0);
        free(grown);
    }
    volatile size_t too_many = SIZE_MAX;
    void *volatile refused[] = {malloc(too_many), calloc(too_many, 2)};
    CHECK(!refused[0] && !refused[1]);
}

CASE(blocks_pass_between_the_program_and_libraries) // ON emulated fake gpu
{
    char *theirs = NULL;
    CHECK(asprintf(&theirs, "%0999d\n", 1) > 0 && !is_managed(theirs));
    FILE *file = fmemopen(theirs, strlen(theirs), "r");
    size_t size = 4;
    char *ours = malloc(size);
    CHECK_EQ(getline(&ours, &size, file), 1000);
    CHECK(is_managed(ours) && strcmp(ours, theirs) == 0);
    fclose(file);
    free(realloc(theirs, 5000));
    free(ours);
}

CASE(files_are_read_into_it)
{
    int *a = filled(N, 1), *b = malloc(N * sizeof *b);
    add(a, N, 2);
    FILE *file = tmpfile();
    CHECK_EQ(fwrite(a, sizeof *a, N, file), N);
    rewind(file);
    CHECK_EQ(fread(b, sizeof *b, N, file), N);
    add(b, N, 1);
    CHECK_EQ(b[N - 1], 4);
}

CASE(threads_allocate_and_free_each_others_blocks)
{
    enum { THREADS = 4, BLOCKS = 2000 };
    static int *blocks[BLOCKS];
    for (int round = 0; round < 3; round++) {
#pragma omp parallel for num_threads(THREADS) schedule(static, round + 1)
        for (int i = 0; i < BLOCKS; i++) {
            CHECK(!blocks[i] || blocks[i][i % 50] == i + (i % 100 == 0));
            free(blocks[i]);
            blocks[i] = filled(i % 50 + 1, i);
            if (i % 100 == 0)
                add(blocks[i], i % 50 + 1, 1);
        }
    }
}

CASE(it_outlives_a_shutdown)
{
    int *a = filled(N, 1);
    add(a, N, 1);
    acc_shutdown(acc_get_device_type());
    add(a, N, 1);
    CHECK_EQ(a[N - 1], 3);
}

CASE(a_forks_child_has_the_hosts_heap)
{
    int *a = filled(100, 1), status;
    pid_t child = fork();
    if (child == 0) {
        free(a);
        _exit(filled(100, 9)[99]);
    }
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 9);
    add(a, 100, 1);
    CHECK_EQ(a[99], 2);
}

CASE(a_warm_loop_neither_allocates_nor_prefetches) // ON fake
{
    const struct fake_driver *driver = fake_driver();
    int *a = filled(N, 0);
    uint64_t allocations = 0;
    for (int step = 0; step < 10; step++) {
        free(filled(N, step));
        free(filled(10, step));
#pragma acc parallel loop copy(a[0:N])
        for (int i = 0; i < N; i++)
            a[i]++;
        if (step == 0)
            allocations = driver->calls("cuMemAllocManaged");
    }
    CHECK_EQ(a[0], 10);
    CHECK_EQ(driver->calls("cuMemAllocManaged"), allocations);
    CHECK_EQ(driver->calls("cuMemPrefetchAsync"), 1);
#pragma acc update self(a[0:N])
#pragma acc enter data copyin(a[0:N])
    CHECK_EQ(driver->calls("cuMemPrefetchAsync"), 3);
}

CASE(a_refusal_falls_back_to_the_hosts_heap) // ON fake STDERR "warning: .* of managed memory could not be had"
{
    fake_driver()->fail("cuMemAllocManaged", 1, true, CUDA_ERROR_OUT_OF_MEMORY);
    int *a = filled(N, 1);
#pragma acc parallel copy(a[0:N]) num_gangs(1)
    a[0]++;
    CHECK(!is_managed(a) && a[0] == 2);
    free(a);
}
