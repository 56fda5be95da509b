/* Which device a thread uses: its own choice, then its CUDA context, then the choice that it
   inherited, then the environment, then GPU 0. */
#include <openacc.h>
#include <pthread.h>
#include <stdlib.h>

#include "probe.h"
#include "regions.h"

static void check_uses_gpu(int gpu)
{
    CHECK_EQ(acc_get_device_type(), acc_device_nvidia);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), gpu);
    run_region();
    if (running_on("fake"))
        CHECK_EQ(last_record(FAKE_LAUNCH).device, gpu);
}

static void check_uses_host(void)
{
    uint64_t launches = fake_statistics().launches;
    CHECK_EQ(acc_get_device_type(), acc_device_host);
    run_region();
    CHECK_EQ(fake_statistics().launches, launches);
}

static void check_cuda_uses_gpu(int gpu)
{
    int device;
    CHECK(current_context());
    CUDA(cudaGetDevice(&device));
    CHECK_EQ(device, gpu);
}

static void choose_gpu(int gpu) { acc_set_device_num(gpu, acc_device_nvidia); }

struct task {
    void (*function)(int gpu);
    int gpu;
};

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->function(task->gpu);
    return NULL;
}

static void in_new_thread(void (*function)(int gpu), int gpu)
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, run_task, &(struct task){function, gpu}), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
}

/* The harness expects a case to end on a GPU. */
static void end_on_host(void)
{
    check_uses_host();
    exit(EXIT_SUCCESS);
}

CASE(own_choice_makes_its_context_current)
{
    for (int gpu = 3; gpu >= 0; gpu--) {
        choose_gpu(gpu);
        check_cuda_uses_gpu(gpu);
        check_uses_gpu(gpu);
    }
}

CASE(own_choice_outlasts_a_library_that_sets_the_device)
{
    choose_gpu(2);
    CUDA(cudaSetDevice(1));
    check_uses_gpu(2);
    check_cuda_uses_gpu(1);
}

CASE(choosing_again_takes_the_context_back)
{
    choose_gpu(2);
    CUDA(cudaSetDevice(1));
    choose_gpu(2);
    check_cuda_uses_gpu(2);
}

CASE(own_choice_outlasts_that_of_another_thread)
{
    choose_gpu(2);
    in_new_thread(choose_gpu, 3);
    check_uses_gpu(2);
}

CASE(own_choice_beats_the_environment) // ENV ACC_DEVICE_TYPE=host ACC_DEVICE_NUM=1
{
    choose_gpu(3);
    check_uses_gpu(3);
}

CASE(init_chooses_the_type) // ENV ACC_DEVICE_TYPE=host
{
    acc_init(acc_device_nvidia);
    check_uses_gpu(0);
}

CASE(choosing_the_type_leaves_the_number_to_the_context)
{
    acc_set_device_type(acc_device_nvidia);
    CUDA(cudaSetDevice(2));
    check_uses_gpu(2);
    CHECK_EQ(gpus_with_context(), 1 << 2);
}

CASE(number_outlasts_a_visit_to_the_host)
{
    choose_gpu(2);
    acc_set_device_type(acc_device_host);
    check_uses_host();
    acc_set_device_type(acc_device_nvidia);
    check_uses_gpu(2);
}

CASE(shutdown_clears_the_choice)
{
    choose_gpu(2);
    check_uses_gpu(2);
    acc_shutdown(acc_device_nvidia);
    CUDA(cudaSetDevice(1));
    check_uses_gpu(1);
}

CASE(cuda_set_device_alone_is_followed)
{
    for (int gpu = 3; gpu > 0; gpu--) {
        CUDA(cudaSetDevice(gpu));
        check_uses_gpu(gpu);
    }
    CHECK(!(gpus_with_context() & 1));
}

CASE(cuda_set_device_is_followed_after_the_default_was_used)
{
    check_uses_gpu(0);
    CUDA(cudaSetDevice(3));
    check_uses_gpu(3);
    CUDA(cudaSetDevice(0));
    check_uses_gpu(0);
}

CASE(environment_number_beats_the_context) // ENV ACC_DEVICE_NUM=2
{
    CUDA(cudaSetDevice(0));
    check_uses_gpu(2);
    check_cuda_uses_gpu(0);
}

CASE(environment_type_beats_the_context) // ENV ACC_DEVICE_TYPE=host
{
    CUDA(cudaSetDevice(1));
    end_on_host();
}

CASE(environment_type_leaves_the_number_to_the_context) // ENV ACC_DEVICE_TYPE=nvidia
{
    CUDA(cudaSetDevice(3));
    check_uses_gpu(3);
}

CASE(rank_binding_beats_the_context) // ENV ACC_RS_BIND=shared OMPI_COMM_WORLD_LOCAL_RANK=3
{
    CUDA(cudaSetDevice(0));
    check_uses_gpu(3);
}

CASE(environment_number_beats_rank_binding) // ENV ACC_RS_BIND=shared OMPI_COMM_WORLD_LOCAL_RANK=3 ACC_DEVICE_NUM=1
{
    check_uses_gpu(1);
}

static void check_inherits_gpu(int gpu)
{
    check_uses_gpu(gpu);
    check_cuda_uses_gpu(gpu);
}

CASE(new_thread_inherits_the_last_choice) // ON fake gpu
{
    int gpu = 2 % gpu_count();
    choose_gpu(gpu);
    in_new_thread(check_inherits_gpu, gpu);
    CHECK_EQ(gpus_with_context(), 1 << gpu);
}

CASE(inherited_choice_is_fixed_at_the_first_call)
{
    in_new_thread(choose_gpu, 1);
    CHECK_EQ(acc_get_device_num(acc_device_nvidia), 1);
    in_new_thread(choose_gpu, 3);
    check_uses_gpu(1);
    in_new_thread(check_inherits_gpu, 3);
}

CASE(context_beats_the_inherited_choice)
{
    in_new_thread(choose_gpu, 1);
    CUDA(cudaSetDevice(2));
    check_uses_gpu(2);
}

static void choose_host(int unused)
{
    (void)unused;
    acc_set_device_type(acc_device_host);
}

CASE(context_beats_an_inherited_host)
{
    in_new_thread(choose_host, 0);
    check_uses_host();
    CUDA(cudaSetDevice(2));
    check_uses_gpu(2);
}

CASE(inherited_choice_beats_the_environment) // ENV ACC_DEVICE_NUM=1
{
    in_new_thread(choose_gpu, 3);
    check_uses_gpu(3);
}

CASE(default_is_gpu_zero_alone)
{
    check_uses_gpu(0);
    CHECK_EQ(gpus_with_context(), 1);
}

CASE(default_is_the_host_without_a_gpu) // DEVICES 0 ENV FAKE_CUDA_STRICT=1
{
    CHECK_EQ(acc_get_num_devices(acc_device_nvidia), 0);
    end_on_host();
}
