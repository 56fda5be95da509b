/* Threads and coroutines with as little stack as libgomp gets by on. */
#include "arrays.h"

#include <limits.h>
#include <openacc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

static int *values;

static void use_each_kind_of_call(void)
{
    int sum = 0;
    values = sequence(10);
#pragma acc data copy(values[0:N])
    {
        add_slowly(values, 1, 1);
#pragma acc update self(values[0:N]) wait(1)
#pragma acc parallel loop reduction(+:sum) present(values[0:N])
        for (int i = 0; i < N; i++)
            sum += values[i] - i;
    }
    CHECK(sum == 11 * N && first_on_host(values) == 11);
}

static void *in_thread(void *unused)
{
    use_each_kind_of_call();
    return unused;
}

static void on_the_smallest_stack(void *(*body)(void *))
{
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &small, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

CASE(the_smallest_thread_makes_the_first_call)
{
    on_the_smallest_stack(in_thread);
}

CASE(so_it_does_under_watch) // ENV ACC_RS_PROFILE=1 ACC_RS_NOTIFY=all STDERR "small_stacks.c:.* launch"
{
    on_the_smallest_stack(in_thread);
}

static void *use_absent_data(void *unused)
{
    add_on_device(sequence(0), 1);
    return unused;
}

CASE(an_error_there_is_reported) // ON emulated fake gpu FAILS "is not present"
{
    on_the_smallest_stack(use_absent_data);
}

CASE(a_coroutine_needs_no_more)
{
    enum { GUARD = 64 << 10, SIZE = 16 << 10 };
    ucontext_t caller, coroutine;
    char *memory = mmap(NULL, GUARD + SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory, GUARD, PROT_NONE) == 0 && getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, use_each_kind_of_call, 0);
    CHECK(swapcontext(&caller, &coroutine) == 0 && values);
}
