/* What all parts of the driver share: its lock, its statistics, and the report of a broken rule. */
#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "settings.h"

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local const char *current_function;
struct fake_statistics statistics;

void usage_add(struct fake_usage *usage, size_t amount)
{
    usage->live += amount;
    if (usage->live > usage->peak)
        usage->peak = usage->live;
}

CUresult violation(CUresult error, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    statistics.violations++;
    dprintf(STDERR_FILENO, "fake-cuda: violation: %s: %s\n", current_function, text);
    if (settings.strictness >= STRICT_ON_VIOLATIONS)
        _exit(FAKE_STRICT_EXIT);
    return error;
}

bool same_function(const char *left, const char *right)
{
    size_t length = strcspn(left, "_");
    return length == strcspn(right, "_") && memcmp(left, right, length) == 0;
}
