/* Programs whose timeline check_trace.py reads. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <fenv.h>
#include <openacc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

enum { N = 4096, THREADS = 3 };
static float rows[THREADS][N];

__attribute__((noinline)) static void work(float *row, int queue)
{
#line 100 "a \"quoted\" \\ 熱 <b>.c"
#pragma acc parallel loop copy(row[0:N]) async(queue)
    for (int i = 0; i < N; i++)
        row[i] += 1;
    acc_wait(queue);
#line 24 "trace.c"
}

CASE(threads_and_queues_have_tracks)
{
#pragma omp parallel for num_threads(THREADS)
    for (int thread = 0; thread < THREADS; thread++)
        for (int pass = 0; pass < 5; pass++)
            work(rows[thread], thread + 1);
    CHECK_EQ(rows[THREADS - 1][N - 1], 5);
}

CASE(an_error_leaves_it_whole)
{
    work(rows[0], acc_async_sync);
    acc_update_self(rows[1], sizeof rows[1]);
}

static long peak_kib(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

/* These passes make over 8 MiB of text. */
CASE(it_streams_to_disk_and_survives_a_kill)
{
    work(rows[0], 1);
    long before = peak_kib();
    for (int pass = 0; pass < 5000; pass++)
        work(rows[0], 1);
    CHECK(peak_kib() - before < 4 << 10);
    raise(SIGKILL);
}

CASE(a_full_disk_leaves_it_whole)
{
    signal(SIGXFSZ, SIG_IGN);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){400 << 10, 400 << 10}), 0);
    for (int pass = 0; pass < 1000; pass++)
        work(rows[0], 1);
    CHECK_EQ(rows[0][0], 1000);
}

CASE(a_job_that_is_terminated_keeps_all_its_events)
{
    for (int pass = 0; pass < 10; pass++)
        work(rows[0], 1);
    raise(SIGTERM);
}

CASE(a_file_that_takes_its_descriptor_is_left_alone)
{
    enum { DESCRIPTORS = 64 };
    int own[DESCRIPTORS];
    work(rows[0], 1);
    for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++)
        close(descriptor);
    for (int i = 0; i < DESCRIPTORS; i++)
        CHECK((own[i] = open(getenv("ACC_TEST_SCRATCH"), O_TMPFILE | O_RDWR, 0600)) >= 0);
    for (int pass = 1; pass < 1000; pass++)
        work(rows[0], 1);
    for (int i = 0; i < DESCRIPTORS; i++) {
        struct stat file;
        CHECK(fstat(own[i], &file) == 0 && file.st_size == 0);
    }
}

/* Whole numbers this small are added exactly, so the program itself raises nothing. */
CASE(watching_raises_no_floating_point_exception)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | (running_on("emulated") ? FE_INEXACT : 0));
    for (int pass = 0; pass < 20; pass++)
        work(rows[0], pass % 2 ? 1 : acc_async_sync);
    CHECK(!fetestexcept(FE_DIVBYZERO | FE_INVALID));
}
