/* Very many mappings, queues, kernels and launches, and very large arrays. */
#include "effort.h"
#include "fake_driver.h"
#include "many_kernels.h"
#include "present_dump.h"

#include <accel.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static void *zeroed(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static size_t pool_bytes(void)
{
    size_t bytes;
    CHECK_EQ(sscanf(strstr(present_dump(), "The pool holds"), "The pool holds %zu", &bytes), 1);
    return bytes;
}

static size_t resident_bytes(void)
{
    size_t pages;
    FILE *status = fopen("/proc/self/statm", "r");
    CHECK(status && fscanf(status, "%*u %zu", &pages) == 1);
    fclose(status);
    return pages * (size_t)getpagesize();
}

static void add_to(long *value, long amount, int queue)
{
#pragma acc parallel num_gangs(1) copy(value[0:1]) async(queue)
    *value += amount;
}

/* The stride is prime, so it visits every item, in an order that suits no cache. */
static size_t scattered(size_t index, size_t count) { return index * 7919 % count; }

CASE(a_million_mappings)
{
    size_t count = effort(20000, 1000000);
    long *items = zeroed(count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        acc_create(&items[scattered(i, count)], sizeof *items);
    for (size_t i = 0; i < count; i++)
        CHECK(acc_hostptr(acc_deviceptr(&items[i])) == &items[i]);

    size_t stride = count / 100;
    for (size_t i = 0; i < count; i += stride) {
        acc_update_device_async(&items[i], sizeof *items, 1);
        add_to(&items[i], (long)i, 1);
    }
    for (size_t i = 0; i < count; i += stride) {
        acc_update_self_async(&items[i], sizeof *items, 1);
        acc_wait(1);
        CHECK_EQ(items[i], i);
    }

    for (size_t i = 0; i < count; i++)
        acc_delete(&items[scattered(i, count)], sizeof *items);
    CHECK(strstr(present_dump(), "has 0 mappings"));
}

CASE(a_hundred_thousand_queues)
{
    int count = (int)effort(5000, 100000);
    long *items = zeroed(count * sizeof *items);
    acc_create(items, count * sizeof *items);
    for (int queue = 0; queue < count; queue++) {
        items[queue] = queue;
        acc_update_device_async(&items[queue], sizeof *items, queue);
    }
    for (int queue = count - 1; queue >= 0; queue--)
        add_to(&items[queue], 1, queue);
    acc_wait_all();
    acc_copyout(items, count * sizeof *items);
    for (int queue = 0; queue < count; queue++) {
        CHECK(acc_async_test(queue));
        CHECK_EQ(items[queue], queue + 1);
    }
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

CASE(a_queue_for_each_step_leaves_nothing_behind) // ON emulated fake MODES linked
{
    enum { STEPS = 100000 };
    static long item;
    size_t warm = 0;
    acc_create(&item, sizeof item);
    for (int step = 0; step < STEPS; step++) {
        acc_update_device_async(&item, sizeof item, step);
        acc_wait(step);
        warm = step == STEPS / 10 ? heap_bytes() : warm;
    }
    CHECK(heap_bytes() < warm + MiB);
    CHECK(running_on("emulated") || acc_get_cuda_stream(0));
}

CASE(offsets_past_four_gibibytes_reach_their_bytes)
{
    size_t count = 5 * GiB / sizeof(long), far = 4 * GiB / sizeof(long) + 3, near = 3;
    long *items = zeroed(count * sizeof *items);
    char *copy = acc_create(items, count * sizeof *items);
    CHECK(acc_deviceptr(&items[far]) == copy + far * sizeof *items);
    items[far] = 10;
    acc_update_device(&items[far], sizeof *items);
    acc_update_device(&items[near], sizeof *items);
    add_to(&items[far], 1, acc_async_sync);
    acc_update_self(&items[near], sizeof *items);
    acc_copyout(&items[far], sizeof *items);
    CHECK_EQ(items[far], 11);
    CHECK_EQ(items[near], 0);
}

CASE(an_array_over_four_gibibytes_goes_there_and_back) // NO_SANITIZER "only the long form runs it" ON fake gpu
{
    if (!is_stress_run())
        skip("it needs 9 GiB of memory, so only `make stress` runs it");
    size_t count = (4 * GiB + 3 * MiB) / sizeof(long) + 1;
    long *items = zeroed(count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (long)i;
#pragma acc parallel loop copy(items[0:count])
    for (size_t i = 0; i < count; i++)
        items[i] += (long)i + 1;
    for (size_t i = 0; i < count; i++)
        CHECK(items[i] == 2 * (long)i + 1);
}

CASE(ten_thousand_kernels_in_one_image) // NO_SANITIZER "only the long form runs it" ON fake gpu
{
    if (running_on("gpu") && !is_stress_run())
        skip("compiling them takes long, so only `make stress` does");
    static int results[KERNELS];
    register_kernels();
    acc_create(results, sizeof results);
    for (int number = 0; number < KERNELS; number++) {
        launch_kernel(number, &results[number], 1);
        if (running_on("fake")) {
            struct fake_record launch;
            CHECK(fake_driver()->record(fake_driver()->record_count() - 1, &launch));
            CHECK_EQ(atoi(launch.kernel + strlen("kernel_")), number);
        }
    }
    acc_wait(1);
    acc_copyout(results, sizeof results);
    for (int number = 0; number < KERNELS; number++)
        CHECK_EQ(results[number], running_on("fake") ? ON_FAKE_DRIVER : number);
}

/* Most repeat the last launch. Some bring new arguments, and some map data of their own. */
static long launch_many(long *total, size_t launches)
{
    static long addend[300] = {5};
    long expected = 0;
    for (size_t i = 0; i < launches; i++) {
        if (i % 1000 == 0) {
#pragma acc parallel num_gangs(1) present(total[0:1]) copyin(addend) async(1)
            *total += addend[0];
            expected += addend[0];
        } else {
            long amount = i % 100 == 1 ? (long)i : 1;
            add_to(total, amount, 1);
            expected += amount;
        }
    }
    acc_wait(1);
    return expected;
}

CASE(ten_million_launches_leave_memory_flat) // NO_SANITIZER "its own memory grows with each launch"
{
    /* The kernel may round any memory up to a huge page at any time, where it has them. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    size_t launches = effort(20000, 10000000), warm_up = launches / 4;
    long total = 0;
    acc_copyin(&total, sizeof total);
    long expected = launch_many(&total, warm_up);
    size_t pool = pool_bytes(), resident = resident_bytes();
    expected += launch_many(&total, launches - warm_up);

    long growth = (long)resident_bytes() - (long)resident;
    printf("%zu launches: resident memory grew by %ld bytes, the pool from %zu to %zu\n", launches, growth, pool,
           pool_bytes());
    CHECK(growth < (long)(2 * MiB));
    CHECK_EQ(pool_bytes(), pool);
    acc_copyout(&total, sizeof total);
    CHECK_EQ(total, expected);
}

CASE(random_sizes_do_not_fragment_the_pool) // ON emulated fake ENV ACC_RS_EMULATE_MEMORY=512M FAKE_CUDA_MEMORY=512M ACC_RS_POOL_LIMIT=1G
{
    static struct {
        void *start;
        size_t bytes;
    } held[400];
    uint64_t random = 1;
    size_t all = acc_get_free_memory(), live = 0;
    for (size_t left = effort(3000, 300000); left > 0; left--) {
        __typeof__(*held) *slot = &held[random_below(&random, COUNT_OF(held))];
        acc_free(slot->start);
        live -= slot->bytes;
        size_t bytes = 1 + random_below(&random, (size_t)1 << random_below(&random, 25));
        slot->bytes = live + bytes <= all / 3 * 2 ? bytes : 0;
        slot->start = acc_malloc(slot->bytes);
        CHECK(slot->start || slot->bytes == 0);
        live += slot->bytes;
    }
    for (size_t i = 0; i < COUNT_OF(held); i++)
        acc_free(held[i].start);
    void *everything = acc_malloc(all);
    CHECK(everything);
    acc_free(everything);
}
