/* What every driver call goes through: the lock, the counts, the checks and the injected failures.
 */
#include "call.h"

#include <stdio.h>
#include <unistd.h>

#include "context.h"
#include "faults.h"
#include "lifetime.h"
#include "settings.h"

static struct call_counter *counters;
/* Above 1 only in a call made from a stream callback. */
static _Thread_local int depth;
static _Thread_local bool was_injected;

CUresult enter(struct call_counter *counter, enum need need)
{
    if (++depth > 1)
        return CUDA_ERROR_NOT_PERMITTED;
    pthread_mutex_lock(&driver_lock);
    current_function = counter->function;
    statistics.calls++;
    if (counter->calls++ == 0) {
        counter->next = counters;
        counters = counter;
    }

    CUresult injected = faults_for_call(counter->function);
    was_injected = injected != CUDA_SUCCESS;
    PROPAGATE(injected);
    PROPAGATE(lifetime_check(need >= NEEDS_INIT));
    return need == NEEDS_CONTEXT ? context_check(context_current()) : CUDA_SUCCESS;
}

CUresult leave(CUresult result)
{
    if (depth > 1) {
        depth--;
        return result;
    }
    bool failed = result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY;
    bool fatal = failed && !was_injected && settings.strictness >= STRICT_ON_FAILURES;
    statistics.failures += failed;
    if (settings.trace || fatal)
        dprintf(STDERR_FILENO, "fake-cuda: [%d] %s returns %d\n", gettid(), current_function,
                result);
    if (fatal)
        _exit(FAKE_STRICT_EXIT);
    pthread_mutex_unlock(&driver_lock);
    depth--;
    return result;
}

bool call_is_inside(void)
{
    return depth > 0;
}

uint64_t call_count(const char *function)
{
    uint64_t calls = 0;
    for (const struct call_counter *counter = counters; counter; counter = counter->next)
        if (same_function(counter->function, function))
            calls += counter->calls;
    return calls;
}
