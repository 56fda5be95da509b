/* The driver functions for contexts. */
#include "allocation.h"
#include "call.h"
#include "capture.h"
#include "context.h"
#include "device.h"
#include "handle.h"
#include "schedule.h"
#include "settings.h"

enum { LARGEST_KERNEL_STACK = 512 << 10 };

static void start(struct context *context)
{
    static unsigned long long last_id;
    context->is_alive = true;
    context->id = ++last_id;
    context->fault = CUDA_SUCCESS;
    context->has_launched = false;
    context->peers = 0;
    context->limits[CU_LIMIT_STACK_SIZE] = 1 << 10;
    context->limits[CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20;
    context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20;
    usage_add(&statistics.contexts[context->device], 1);
}

static void destroy(struct context *context)
{
    schedule_finish_context(context);
    if (!context->is_alive)
        return;
    context->is_alive = false;
    handle_close_all(context);
    allocation_release_all(context);
    for (struct context *other = context_first(); other; other = other->next)
        other->peers &= ~(UINT64_C(1) << context->device);
    statistics.contexts[context->device].live--;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle);
    TRY(device_check(device));
    if (!context_primary(device))
        context_create(device, true);
    if (!context_primary(device)->is_alive)
        start(context_primary(device));
    context_primary(device)->retains++;
    *handle = context_primary(device)->handle;
    return leave(CUDA_SUCCESS);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    TRY(device_check(device));
    if (context_primary_retains(device) == 0)
        return leave(violation(CUDA_ERROR_INVALID_CONTEXT, "device %d is not retained", device));
    /* The work ends first, since another thread may retain the context while it runs. */
    if (context_primary(device)->retains == 1)
        schedule_finish_context(context_primary(device));
    if (--context_primary(device)->retains == 0)
        destroy(context_primary(device));
    return leave(CUDA_SUCCESS);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    TRY(device_check(device));
    if (context_primary(device))
        destroy(context_primary(device));
    return leave(CUDA_SUCCESS);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    REQUIRE(flags && active);
    TRY(device_check(device));
    *flags = 0;
    *active = context_primary(device) && context_primary(device)->is_alive;
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle && flags <= 0xff);
    TRY(device_check(device));
    struct context *context = context_create(device, false);
    start(context);
    *handle = context->handle;
    return leave(context_push(context));
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    ENTER(NEEDS_INIT);
    struct context *context;
    TRY(context_resolve(handle, &context));
    if (context->is_primary || !context->is_alive)
        return leave(violation(CUDA_ERROR_INVALID_CONTEXT, "the context is primary or destroyed"));
    destroy(context);
    if (context == context_current())
        context_pop();
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle);
    *handle = context_current() ? context_current()->handle : NULL;
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    ENTER(NEEDS_INIT);
    struct context *context = NULL;
    if (handle)
        TRY(context_resolve(handle, &context));
    context_pop();
    return leave(context ? context_push(context) : CUDA_SUCCESS);
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    ENTER(NEEDS_INIT);
    struct context *context;
    TRY(context_resolve(handle, &context));
    return leave(context_push(context));
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    ENTER(NEEDS_INIT);
    if (!context_current())
        return leave(violation(CUDA_ERROR_INVALID_CONTEXT, "no context is current"));
    if (handle)
        *handle = context_current()->handle;
    context_pop();
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(device);
    TRY(context_check_alive(context_current()));
    *device = context_current()->device;
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    ENTER(NEEDS_INIT);
    REQUIRE(id);
    struct context *context = context_current();
    if (handle)
        TRY(context_resolve(handle, &context));
    TRY(context_check_alive(context));
    *id = context->id;
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    TRY(capture_check_thread());
    schedule_finish_context(context_current());
    return leave(context_current()->fault);
}

CUresult cuCtxSetLimit(int limit, size_t value)
{
    ENTER(NEEDS_CONTEXT);
    struct context *context = context_current();
    if (limit < 0 || limit >= LIMIT_COUNT)
        return leave(CUDA_ERROR_UNSUPPORTED_LIMIT);
    if (value > (limit == CU_LIMIT_STACK_SIZE ? LARGEST_KERNEL_STACK : settings.device_bytes))
        return leave(CUDA_ERROR_INVALID_VALUE);
    /* Any kernel may have used malloc or printf, which fixes the size of its buffer. */
    if (limit != CU_LIMIT_STACK_SIZE && context->has_launched)
        return leave(CUDA_ERROR_INVALID_VALUE);
    context->limits[limit] = value;
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxGetLimit(size_t *value, int limit)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(value);
    if (limit < 0 || limit >= LIMIT_COUNT)
        return leave(CUDA_ERROR_UNSUPPORTED_LIMIT);
    *value = context_current()->limits[limit];
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxEnablePeerAccess(CUcontext handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags == 0);
    struct context *context = context_current(), *peer;
    TRY(context_resolve(handle, &peer));
    TRY(context_check_alive(peer));
    if (!settings.peer_access || peer->device == context->device)
        return leave(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    if (context->peers >> peer->device & 1)
        return leave(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    context->peers |= UINT64_C(1) << peer->device;
    return leave(CUDA_SUCCESS);
}
