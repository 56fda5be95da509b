/* The routines that count, choose, describe, start and stop devices. */
#include "arrays.h"

#include <accel.h>
#include <openacc.h>
#include <pthread.h>
#include <string.h>

static size_t property(acc_device_property_t which)
{
    return acc_get_property(0, acc_device_nvidia, which);
}

CASE(devices_are_counted_by_type)
{
    const int gpus = acc_get_num_devices(acc_device_nvidia);
    CHECK(running_on("gpu") ? gpus >= 1 : gpus == devices_given());
    CHECK_EQ(acc_get_num_devices(acc_device_not_host), gpus);
    CHECK_EQ(acc_get_num_devices(acc_device_host), 1);
    CHECK_EQ(acc_get_num_devices(acc_device_radeon), 0);
    CHECK_EQ(acc_get_num_devices((acc_device_t)77), 0);
}

CASE(the_type_may_change_at_any_time)
{
    int *a = sequence(10);
    acc_copyin(a, BYTES);
    acc_set_device_type(acc_device_host);
    CHECK_EQ(acc_get_device_type(), acc_device_host);
    add_on_device(a, 5);
    acc_set_device_type(acc_device_nvidia);
    CHECK_EQ(first_on_device(a), 10);
    CHECK_EQ(first_on_host(a), 15);
}

CASE(type_zero_means_the_host)
{
    acc_set_device(0);
    CHECK_EQ(acc_get_device(), acc_device_host);
    acc_set_device(acc_device_nvidia);
    CHECK_EQ(acc_get_device(), acc_device_nvidia);
    acc_set_device_type(acc_device_none);
    CHECK_EQ(acc_get_device_type(), acc_device_host);
    acc_set_device_type(acc_device_not_host);
}

CASE(each_device_has_its_own_data) // ON emulated fake
{
    int *a = sequence(0);
    for (int device = 0; device < devices_given(); device++) {
        acc_set_device_num(device, acc_device_nvidia);
        CHECK_EQ(acc_get_device_num(acc_device_nvidia), device);
        CHECK(!acc_is_present(a, BYTES));
        acc_copyin(fill(a, 100 * device), BYTES);
    }
    for (int device = 0; device < devices_given(); device++) {
        acc_set_device_num(device, acc_device_none);
        CHECK_EQ(first_on_device(a), 100 * device);
    }
    acc_set_device_num(-1, acc_device_nvidia);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), 0);
    CHECK_EQ(first_on_device(a), 0);
}

static void *choose_device_one(void *inherited)
{
    *(int *)inherited = acc_get_device_num(acc_device_nvidia);
    acc_set_device_num(1, acc_device_nvidia);
    return NULL;
}

CASE(a_new_thread_inherits_the_device_and_then_has_its_own) // ON emulated fake
{
    pthread_t thread;
    int inherited = -1;
    acc_set_device_num(2, acc_device_nvidia);
    CHECK(!pthread_create(&thread, NULL, choose_device_one, &inherited));
    CHECK(!pthread_join(thread, NULL));
    CHECK_EQ(inherited, 2);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), 2);
}

CASE(properties_describe_the_device)
{
    CHECK(property(acc_property_free_memory) > 0);
    CHECK(property(acc_property_free_memory) <= property(acc_property_memory));
    CHECK_EQ(acc_get_memory(), property(acc_property_memory));
    CHECK(strlen(acc_get_property_string(0, acc_device_nvidia, acc_property_name)) > 0);
    CHECK(strlen(acc_get_property_string(0, acc_device_nvidia, acc_property_vendor)) > 0);
    CHECK(strlen(acc_get_property_string(0, acc_device_current, acc_property_driver)) > 0);
    CHECK_EQ(property(acc_property_shared_memory_support), 0);
    CHECK(acc_get_property(0, acc_device_host, acc_property_shared_memory_support));
    CHECK_EQ(property(acc_property_name), 0);
    CHECK(!acc_get_property_string(0, acc_device_nvidia, acc_property_memory));
}

CASE(questions_about_absent_devices_have_answers) // ON emulated fake NO_STDERR .
{
    const acc_device_t absent[] = {acc_device_radeon, (acc_device_t)77};
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(acc_get_device_num(absent[i]), -1);
        CHECK_EQ(acc_get_property(0, absent[i], acc_property_memory), 0);
        CHECK(!acc_get_property_string(0, absent[i], acc_property_name));
    }
    CHECK_EQ(acc_get_property(devices_given(), acc_device_nvidia, acc_property_memory), 0);
    CHECK(!acc_get_property_string(-1, acc_device_nvidia, acc_property_name));
    CHECK(acc_get_property(99, acc_device_current, acc_property_memory) > 0);
}

CASE(on_device_tells_the_host_from_a_gpu) // ON host emulated fake gpu
{
    int on_host = -1, on_gpu = -1;
    volatile acc_device_t host = acc_device_host, gpu = acc_device_nvidia; /* not folded */
    CHECK(acc_on_device(host) && !acc_on_device(gpu));
    const acc_device_t types[] = {host, gpu};
#pragma acc parallel num_gangs(1) copy(on_host, on_gpu) copyin(types)
    {
        on_host = acc_on_device(types[0]) != 0;
        on_gpu = acc_on_device(types[1]) != 0;
    }
    CHECK_EQ(on_gpu, running_on("gpu"));
    CHECK_EQ(on_host, !on_gpu);
}

CASE(init_chooses_the_type_and_may_be_repeated)
{
    int *a = sequence(10);
    acc_init(acc_device_host);
    CHECK_EQ(acc_get_device_type(), acc_device_host);
    acc_init(acc_device_nvidia);
    acc_copyin(a, BYTES);
    acc_init(acc_device_nvidia);
    acc_init_device(0, acc_device_nvidia);
    CHECK_EQ(first_on_device(a), 10);
}

CASE(init_device_chooses_the_device) // ON emulated fake
{
    acc_set_device_type(acc_device_host);
    acc_init_device(2, acc_device_nvidia);
    CHECK_EQ(acc_get_device_type(), acc_device_nvidia);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), 2);
    acc_init_device(1, acc_device_current);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), 1);
}

CASE(init_device_needs_a_device_that_exists) // ON emulated fake FAILS "does not exist"
{
    acc_init_device(devices_given(), acc_device_nvidia);
}

CASE(a_device_starts_again_after_shutdown)
{
    int *a = sequence(10);
    acc_shutdown(acc_device_nvidia);
    for (int round = 1; round <= 2; round++) {
        CHECK(!acc_is_present(a, BYTES));
        acc_copyin(a, BYTES);
        add_slowly(a, 1, 1);
        acc_update_self_async(a, BYTES, 1);
        acc_shutdown(acc_device_nvidia);
        CHECK_EQ(first_on_host(a), 10 + round);
    }
}

CASE(shutdown_device_leaves_the_others) // ON emulated fake
{
    int *a = sequence(10);
    for (int device = 0; device < 2; device++) {
        acc_init_device(device, acc_device_nvidia);
        acc_copyin(a, BYTES);
    }
    acc_shutdown_device(0, acc_device_current);
    acc_set_device_num(1, acc_device_nvidia);
    CHECK_EQ(first_on_device(a), 10);
    acc_set_device_num(0, acc_device_nvidia);
    CHECK(!acc_is_present(a, BYTES));
}

CASE(cuda_handles_exist_once_they_are_used) // CALLS_CUDA ON fake gpu
{
    int *a = sequence(10);
    acc_copyin(a, BYTES);
    CHECK(acc_get_current_cuda_context() && acc_get_current_cuda_device());
    CHECK(!acc_get_cuda_stream(1));
    add_slowly(a, 1, 1);
    void *stream = acc_get_cuda_stream(1);
    CHECK(stream);

    /* Two queues on one stream need no wait between them. */
    CHECK(acc_set_cuda_stream(2, stream));
    CHECK(acc_get_cuda_stream(2) == stream);
    acc_copyout_async(a, BYTES, 2);
    acc_wait(2);
    CHECK_EQ(first_on_host(a), 11);
}

CASE(there_are_no_cuda_handles_without_cuda) // ON host emulated
{
    int *a = sequence(10);
    acc_copyin(a, BYTES);
    add_slowly(a, 1, 1);
    CHECK(!acc_get_current_cuda_context() && !acc_get_current_cuda_device());
    CHECK(!acc_get_cuda_stream(1));
}
