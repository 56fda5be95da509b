/* The start and the end of a process. FAKE_CUDA_SHUTDOWN=2 takes the driver away before exit handlers run. */
#include "arrays.h"
#include "effort.h"

#include <accel.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { CHOSEN_STATUS = 7, BUSY_THREADS = 4 };

static int *values;

static void leave_work_in_flight(void)
{
    values = sequence(10);
    acc_copyin(values, BYTES);
    add_slowly(values, 1, 1);
}

static atomic_int busy;

static void *keep_busy(void *number)
{
    int *own = sequence(0), queue = (intptr_t)number;
    for (bool is_counted = false;; is_counted = true) {
        acc_copyin_async(own, BYTES, queue);
        add_on_device(own, 1);
        acc_copyout_async(own, BYTES, queue);
        busy += !is_counted;
    }
    return NULL;
}

static void start_busy_threads(void)
{
    pthread_t thread;
    for (intptr_t i = 0; i < BUSY_THREADS; i++)
        CHECK_EQ(pthread_create(&thread, NULL, keep_busy, (void *)i), 0);
    while (busy < BUSY_THREADS)
        usleep(1000);
}

static void in_thread(void *(*body)(void *))
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, body, NULL), 0);
    pthread_join(thread, NULL);
}

static void *exit_with_work_in_flight(void *unused)
{
    (void)unused;
    check_placement();
    leave_work_in_flight();
    exit(CHOSEN_STATUS);
}

CASE(the_main_thread_exits_with_work_in_flight) // STATUS 7 NO_STDERR .
{
    exit_with_work_in_flight(NULL);
}

CASE(another_thread_exits_with_work_in_flight) // STATUS 7 NO_STDERR .
{
    in_thread(exit_with_work_in_flight);
}

static void linger(void) { usleep(300 * 1000); }

CASE(a_thread_exits_while_others_are_in_the_runtime) // STATUS 7 ENV FAKE_CUDA_SHUTDOWN=1 NO_STDERR .
{
    atexit(linger);
    start_busy_threads();
    in_thread(exit_with_work_in_flight);
}

static void linger_long(void) { sleep(7); }

CASE(a_slow_exit_handler_leaves_the_status_alone) // ON fake MODES linked STATUS 7 ENV FAKE_CUDA_SHUTDOWN=2 NO_STDERR .
{
    atexit(linger_long);
    start_busy_threads();
    exit_with_work_in_flight(NULL);
}

static void *use_absent_data(void *unused)
{
    add_on_device(sequence(0), 1);
    return unused;
}

CASE(a_thread_fails_while_others_are_in_the_runtime) // FAILS "is not present"
{
    start_busy_threads();
    in_thread(use_absent_data);
}

static void finish_the_work(void)
{
    acc_wait(1);
    add_on_device(values, 1);
    acc_copyout(values, BYTES);
    printf("the result starts at %d\n", first_on_host(values));
}

static void release_everything(void)
{
    acc_wait_all();
    acc_delete(values, BYTES);
    acc_clear_freelists();
    acc_shutdown(acc_device_nvidia);
    puts("released");
}

static void fetch_the_result(void)
{
    acc_copyout(values, BYTES);
    puts("fetched");
}

CASE(an_exit_handler_finishes_the_work) // STDOUT "starts at 12" ENV FAKE_CUDA_SHUTDOWN=1
{
    leave_work_in_flight();
    atexit(finish_the_work);
}

CASE(so_does_one_from_before_the_first_call) // STDOUT "starts at 12" ENV FAKE_CUDA_SHUTDOWN=1
{
    atexit(finish_the_work);
    leave_work_in_flight();
}

CASE(an_exit_handler_that_outlives_the_driver_releases_quietly) // STDOUT released NO_STDERR . ENV FAKE_CUDA_SHUTDOWN=2
{
    atexit(release_everything);
    leave_work_in_flight();
}

CASE(a_lost_download_is_reported) // ON fake ENV FAKE_CUDA_SHUTDOWN=2 FAILS "driver has shut down"
{
    leave_work_in_flight();
    atexit(fetch_the_result);
}

static void wait_for_the_result(void) { acc_wait(1); }

CASE(a_lost_queued_download_is_reported) // ON fake ENV FAKE_CUDA_SHUTDOWN=2 FAILS "may not have arrived"
{
    leave_work_in_flight();
    acc_pin_host(values, BYTES);
    acc_update_self_async(values, BYTES, 1);
    atexit(wait_for_the_result);
}

CASE(an_exit_handler_calls_in_after_an_error) // FAILS "is not present" STDOUT released
{
    leave_work_in_flight();
    atexit(release_everything);
    use_absent_data(NULL);
}

static void (*in_destructor)(void);

__attribute__((destructor)) static void run_last(void)
{
    if (in_destructor)
        in_destructor();
}

CASE(a_destructor_function_finishes_the_work) // STDOUT "starts at 12" ENV FAKE_CUDA_SHUTDOWN=1
{
    leave_work_in_flight();
    in_destructor = finish_the_work;
}

CASE(a_destructor_function_releases_quietly) // STDOUT released NO_STDERR . ENV FAKE_CUDA_SHUTDOWN=1
{
    leave_work_in_flight();
    in_destructor = release_everything;
}

static void finish_as_the_thread_ends(void *unused)
{
    (void)unused;
    finish_the_work();
}

static void *leave_it_to_a_key(void *unused)
{
    pthread_key_t key;
    leave_work_in_flight();
    CHECK_EQ(pthread_key_create(&key, finish_as_the_thread_ends), 0);
    pthread_setspecific(key, values);
    return unused;
}

CASE(the_destructor_of_a_thread_key_finishes_the_work) // STDOUT "starts at 12"
{
    in_thread(leave_it_to_a_key);
}
