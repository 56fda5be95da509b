/* Copies and fills. */
#include <string.h>

#include "allocation.h"
#include "call.h"
#include "context.h"
#include "heap.h"
#include "records.h"
#include "schedule.h"
#include "stream.h"
#include "copy.h"

/* The tail of a synchronous upload from pageable memory that may still be on its way at return. */
enum { STAGED_BYTES = 64 << 10 };

struct copy {
    char *to;
    const char *from;
    size_t bytes;
    void *staging; /* freed once the copy is done */
};

static void run_copy(void *payload, CUresult fault)
{
    const struct copy *copy = payload;
    if (fault == CUDA_SUCCESS)
        memmove(copy->to, copy->from, copy->bytes);
    free(copy->staging);
}

static CUresult check_host_end(const void *address, size_t bytes)
{
    const struct allocation *allocation = allocation_at(address);
    if (!address || (allocation && allocation->memory == FAKE_DEVICE))
        return violation(CUDA_ERROR_INVALID_VALUE, "%p is not host memory", address);
    return allocation ? allocation_check_bounds(allocation, address, bytes) : CUDA_SUCCESS;
}

/* A copy between devices needs no peer access, but one end must be the stream's. */
static CUresult check_device_ends(const struct context *context, struct copy copy)
{
    const struct allocation *to = allocation_at(copy.to), *from = allocation_at(copy.from);
    PROPAGATE(allocation_check_bounds(to, copy.to, copy.bytes));
    PROPAGATE(allocation_check_bounds(from, copy.from, copy.bytes));
    if (from->context == context)
        return CUDA_SUCCESS;
    return allocation_check_visible(context, copy.to, copy.bytes);
}

static CUresult check_ends(enum fake_action action, const struct context *context, struct copy copy)
{
    if (action == FAKE_DEVICE_COPY)
        return check_device_ends(context, copy);
    PROPAGATE(action == FAKE_UPLOAD ? allocation_check_visible(context, copy.to, copy.bytes)
                                    : check_host_end(copy.to, copy.bytes));
    return action == FAKE_DOWNLOAD ? allocation_check_visible(context, copy.from, copy.bytes)
                                   : check_host_end(copy.from, copy.bytes);
}

static CUresult accept(enum fake_action action, const struct stream *stream, struct copy copy)
{
    PROPAGATE(check_ends(action, stream->context, copy));
    struct fake_record *record = record_add(action, stream);
    record->to = allocation_describe(copy.to);
    record->from = allocation_describe(copy.from);
    record->bytes = copy.bytes;
    return CUDA_SUCCESS;
}

CUresult copy_queue(enum fake_action action, void *to, const void *from, size_t bytes,
                    struct stream *stream)
{
    struct copy copy = {to, from, bytes, NULL};
    PROPAGATE(accept(action, stream, copy));
    schedule_submit(stream, run_copy, &copy, sizeof copy);
    return CUDA_SUCCESS;
}

static CUresult copy_async(enum fake_action action, void *to, const void *from, size_t bytes,
                           CUstream handle)
{
    struct stream *stream;
    PROPAGATE(stream_resolve(handle, &stream));
    return bytes == 0 ? CUDA_SUCCESS : copy_queue(action, to, from, bytes, stream);
}

/* The source has been read at return, but the target is complete only for work ordered after it. */
static CUresult upload_pageable(struct copy copy)
{
    struct stream *stream = &context_current()->default_stream;
    PROPAGATE(accept(FAKE_UPLOAD, stream, copy));
    schedule_reach(schedule_end_of(stream));
    PROPAGATE(stream->context->fault);

    size_t late = copy.bytes < STAGED_BYTES ? copy.bytes : STAGED_BYTES, early = copy.bytes - late;
    memcpy(copy.to, copy.from, early);
    void *staging = memcpy(heap_checked(malloc(late)), copy.from + early, late);
    struct copy tail = {copy.to + early, staging, late, staging};
    schedule_submit(stream, run_copy, &tail, sizeof tail);
    return CUDA_SUCCESS;
}

static CUresult copy_sync(enum fake_action action, void *to, const void *from, size_t bytes)
{
    if (action == FAKE_UPLOAD && bytes > 0 && !allocation_at(from))
        return upload_pageable((struct copy){to, from, bytes, NULL});
    PROPAGATE(copy_async(action, to, from, bytes, NULL));
    /* Despite its name, a synchronous copy between device addresses does not block the host. */
    if (action != FAKE_DEVICE_COPY && bytes > 0)
        schedule_reach(schedule_end_of(&context_current()->default_stream));
    return context_current()->fault;
}

static enum fake_action direction(CUdeviceptr to, CUdeviceptr from)
{
    bool to_host = allocation_is_host(allocation_at((void *)to));
    if (allocation_is_host(allocation_at((void *)from)))
        return to_host ? FAKE_HOST_COPY : FAKE_UPLOAD;
    return to_host ? FAKE_DOWNLOAD : FAKE_DEVICE_COPY;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_sync(direction(to, from), (void *)to, (void *)from, bytes));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_async(direction(to, from), (void *)to, (void *)from, bytes, stream));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_sync(FAKE_UPLOAD, (void *)to, from, bytes));
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_sync(FAKE_DOWNLOAD, to, (void *)from, bytes));
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_async(FAKE_UPLOAD, (void *)to, from, bytes, stream));
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_async(FAKE_DOWNLOAD, to, (void *)from, bytes, stream));
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(copy_async(FAKE_DEVICE_COPY, (void *)to, (void *)from, bytes, stream));
}

static CUresult check_owner(CUdeviceptr address, CUcontext handle)
{
    struct context *context;
    PROPAGATE(context_resolve(handle, &context));
    const struct allocation *allocation = allocation_at((void *)address);
    if (!allocation || allocation->context != context)
        return violation(CUDA_ERROR_INVALID_VALUE, "%#llx is not of the context named", address);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_owner(to, to_context));
    TRY(check_owner(from, from_context));
    return leave(copy_async(FAKE_DEVICE_COPY, (void *)to, (void *)from, bytes, stream));
}

struct fill {
    char *to;
    uint64_t value;
    size_t width, count;
};

static void run_fill(void *payload, CUresult fault)
{
    const struct fill *fill = payload;
    for (size_t i = 0; fault == CUDA_SUCCESS && i < fill->count; i++)
        memcpy(fill->to + i * fill->width, &fill->value, fill->width);
}

static CUresult fill_async(CUdeviceptr to, uint64_t value, size_t width, size_t count,
                           CUstream handle)
{
    struct stream *stream;
    PROPAGATE(stream_resolve(handle, &stream));
    if (count == 0)
        return CUDA_SUCCESS;
    if (to % width != 0 || count > SIZE_MAX / width)
        return violation(CUDA_ERROR_INVALID_VALUE, "%#llx is misaligned, or the count too large",
                         to);
    struct fill fill = {(char *)to, value, width, count};
    PROPAGATE(allocation_check_visible(stream->context, fill.to, width * count));
    schedule_submit(stream, run_fill, &fill, sizeof fill);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(fill_async(to, value, sizeof value, count, stream));
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count)
{
    ENTER(NEEDS_CONTEXT);
    return leave(fill_async(to, value, sizeof value, count, NULL));
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return leave(fill_async(to, value, sizeof value, count, stream));
}

CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr to, uint64_t value, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags <= 1);
    return leave(fill_async(to, value, sizeof value, 1, stream));
}

/* libgomp 14 loads no driver that lacks these, though only OpenMP calls them. */
#define REFUSE_STRIDED_COPY(name)                                                                  \
    CUresult name(__attribute__((unused)) const void *shape)                                       \
    {                                                                                              \
        ENTER(NEEDS_CONTEXT);                                                                      \
        return leave(violation(CUDA_ERROR_NOT_SUPPORTED, "strided copies are not modelled"));      \
    }

REFUSE_STRIDED_COPY(cuMemcpy2D_v2)
REFUSE_STRIDED_COPY(cuMemcpy2DUnaligned_v2)
REFUSE_STRIDED_COPY(cuMemcpy3D_v2)
