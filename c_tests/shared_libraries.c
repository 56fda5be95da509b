/* Regions in shared libraries work on the same present table as the program's own. */
#include "arrays.h"
#include "plugin.h"

#include <dlfcn.h>
#include <openacc.h>
#include <stdio.h>

static void triple_with_plugin(int *values)
{
    void *plugin = dlopen("libtripler.so", RTLD_NOW);
    CHECK(plugin);
    __typeof__(scale_on_device) *scale = dlsym(plugin, "scale_on_device");
    CHECK(scale);
    scale(values, N);
    CHECK(!dlclose(plugin));
    CHECK(!dlopen("libtripler.so", RTLD_NOW | RTLD_NOLOAD));
}

CASE(a_linked_library_runs_its_regions)
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    {
        scale_on_device(a, N);
        add_on_device(a, 1);
    }
    CHECK_EQ(first_on_host(a), 21);
}

CASE(a_plugin_is_loaded_after_the_device_started_and_loaded_again)
{
    int *a = sequence(10);
#pragma acc data copy(a[0:N])
    {
        add_on_device(a, 1);
        triple_with_plugin(a);
        scale_on_device(a, N);
        triple_with_plugin(a);
        add_on_device(a, 1);
    }
    CHECK_EQ(first_on_host(a), 11 * 3 * 2 * 3 + 1);
}

CASE(a_library_runs_again_after_shutdown)
{
    int *a = sequence(10);
    for (int round = 0; round < 2; round++) {
#pragma acc data copy(a[0:N])
        scale_on_device(a, N);
        acc_shutdown(acc_get_device_type());
    }
    CHECK_EQ(first_on_host(a), 40);
}

static int *unfinished;

static void finish_the_work(void)
{
    scale_on_device(unfinished, N);
    acc_copyout(unfinished, BYTES);
    printf("the result starts at %d\n", first_on_host(unfinished));
}

CASE(the_destructor_of_a_library_can_launch_and_download) // STDOUT "starts at 20" ENV FAKE_CUDA_SHUTDOWN=1
{
    unfinished = sequence(10);
    acc_copyin(unfinished, BYTES);
    call_from_destructor(finish_the_work);
}
