/* What all parts of the driver share: its lock, its statistics, and the report of a broken rule. */
#ifndef FAKE_COMMON_H
#define FAKE_COMMON_H

#include <pthread.h>

#include "fake_driver.h"

#define EXPORT __attribute__((visibility("default")))

/* For the helpers that a driver function calls. */
#define PROPAGATE(step)                  \
    do {                                 \
        CUresult step_result = (step);   \
        if (step_result != CUDA_SUCCESS) \
            return step_result;          \
    } while (0)

/* Guards all of the driver's state. It is let go only while a kernel or a callback runs. */
extern pthread_mutex_t driver_lock;

/* The driver function that this thread is in. */
extern _Thread_local const char *current_function;

extern struct fake_statistics statistics;

void usage_add(struct fake_usage *usage, size_t amount);

/* Reports a breach of CUDA's rules, and returns `error`. */
CUresult violation(CUresult error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether two names are of one function, with or without a version suffix. */
bool same_function(const char *left, const char *right);

#endif
