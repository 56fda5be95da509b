/* The failures that a test has asked for. */
#include "faults.h"

#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "settings.h"

static struct {
    char *function;
    uint64_t countdown;
    bool persistent;
    CUresult error;
} failure;
static char *faulting_kernels, *compilation_log;

static void replace(char **slot, const char *text)
{
    free(*slot);
    *slot = text ? strdup(text) : NULL;
}

void faults_fail_call(const char *function, uint64_t nth, bool persistent, CUresult error)
{
    replace(&failure.function, function);
    failure.countdown = nth;
    failure.persistent = persistent;
    failure.error = error;
}

void faults_fault_kernels(const char *part)
{
    replace(&faulting_kernels, part);
}

void faults_fail_compilation(const char *log)
{
    replace(&compilation_log, log);
}

CUresult faults_for_call(const char *function)
{
    if (failure.countdown == 0 || (failure.function && !same_function(failure.function, function)))
        return CUDA_SUCCESS;
    if (--failure.countdown > 0)
        return CUDA_SUCCESS;

    failure.countdown = failure.persistent;
    statistics.injected++;
    if (failure.error != CUDA_SUCCESS)
        return failure.error;
    bool takes_memory = strstr(function, "Alloc") || strstr(function, "HostRegister");
    return takes_memory ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

bool faults_for_kernel(const char *name)
{
    bool faults = faulting_kernels && strstr(name, faulting_kernels);
    statistics.injected += faults;
    return faults;
}

const char *faults_for_compilation(void)
{
    statistics.injected += compilation_log != NULL;
    return compilation_log;
}

/* The form is [function:]N[+][=error]. */
static void read_failure(const char *variable)
{
    const char *text = getenv(variable);
    if (!text)
        return;

    const char *colon = strchr(text, ':');
    char *function = colon ? strndup(text, (size_t)(colon - text)) : NULL;
    char *end;
    uint64_t nth = strtoull(colon ? colon + 1 : text, &end, 10);
    bool persistent = *end == '+';
    end += persistent;
    CUresult error = *end == '=' ? (CUresult)strtoul(end + 1, &end, 10) : CUDA_SUCCESS;
    if (nth == 0 || *end != '\0')
        settings_refuse(variable, "[function:]N[+][=error]");
    faults_fail_call(function, nth, persistent, error);
    free(function);
}

__attribute__((constructor)) static void read_variables(void)
{
    read_failure("FAKE_CUDA_FAIL");
    faults_fault_kernels(getenv("FAKE_CUDA_FAULT_KERNELS"));
    faults_fail_compilation(getenv("FAKE_CUDA_COMPILE_ERROR"));
}
