/* The driver's life in a process: start, fork and shutdown. */
#include "lifetime.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common.h"
#include "settings.h"

static _Atomic enum { LOADED, STARTED, FORKED, SHUT_DOWN } stage;
static void (*_Atomic start_hook)(void);

/* glibc's hook behind C++ thread_local. `exit` runs these before any exit handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library_symbol);

void lifetime_on_start(void (*hook)(void))
{
    start_hook = hook;
}

void lifetime_shut_down(void)
{
    stage = SHUT_DOWN;
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    if (gettid() == getpid())
        lifetime_shut_down();
}

CUresult lifetime_check(bool must_be_started)
{
    static _Thread_local bool is_watched;
    if (settings.shutdown == SHUTDOWN_BEFORE_EXIT_HANDLERS && !is_watched) {
        is_watched = true;
        __cxa_thread_atexit_impl(on_thread_exit, NULL, &settings);
    }
    if (stage == SHUT_DOWN)
        return CUDA_ERROR_DEINITIALIZED;
    return must_be_started && stage != STARTED ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

static void in_forked_child(void)
{
    pthread_mutex_init(&driver_lock, NULL);
    stage = FORKED;
}

void lifetime_run_start_hook(void)
{
    void (*hook)(void) = atomic_exchange(&start_hook, NULL);
    if (hook)
        hook();
}

CUresult lifetime_start(void)
{
    if (stage == FORKED)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (settings.devices == 0)
        return CUDA_ERROR_NO_DEVICE;
    if (stage == LOADED) {
        stage = STARTED;
        pthread_atfork(NULL, NULL, in_forked_child);
        if (settings.shutdown != SHUTDOWN_NEVER)
            atexit(lifetime_shut_down);
    }
    return CUDA_SUCCESS;
}
