/* The fake machine and the driver's manner, as the environment describes them. */
#ifndef FAKE_SETTINGS_H
#define FAKE_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

enum strictness { STRICT_ON_NOTHING, STRICT_ON_VIOLATIONS, STRICT_ON_FAILURES };
enum shutdown { SHUTDOWN_NEVER, SHUTDOWN_AMONG_EXIT_HANDLERS, SHUTDOWN_BEFORE_EXIT_HANDLERS };

struct settings {
    int devices;
    size_t device_bytes, pinned_limit;
    int capability; /* 90 is 9.0 */
    int kernel_threads;
    size_t tick_nanoseconds; /* 0 for the real clock */
    bool peer_access, eager, trace, simulator;
    enum strictness strictness;
    enum shutdown shutdown;
};

extern struct settings settings;

/* Ends the process, since the value of `variable` is not what was `expected`. */
_Noreturn void settings_refuse(const char *variable, const char *expected);

#endif
