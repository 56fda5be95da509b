/* Programs whose profile has something to say. profile.cmake has what it must say. */
#include <openacc.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "cuda_toolkit.h"
#include "fake_driver.h"

enum { N = 1 << 14 };
double field[N];

static void increment(int queue)
{
    (void)queue; /* GCC does not count its use in a clause. */
#line 100
#pragma acc parallel loop copy(field) async(queue)
    for (int i = 0; i < N; i++)
        field[i] += 1;
}

CASE(mappings_alive_at_exit_are_listed)
{
    char *heap = calloc(3, 1024);
#line 200
#pragma acc enter data copyin(field)
    for (int i = 0; i < 3; i++)
        CHECK(acc_create(heap + i * 1024, 1024));
}

static void release(void) { acc_copyout(field, sizeof field); }

CASE(an_exit_handler_may_release_data)
{
    atexit(release);
    acc_copyin(field, sizeof field);
}

CASE(copies_on_every_pass_earn_advice)
{
    for (int pass = 0; pass < 20; pass++)
        increment(acc_async_sync);
    CHECK_EQ(field[N - 1], 20);
}

CASE(advice_names_the_line_in_the_loop)
{
#pragma acc data copy(field)
    increment(acc_async_sync);
    for (int pass = 0; pass < 20; pass++)
        increment(acc_async_sync);
    CHECK_EQ(field[N - 1], 21);
}

CASE(a_small_array_makes_no_time_an_estimate)
{
    static double small[100];
#pragma acc data copyin(field, small)
    CHECK(acc_is_present(small, sizeof small));
}

CASE(a_data_construct_earns_none)
{
#line 300
#pragma acc data copy(field)
    for (int pass = 0; pass < 20; pass++) {
        increment(acc_async_sync);
#pragma acc update self(field)
    }
    CHECK_EQ(field[N - 1], 20);
}

CASE(one_gang_earns_advice)
{
    /* On a GPU it must outweigh the harness's own region. */
    int steps = is_simulated() ? 200 : running_on("gpu") ? 20000 : 1;
#line 400
#pragma acc parallel loop gang vector num_gangs(1) copy(field)
    for (int i = 0; i < N; i++) {
        double x = i;
#pragma acc loop seq
        for (int step = 0; step < steps; step++)
            x = x * 0.5 + i * 0.5;
        field[i] = x;
    }
    CHECK_EQ(field[N - 1], N - 1);
}

CASE(an_idle_device_earns_advice)
{
    acc_set_device_num(1, acc_device_nvidia);
    acc_set_device_num(0, acc_device_nvidia);
    increment(acc_async_sync);
}

CASE(a_program_may_choose_the_host)
{
    acc_set_device_type(acc_device_host);
    increment(acc_async_sync);
    exit(0);
}

CASE(a_forked_child_prints_no_profile)
{
    increment(acc_async_sync);
    if (fork() == 0)
        exit(0);
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

static unsigned long waits(const struct fake_driver *fake)
{
    return fake->calls("cuStreamSynchronize") + fake->calls("cuEventSynchronize") +
           fake->calls("cuCtxSynchronize");
}

CASE(timing_adds_no_wait_and_few_events)
{
    enum { LAUNCHES = 5000 };
    const struct fake_driver *fake = fake_driver();
    double *value = acc_malloc(sizeof *value);
    unsigned long waits_before = 0;
    for (int launch = 0; launch < LAUNCHES; launch++) {
#pragma acc parallel deviceptr(value) async(1)
        *value = 1;
        if (launch == 0)
            waits_before = waits(fake);
    }
    CHECK_EQ(waits(fake), waits_before);
    /* Timing each launch and the copy of its arguments would take four events. */
    CHECK(fake->calls("cuEventRecord") < LAUNCHES);
    acc_wait(1);
    acc_shutdown(acc_device_nvidia);
    CHECK_EQ(fake->statistics().events.live, 0);
}

CASE(a_lent_stream_may_be_destroyed_before_exit)
{
    cudaStream_t stream;
    CHECK_EQ(cudaStreamCreate(&stream), 0);
    acc_set_cuda_stream(1, stream);
#pragma acc data copy(field)
    {
        increment(1);
        acc_wait(1);
    }
    CHECK_EQ(cudaStreamDestroy(stream), 0);
    CHECK_EQ(field[0], 1);
}

CASE(the_context_may_be_reset_before_exit)
{
    increment(acc_async_sync);
    CHECK_EQ(cudaDeviceReset(), 0);
    exit(0);
}

CASE(the_driver_may_be_gone_at_exit) { increment(acc_async_sync); }

/* Ten million dependent steps take a GPU over 10 ms, and queueing them takes microseconds. */
CASE(a_queued_kernel_is_timed_on_the_device)
{
    double x = 1;
#pragma acc data copy(x)
    {
#line 500
#pragma acc parallel present(x) async(1)
        {
            double y = x;
            for (int step = 0; step < 10000000; step++)
                y = y * 0.5 + 1;
            x = y;
        }
        CHECK(!acc_async_test(1));
#pragma acc wait(1)
    }
    CHECK_EQ(x, 2);
}

CASE(a_small_array_has_its_own_row)
{
#line 600
#pragma acc parallel loop copy(field[0:100])
    for (int i = 0; i < 100; i++)
        field[i] += 1;
}

CASE(an_unloaded_library_keeps_its_lines)
{
    void *library = dlopen("libprofiled_plugin.so", RTLD_NOW);
    CHECK(library);
    ((void (*)(double *))dlsym(library, "set_to_one"))(field);
    CHECK_EQ(dlclose(library), 0);
    CHECK(field[0] == 1 && !dlopen("libprofiled_plugin.so", RTLD_NOW | RTLD_NOLOAD));
}
