/* Many threads on many devices, sharing data, queues and the pool. */
#include "effort.h"

#include <acc_callback.h>
#include <accel.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 64, COUNT = 2000, SHARED_QUEUES = 3, PRIVATE_QUEUES = 100 };

static int shared[COUNT];
static pthread_barrier_t barrier;

static void run_threads(int count, void *(*body)(void *number))
{
    pthread_t threads[THREADS];
    CHECK_EQ(pthread_barrier_init(&barrier, NULL, count), 0);
    for (intptr_t i = 0; i < count; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, body, (void *)i), 0);
    for (int i = 0; i < count; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    pthread_barrier_destroy(&barrier);
}

static void count_from(int *values, int count, int first)
{
    for (int i = 0; i < count; i++)
        values[i] = first + i;
}

static void take_device(int thread)
{
    acc_set_device_num(thread % acc_get_num_devices(acc_device_nvidia), acc_device_nvidia);
}

static void add_shared(int *own, int queue)
{
#pragma acc parallel loop copy(own[0:COUNT]) copyin(shared) async(queue)
    for (int i = 0; i < COUNT; i++)
        own[i] += shared[i];
}

/* The shared array comes and goes with its users, and its block is the size of the private ones. */
static void work(int thread, size_t rounds)
{
    uint64_t random = thread;
    int own[COUNT];
    for (size_t round = 0; round < rounds; round++) {
        int queues[] = {acc_async_sync, (int)random_below(&random, SHARED_QUEUES), PRIVATE_QUEUES + thread,
                        PRIVATE_QUEUES + thread};
        int queue = queues[random_below(&random, COUNT_OF(queues))], first = (int)random_below(&random, MiB);
        bool holds_shared = random_below(&random, 4) == 0;
        count_from(own, COUNT, first);
        acc_copyin_async(own, sizeof own, queue);
        if (holds_shared)
            acc_copyin_async(shared, sizeof shared, queue);
        add_shared(own, queue);
        add_shared(own, queue);
        if (holds_shared)
            acc_delete_async(shared, sizeof shared, queue);
        acc_copyout_async(own, sizeof own, queue);
        if (queue != acc_async_sync)
            acc_wait(queue);
        for (int i = 0; i < COUNT; i++)
            CHECK(own[i] == first + i + 2 * shared[i]);
    }
}

static void check_that_nothing_is_left(void)
{
    for (int device = 0; device < acc_get_num_devices(acc_device_nvidia); device++) {
        take_device(device);
        CHECK(!acc_is_present(shared, sizeof shared));
    }
}

static void *work_for_long(void *number)
{
    pthread_barrier_wait(&barrier);
    take_device((intptr_t)number);
    work((intptr_t)number, waiting_effort(20, 1000));
    return NULL;
}

CASE(sixty_four_threads_share_devices_data_and_queues)
{
    count_from(shared, COUNT, 7);
    run_threads(THREADS, work_for_long);
    check_that_nothing_is_left();
}

static int results[THREADS];

/* It leaves work queued, and its stack and thread-local state behind. */
static void *work_and_leave(void *number)
{
    int thread = (intptr_t)number, *result = &results[thread];
    take_device(thread);
    work(thread, 1);
    acc_copyin_async(result, sizeof *result, thread);
#pragma acc parallel num_gangs(1) present(result[0:1]) async(thread)
    ++*result;
    return NULL;
}

CASE(threads_come_and_go_and_devices_restart)
{
    count_from(shared, COUNT, 7);
    int waves = (int)waiting_effort(6, 200);
    for (int wave = 1; wave <= waves; wave++) {
        run_threads(THREADS / 2, work_and_leave);
        for (int thread = 0; thread < THREADS / 2; thread++) {
            take_device(thread);
            acc_wait(thread);
            acc_copyout(&results[thread], sizeof *results);
            CHECK_EQ(results[thread], wave);
        }
        if (wave % 4 == 0)
            acc_shutdown(acc_device_nvidia);
    }
    check_that_nothing_is_left();
}

enum { LARGE = 1 << 18 };
static int large[LARGE];

static void *map_the_same_data(void *number)
{
    int thread = (intptr_t)number;
    for (int round = 0; round < (int)waiting_effort(30, 2000); round++) {
        if (thread == 0)
            count_from(large, LARGE, round);
        pthread_barrier_wait(&barrier);
        int wrong = 0, queue = round % 3 == 0 ? acc_async_sync : thread;
#pragma acc enter data copyin(large) async(queue)
#pragma acc parallel loop present(large) reduction(+ : wrong) async(queue)
        for (int i = 0; i < LARGE; i++)
            wrong += large[i] != round + i;
#pragma acc exit data delete(large) async(queue)
        acc_wait(thread);
        CHECK_EQ(wrong, 0);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

CASE(threads_that_map_the_same_data_at_once_both_see_it_whole) // DEVICES 1
{
    run_threads(2, map_the_same_data);
    CHECK(!acc_is_present(large, sizeof large));
}

static atomic_long calls_back;

static void call_back_in(acc_callback_info *info, acc_event_info *event, acc_api_info *api)
{
    (void)event, (void)api;
    static _Thread_local bool is_inside;
    if (is_inside)
        return;
    is_inside = true;
    CHECK(acc_get_property(info->device_number, acc_device_nvidia, acc_property_memory) > 0);
    int note[4] = {0};
    acc_create(note, sizeof note);
    CHECK(acc_hostptr(acc_deviceptr(note)) == note);
    acc_delete(note, sizeof note);
    acc_is_present(shared, sizeof shared);
    acc_async_test(0);
    calls_back++;
    is_inside = false;
}

static void *work_briefly(void *number)
{
    take_device((intptr_t)number);
    work((intptr_t)number, waiting_effort(2, 50));
    return NULL;
}

CASE(callbacks_call_back_in)
{
    for (acc_event_t event = acc_ev_create; event <= acc_ev_wait_end; event++)
        acc_callback_register(event, call_back_in, acc_reg);
    acc_callback_register(acc_ev_device_init_end, call_back_in, acc_reg);
    count_from(shared, COUNT, 7);
    run_threads(THREADS, work_briefly);
    CHECK(calls_back > THREADS);
    check_that_nothing_is_left();
}

static int pair[2][COUNT];

static void ask_about_both(acc_callback_info *info, acc_event_info *event, acc_api_info *api)
{
    (void)info, (void)event, (void)api;
    pthread_barrier_wait(&barrier);
    CHECK(acc_is_present(pair[0], sizeof *pair) && acc_is_present(pair[1], sizeof *pair));
    calls_back++;
}

static void *copy_in_one_of_the_pair(void *number)
{
    acc_copyin(pair[(intptr_t)number], sizeof *pair);
    return NULL;
}

CASE(callbacks_ask_about_data_that_each_others_threads_are_copying) // DEVICES 1
{
    acc_callback_register(acc_ev_enqueue_upload_start, ask_about_both, acc_reg);
    run_threads(2, copy_in_one_of_the_pair);
    acc_callback_unregister(acc_ev_enqueue_upload_start, ask_about_both, acc_reg);
    CHECK_EQ(calls_back, 2);
}

static void *replace_shared(void *unused)
{
    acc_delete(shared, sizeof shared);
    acc_copyin_async(pair[0], sizeof *pair, 2);
    acc_wait(2);
    return unused;
}

static void let_another_thread_run(acc_callback_info *info, acc_event_info *event, acc_api_info *api)
{
    (void)info, (void)event, (void)api;
    if (calls_back++ == 0)
        run_threads(1, replace_shared);
}

/* The callback holds one thread between letting go of the data and returning from its launch. */
CASE(a_block_outlives_the_launch_that_another_thread_is_still_in) // DEVICES 1
{
    int *own = acc_malloc_host(COUNT * sizeof *own);
    count_from(own, COUNT, 0);
    count_from(shared, COUNT, 7);
    acc_copyin(shared, sizeof shared);
    acc_callback_register(acc_ev_enqueue_download_start, let_another_thread_run, acc_reg);
    add_shared(own, 1);
    acc_wait(1);
    CHECK_EQ(calls_back, 1);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(own[i], i + shared[i]);
    acc_free_host(own);
}

enum { RESTARTS = 5, USERS = 4 };
static atomic_bool is_over;
static atomic_int regions_run;

/* Each region is one call, and leaves nothing on the device for a shutdown to take. */
static void *work_or_shut_down(void *number)
{
    if (number == NULL) {
        for (int restart = 0; restart < RESTARTS * (running_on("gpu") ? 1 : 20); restart++) {
            for (int seen = regions_run; regions_run < seen + USERS;)
                sched_yield();
            acc_shutdown(acc_device_nvidia);
        }
        is_over = true;
    }
    while (!is_over) {
        int own[COUNT];
        count_from(own, COUNT, 0);
        add_shared(own, (intptr_t)number % 2 ? acc_async_sync : 1);
        acc_wait(1);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(own[i], 2 * i + 5);
        regions_run++;
    }
    return NULL;
}

CASE(a_shutdown_waits_for_the_calls_of_other_threads)
{
    count_from(shared, COUNT, 5);
    run_threads(1 + USERS, work_or_shut_down);
}

static void shut_down_at_once(acc_callback_info *info, acc_event_info *event, acc_api_info *api)
{
    acc_shutdown(acc_device_nvidia);
}

CASE(a_shutdown_in_a_callback_follows_the_call_that_it_interrupts)
{
    static int own[COUNT], bystander;
    count_from(shared, COUNT, 5);
    acc_copyin(&bystander, sizeof bystander);
    acc_callback_register(acc_ev_enqueue_launch_start, shut_down_at_once, acc_reg);
    add_shared(own, acc_async_sync);
    acc_callback_unregister(acc_ev_enqueue_launch_start, shut_down_at_once, acc_reg);
    CHECK_EQ(own[COUNT - 1], COUNT + 4);
    CHECK(!acc_is_present(&bystander, sizeof bystander));
}
