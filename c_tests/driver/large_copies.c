/* Large pageable copies arrive whole, and keep within their pinned memory and the process's cores. */
#include <accel.h>
#include <openacc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"
#include "thread_count.h"

/* More than may be pinned, and a multiple of no buffer's size. */
#define LARGE (72 * MiB + 4099)

enum { QUEUE = 1, PERIOD = 251 };

static unsigned char *pageable(size_t bytes)
{
    unsigned char *memory = malloc(bytes + 1);
    CHECK(memory);
    return memory + 1;
}

static int usable_cores(void)
{
    cpu_set_t cores;
    CHECK_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
    return CPU_COUNT(&cores);
}

/* A container may see many cores, and be allowed the time of less than two. */
static bool is_rationed_to_one_core(void)
{
    long quota, period;
    FILE *limit = fopen("/sys/fs/cgroup/cpu.max", "r");
    if (!limit)
        return false;
    bool is_rationed = fscanf(limit, "%ld %ld", &quota, &period) == 2 && quota < 2 * period;
    fclose(limit);
    return is_rationed;
}

static void keep_to_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    CHECK_EQ(sched_setaffinity(0, sizeof cores, &cores), 0);
}

/* Sends a pattern, wipes it at once, and fetches it again. */
static void round_trip(unsigned char *data, size_t bytes, int queue)
{
    for (size_t i = 0; i < bytes; i++)
        data[i] = i % PERIOD + 1;
    acc_copyin_async(data, bytes, queue);
    memset(data, 0, bytes);
    acc_copyout_async(data, bytes, queue);
    for (size_t i = 0; i < bytes; i++)
        CHECK(data[i] == i % PERIOD + 1);
    acc_wait_all();
}

CASE(a_short_program_pins_nothing)
{
    round_trip(pageable(4 * MiB), 4 * MiB, acc_async_sync);
    CHECK_EQ(peak_pinned_bytes(), 0);
    CHECK_EQ(thread_count(), 1);
}

CASE(synchronous_copies_are_staged_within_the_cores)
{
    round_trip(pageable(LARGE), LARGE, acc_async_sync);
    if (usable_cores() == 1 || is_rationed_to_one_core())
        skip("there is one core");
    CHECK_EQ(last_record(FAKE_UPLOAD).from.memory, FAKE_PINNED);
    CHECK_EQ(last_record(FAKE_DOWNLOAD).to.memory, FAKE_PINNED);
    CHECK(thread_count() <= usable_cores());
    CHECK(peak_pinned_bytes() <= 64 * MiB);
}

int omp_get_num_procs(void);

/* The most cores that any thread of the process may run on. */
static int widest_affinity(void)
{
    int widest = 0;
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        cpu_set_t cores;
        pid_t thread = atoi(entry->d_name);
        if (sched_getaffinity(thread, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > widest)
            widest = CPU_COUNT(&cores);
    }
    closedir(threads);
    return widest;
}

CASE(the_binding_of_openmp_does_not_confine_them) // ENV OMP_PROC_BIND=true OMP_PLACES=threads
{
    if (omp_get_num_procs() == 1)
        skip("there is one core");
    CHECK_EQ(usable_cores(), 1);
    round_trip(pageable(LARGE), LARGE, acc_async_sync);
    CHECK_EQ(last_record(FAKE_UPLOAD).from.memory, FAKE_PINNED);
    CHECK_EQ(usable_cores(), 1);
    /* A copy thread sets its affinity once it runs, and ends when it has been idle for a while. */
    for (int tries = 0; widest_affinity() == 1; tries++) {
        CHECK(tries < 20);
        unsigned char *data = pageable(4 * MiB);
        round_trip(data, 4 * MiB, acc_async_sync);
        free(data - 1);
    }
}

CASE(one_core_leaves_them_to_the_driver)
{
    keep_to_one_core();
    round_trip(pageable(LARGE), LARGE, acc_async_sync);
    CHECK_EQ(peak_pinned_bytes(), 0);
    CHECK_EQ(thread_count(), 1);
}

/* The fake runs nothing until it must, so every buffer of both sizes comes into use. */
CASE(a_queue_that_falls_behind_pins_a_bounded_amount)
{
    enum { SMALL = 60000 };
    unsigned char *small = pageable(SMALL);
    memset(small, 1, SMALL);
    acc_create(small, SMALL);
    for (size_t sent = 0; sent < 16 * MiB; sent += SMALL)
        acc_update_device_async(small, SMALL, QUEUE);
    round_trip(pageable(LARGE), LARGE, QUEUE);
    CHECK(peak_pinned_bytes() > 32 * MiB);
    CHECK(peak_pinned_bytes() <= 64 * MiB);
}

CASE(copies_outlast_the_memory_that_may_be_pinned) // ENV FAKE_CUDA_PINNED_LIMIT=5M FAKE_CUDA_STRICT=1
{
    round_trip(pageable(LARGE), LARGE, QUEUE);
}

CASE(pinned_memory_goes_direct)
{
    unsigned char *data = acc_malloc_host(LARGE);
    memset(data, 1, LARGE);
    acc_copyin(data, LARGE);
    acc_copyout(data, LARGE);
    CHECK(last_record(FAKE_UPLOAD).from.address == data);
    CHECK(last_record(FAKE_DOWNLOAD).to.address == data);
    CHECK_EQ(thread_count(), 1);
    acc_free_host(data);
}
