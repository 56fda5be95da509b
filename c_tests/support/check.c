/* The checks that the C and Fortran tests share. */
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Status 1 is the runtime's own, so that a failed check never passes for an expected error. */
enum { FAILED = 2, SKIPPED = 77 };

void check_failed(const char *file, int line, const char *text)
{
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, text);
    exit(FAILED);
}

void check_equal(const char *file, int line, const char *text, long double actual,
                 long double expected)
{
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %.18Lg, expected %.18Lg\n", file, line, text, actual,
                expected);
        exit(FAILED);
    }
}

void skip(const char *reason)
{
    printf("skipped: %s\n", reason);
    exit(SKIPPED);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    CHECK(value && "tests are started by run-test");
    return value;
}

bool running_on(const char *device) { return strcmp(setting("ACC_TEST_DEVICE"), device) == 0; }

bool is_simulated(void) { return getenv("ACC_RS_SIMULATE") || getenv("FAKE_CUDA_SIMULATOR"); }

int devices_given(void) { return atoi(setting("ACC_TEST_DEVICES")); }

void check_placement(void)
{
    Dl_info runtime;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "GOACC_parallel_keyed"), &runtime));
    CHECK(strstr(runtime.dli_fname, "libacc_rs"));
    CHECK_EQ(acc_get_device_type(), running_on("host") ? acc_device_host : acc_device_nvidia);

    if (running_on("gpu")) {
        /* Static, since a case may leave its stack mapped. */
        static int on_gpu;
        on_gpu = 0;
#pragma acc parallel copy(on_gpu)
        on_gpu = acc_on_device(acc_device_nvidia);
        CHECK(on_gpu);
    }
}
