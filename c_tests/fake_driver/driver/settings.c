/* Reads the FAKE_CUDA_* variables as the library loads. */
#include "settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_driver.h"

struct settings settings;

_Noreturn void settings_refuse(const char *variable, const char *expected)
{
    fprintf(stderr, "fake-cuda: %s=%s: expected %s\n", variable, getenv(variable), expected);
    _exit(FAKE_STRICT_EXIT);
}

static size_t read_number(const char *variable, size_t fallback, size_t most)
{
    const char *text = getenv(variable);
    if (!text)
        return fallback;

    static const char units[] = "KMG";
    char *end;
    size_t value = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper(*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit(*text) || end[unit != NULL] != '\0' || value > most >> shift)
        settings_refuse(variable, "a number in range, with an optional K, M or G");
    return value << shift;
}

__attribute__((constructor)) static void read_settings(void)
{
    settings = (struct settings){
        .devices = (int)read_number("FAKE_CUDA_DEVICES", 4, FAKE_MAX_DEVICES),
        .device_bytes = read_number("FAKE_CUDA_MEMORY", (size_t)16 << 30, SIZE_MAX / 2),
        .pinned_limit = read_number("FAKE_CUDA_PINNED_LIMIT", SIZE_MAX / 2, SIZE_MAX / 2),
        .capability = (int)read_number("FAKE_CUDA_CAPABILITY", 90, 999),
        .kernel_threads = (int)read_number("FAKE_CUDA_KERNEL_THREADS", 1024, 1024),
        .tick_nanoseconds = read_number("FAKE_CUDA_TICK", 0, 1000000000),
        .peer_access = read_number("FAKE_CUDA_PEER_ACCESS", true, true),
        .eager = read_number("FAKE_CUDA_EAGER", false, true),
        .simulator = read_number("FAKE_CUDA_SIMULATOR", false, true),
        .trace = read_number("FAKE_CUDA_TRACE", false, true),
        .strictness = read_number("FAKE_CUDA_STRICT", STRICT_ON_NOTHING, STRICT_ON_FAILURES),
        .shutdown =
            read_number("FAKE_CUDA_SHUTDOWN", SHUTDOWN_NEVER, SHUTDOWN_BEFORE_EXIT_HANDLERS),
    };
}
