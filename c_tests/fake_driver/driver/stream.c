/* Creating streams, waiting for them, and queuing host callbacks on them. */
#include "stream.h"

#include "call.h"
#include "capture.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "schedule.h"

/* Its queued work still runs, as in CUDA. */
static void destroy(void *object)
{
    struct stream *stream = object;
    stream->handle = NULL;
    statistics.streams.live--;
}

static const struct handle_type stream_type = {"stream", destroy};

static CUresult find(CUstream handle, struct stream **stream)
{
    if (!handle || handle == CU_STREAM_LEGACY) {
        PROPAGATE(context_check(context_current()));
        *stream = &context_current()->default_stream;
        return CUDA_SUCCESS;
    }
    *stream = handle_resolve(&stream_type, handle);
    return *stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stream_resolve(CUstream handle, struct stream **stream)
{
    PROPAGATE(find(handle, stream));
    return context_check((*stream)->context);
}

static struct stream *take_unused(struct context *context)
{
    for (struct stream *stream = context->default_stream.next; stream; stream = stream->next)
        if (!stream->handle && !stream->first)
            return stream;
    struct stream *stream = heap_zeroed(sizeof *stream);
    stream->context = context;
    stream->next = context->default_stream.next;
    return context->default_stream.next = stream;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
    struct stream *stream = take_unused(context_current());
    stream->flags = flags;
    *handle = stream->handle = handle_open(&stream_type, stream, stream->context);
    usage_add(&statistics.streams, 1);
    return leave(CUDA_SUCCESS);
}

CUresult cuStreamDestroy_v2(CUstream handle)
{
    ENTER(NEEDS_INIT);
    struct stream *stream = handle_resolve(&stream_type, handle);
    if (!stream)
        return leave(CUDA_ERROR_INVALID_HANDLE);
    handle_close(handle);
    return leave(stream->context->fault);
}

CUresult cuStreamSynchronize(CUstream handle)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    TRY(capture_check_stream(stream));
    schedule_reach(schedule_end_of(stream));
    return leave(stream->context->fault);
}

CUresult cuStreamQuery(CUstream handle)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    TRY(capture_check_stream(stream));
    bool is_done = schedule_poll(schedule_end_of(stream));
    TRY(stream->context->fault);
    return leave(is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    struct stream *stream;
    TRY(find(handle, &stream));
    *context = stream->context->handle;
    return leave(CUDA_SUCCESS);
}

/* One of the two functions is set. Only the older kind is called after a fault. */
struct callback {
    CUstreamCallback with_status;
    CUhostFn plain;
    CUstream stream;
    void *data;
};

static void run_callback(void *payload, CUresult fault)
{
    const struct callback *callback = payload;
    pthread_mutex_unlock(&driver_lock);
    if (callback->with_status)
        callback->with_status(callback->stream, fault, callback->data);
    else if (fault == CUDA_SUCCESS)
        callback->plain(callback->data);
    pthread_mutex_lock(&driver_lock);
}

static CUresult submit_callback(struct callback callback)
{
    struct stream *stream;
    PROPAGATE(stream_resolve(callback.stream, &stream));
    statistics.host_callbacks++;
    schedule_submit(stream, run_callback, &callback, sizeof callback);
    return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data, unsigned flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(callback && flags == 0);
    return leave(submit_callback((struct callback){callback, NULL, handle, data}));
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void *data)
{
    ENTER(NEEDS_INIT);
    REQUIRE(function);
    return leave(submit_callback((struct callback){NULL, function, handle, data}));
}
