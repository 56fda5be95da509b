/* Launching kernels, and the questions that come before a launch. */
#include <assert.h>
#include <stdalign.h>
#include <string.h>

#include "allocation.h"
#include "call.h"
#include "context.h"
#include "copy.h"
#include "device.h"
#include "execute.h"
#include "fake_library_kernel.h"
#include "faults.h"
#include "heap.h"
#include "module.h"
#include "records.h"
#include "schedule.h"
#include "settings.h"
#include "simulator.h"
#include "stream.h"

struct launch {
    const struct kernel *kernel;
    void **parameter;
    char *values; /* a copy of the second parameter, if the kernel has one */
    uint64_t record;
    bool faults;
};

static void log_arguments(const struct launch *launch, const struct allocation *block)
{
    struct fake_record *record = record_find(launch->record);
    if (!record || !block)
        return;
    size_t words = allocation_bytes_from(block, launch->parameter) / sizeof(void *);
    for (size_t i = 0; i < words && i < FAKE_LOGGED_ARGUMENTS; i++)
        record->arguments[i] = allocation_describe(launch->parameter[i]);
}

/* The host function knows no second parameter, so it gets addresses that point into it. */
static void execute_with_values(const struct launch *launch, const struct allocation *block)
{
    /* The host's side of an `acc_on_device` test may use addresses that the PTX does not. */
    enum { SLOTS_OF_THE_HOST_ALONE = 128 };
    const struct value_layout *layout = &launch->kernel->values;
    size_t slots = layout->slots + SLOTS_OF_THE_HOST_ALONE;
    size_t readable = allocation_bytes_from(block, launch->parameter) / sizeof(void *);
    void **addresses = heap_zeroed(slots * sizeof *addresses);
    memcpy(addresses, launch->parameter, (slots < readable ? slots : readable) * sizeof *addresses);
    char *values = memcpy(heap_zeroed(layout->bytes), launch->values, layout->bytes);
    for (size_t i = 0; i < layout->place_count; i++) {
        void **pointer = &addresses[layout->places[i].slot];
        if (layout->places[i].is_behind) {
            if ((uintptr_t)*pointer - (uintptr_t)values >= layout->bytes)
                continue;
            pointer = *pointer;
        }
        if (!*pointer)
            *pointer = values + layout->places[i].offset;
    }
    execute_kernel(launch->kernel, addresses);
    free(values);
    free(addresses);
}

static void execute_launch(const struct launch *launch)
{
    struct context *context = launch->kernel->module->context;
    const struct allocation *block = allocation_at(launch->parameter);
    if (launch->parameter && !block) {
        context->fault = violation(CUDA_ERROR_ILLEGAL_ADDRESS, "the arguments of %s were freed",
                                   launch->kernel->name);
    } else if (launch->faults) {
        context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    } else {
        log_arguments(launch, block);
        if (launch->values)
            execute_with_values(launch, block);
        else
            execute_kernel(launch->kernel, launch->parameter);
    }
}

static void run_launch(void *payload, CUresult fault)
{
    const struct launch *launch = payload;
    bool is_last_run = !schedule_is_replay();
    if (fault == CUDA_SUCCESS)
        execute_launch(launch);
    if (is_last_run)
        free(launch->values);
}

/* The kernel's context must be current, and must own the stream. */
static CUresult resolve_stream(CUcontext owner, CUstream handle, struct stream **stream)
{
    PROPAGATE(stream_resolve(handle, stream));
    if (owner != context_current()->handle)
        return violation(CUDA_ERROR_INVALID_HANDLE, "the kernel is not of the current context");
    if ((*stream)->context != context_current())
        return violation(CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context");
    return CUDA_SUCCESS;
}

static struct fake_record *record_launch(const char *name, const struct stream *stream)
{
    stream->context->has_launched = true;
    struct fake_record *record = record_add(FAKE_LAUNCH, stream);
    memcpy(record->kernel, name, strnlen(name, sizeof record->kernel - 1));
    return record;
}

/* The one kernel that acc-rs brings itself, in kernels/fetch.ptx. */
static const char fetch_name[] = "__acc_rs_fetch";

static CUresult launch_fetch(struct stream *stream, void **parameters, unsigned words)
{
    void *to = *(void **)parameters[0], *from = *(void **)parameters[1];
    size_t bytes = words * sizeof(uint32_t);
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(uint32_t) != 0)
        return violation(CUDA_ERROR_ILLEGAL_ADDRESS, "%s needs aligned words", fetch_name);
    /* Unlike a copy, a kernel cannot write to pageable memory. */
    PROPAGATE(allocation_check_visible(stream->context, to, bytes));
    return copy_queue(FAKE_DOWNLOAD, to, from, bytes, stream);
}

struct simulated_launch {
    const struct kernel *kernel;
    unsigned shape[3];
    char *parameters;
};

static void run_simulated_launch(void *payload, CUresult fault)
{
    const struct simulated_launch *launch = payload;
    if (fault == CUDA_SUCCESS && !simulator_run(launch->kernel, launch->shape, launch->parameters))
        launch->kernel->module->context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    if (!schedule_is_replay())
        free(launch->parameters);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void **parameters, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    struct kernel *kernel;
    struct stream *stream;
    TRY(module_resolve_kernel(function, &kernel));
    TRY(resolve_stream(kernel->module->context->handle, stream_handle, &stream));
    REQUIRE(grid_x > 0 && grid_y > 0 && grid_z > 0 && block_x > 0 && block_y > 0 && block_z > 0);
    REQUIRE(grid_x <= INT32_MAX && grid_y <= GRID_HEIGHT && grid_z <= GRID_HEIGHT);
    REQUIRE(block_x <= BLOCK_THREADS && block_y <= BLOCK_THREADS && block_z <= BLOCK_DEPTH);
    REQUIRE(shared_bytes <= BLOCK_SHARED_BYTES && parameters && !extra);
    if (block_x * block_y * block_z > (unsigned)settings.kernel_threads)
        return leave(violation(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many threads in a block"));
    if (settings.simulator) {
        REQUIRE(grid_y * grid_z * block_z == 1);
        struct simulated_launch launch = {
            kernel, {grid_x, block_y, block_x}, simulator_copy_parameters(kernel, parameters)};
        record_launch(kernel->name, stream);
        schedule_submit(stream, run_simulated_launch, &launch, sizeof launch);
        return leave(CUDA_SUCCESS);
    }
    if (strcmp(kernel->name, fetch_name) == 0)
        return leave(launch_fetch(stream, parameters, block_x));
    if (!kernel->host_function)
        return leave(violation(CUDA_ERROR_NOT_SUPPORTED,
                               "%s has no host function; is the program stripped?", kernel->name));
    void **parameter = *(void ***)parameters[0];
    REQUIRE((uintptr_t)parameter % sizeof *parameter == 0);
    if (parameter)
        TRY(allocation_check_visible(stream->context, parameter, 0));

    char *values = NULL;
    if (kernel->values.bytes > 0) {
        REQUIRE(parameter && parameters[1]);
        values = memcpy(heap_zeroed(kernel->values.bytes), parameters[1], kernel->values.bytes);
    }

    struct launch launch = {kernel, parameter, values, record_count(),
                            faults_for_kernel(kernel->name)};
    struct fake_record *record = record_launch(kernel->name, stream);
    memcpy(record->grid, (unsigned[]){grid_x, grid_y, grid_z}, sizeof record->grid);
    memcpy(record->block, (unsigned[]){block_x, block_y, block_z}, sizeof record->block);
    record->parameter = allocation_describe(parameter);
    schedule_submit(stream, run_launch, &launch, sizeof launch);
    return leave(CUDA_SUCCESS);
}

struct library_launch {
    void (*body)(const void *arguments);
    alignas(max_align_t) char arguments[PAYLOAD_BYTES - alignof(max_align_t)];
};

static void run_library_launch(void *payload, CUresult fault)
{
    const struct library_launch *launch = payload;
    if (fault == CUDA_SUCCESS)
        launch->body(launch->arguments);
}

CUresult fake_launch_library_kernel(const struct fake_library_kernel *kernel)
{
    ENTER(NEEDS_CONTEXT);
    struct stream *stream;
    TRY(resolve_stream(kernel->context, kernel->stream, &stream));
    for (size_t i = 0; i < sizeof kernel->ranges / sizeof *kernel->ranges; i++)
        if (kernel->ranges[i].bytes > 0)
            TRY(allocation_check_visible(stream->context, kernel->ranges[i].start,
                                         kernel->ranges[i].bytes));

    struct library_launch launch = {.body = kernel->body};
    assert(kernel->argument_bytes <= sizeof launch.arguments);
    memcpy(launch.arguments, kernel->arguments, kernel->argument_bytes);
    record_launch(kernel->name, stream);
    schedule_submit(stream, run_library_launch, &launch, sizeof launch);
    return leave(CUDA_SUCCESS);
}

CUresult cuFuncGetAttribute(int *value, int attribute, CUfunction function)
{
    ENTER(NEEDS_CONTEXT);
    struct kernel *kernel;
    TRY(module_resolve_kernel(function, &kernel));
    const int attributes[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = settings.kernel_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = 0,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = 0,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = 0,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32,
    };
    REQUIRE(value && attribute >= 0 && attribute <= CU_FUNC_ATTRIBUTE_NUM_REGS);
    *value = attributes[attribute];
    return leave(CUDA_SUCCESS);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct kernel *kernel;
    TRY(module_resolve_kernel(function, &kernel));
    REQUIRE(blocks && threads > 0);
    if (threads > settings.kernel_threads || shared_bytes > BLOCK_SHARED_BYTES) {
        *blocks = 0;
        return leave(CUDA_SUCCESS);
    }
    int fitting =
        MULTIPROCESSOR_THREADS / WARP_THREADS / ((threads + WARP_THREADS - 1) / WARP_THREADS);
    *blocks = fitting < MULTIPROCESSOR_BLOCKS ? fitting : MULTIPROCESSOR_BLOCKS;
    return leave(CUDA_SUCCESS);
}
