/* Events: marks in a stream that the host or another stream can wait for. */
#include <time.h>

#include "call.h"
#include "capture.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "schedule.h"
#include "settings.h"
#include "stream.h"

struct event {
    struct context *context;
    unsigned flags;
    uint64_t recordings;
    struct mark mark; /* with no stream until it is first recorded */
    struct graph *capture; /* in which it was last recorded, or null */
    int64_t nanoseconds;
};

struct recording {
    CUevent event;
    uint64_t number;
};

static void destroy(void *event)
{
    free(event);
    statistics.events.live--;
}

static const struct handle_type event_type = {"event", destroy};

static CUresult resolve(CUevent handle, struct event **event)
{
    *event = handle_resolve(&event_type, handle);
    return *event ? (*event)->context->fault : CUDA_ERROR_INVALID_HANDLE;
}

static int64_t now(void)
{
    if (settings.tick_nanoseconds > 0)
        return (int64_t)(schedule_operations_run() * settings.tick_nanoseconds);
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void stamp(void *payload, CUresult fault)
{
    const struct recording *recording = payload;
    struct event *event = handle_peek(&event_type, recording->event);
    if (fault == CUDA_SUCCESS && event && event->recordings == recording->number)
        event->nanoseconds = now();
}

CUresult cuEventCreate(CUevent *handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(handle && flags <= 7);
    struct event *event = heap_zeroed(sizeof *event);
    event->context = context_current();
    event->flags = flags;
    *handle = handle_open(&event_type, event, event->context);
    usage_add(&statistics.events, 1);
    return leave(CUDA_SUCCESS);
}

CUresult cuEventDestroy_v2(CUevent handle)
{
    ENTER(NEEDS_INIT);
    struct event *event;
    CUresult result = resolve(handle, &event);
    if (event)
        handle_close(handle);
    return leave(result);
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle)
{
    ENTER(NEEDS_INIT);
    struct event *event;
    struct stream *stream;
    TRY(resolve(handle, &event));
    TRY(stream_resolve(stream_handle, &stream));
    if (event->context != stream->context)
        return leave(violation(CUDA_ERROR_INVALID_HANDLE, "the event is of another context"));
    event->capture = stream->capture;
    if (event->capture)
        return leave(CUDA_SUCCESS);
    struct recording recording = {handle, ++event->recordings};
    event->mark = schedule_submit(stream, stamp, &recording, sizeof recording);
    return leave(CUDA_SUCCESS);
}

CUresult cuCtxRecordEvent(CUcontext context_handle, CUevent handle)
{
    ENTER(NEEDS_INIT);
    struct context *context;
    struct event *event;
    TRY(context_resolve(context_handle, &context));
    TRY(resolve(handle, &event));
    REQUIRE(event->context == context);
    for (struct stream *stream = &context->default_stream; stream; stream = stream->next) {
        TRY(capture_check_stream(stream));
        struct mark end = {stream, stream->submitted};
        if (!schedule_is_reached(end))
            schedule_wait(&context->follower, end);
    }
    event->mark = schedule_end_of(&context->follower);
    return leave(CUDA_SUCCESS);
}

/* The host cannot wait for a point in a graph. */
static CUresult check_real(const struct event *event)
{
    if (event->capture)
        return violation(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the event was captured");
    return capture_check_thread();
}

CUresult cuEventQuery(CUevent handle)
{
    ENTER(NEEDS_INIT);
    struct event *event;
    TRY(resolve(handle, &event));
    TRY(check_real(event));
    const struct context *context = event->context;
    bool is_done = schedule_poll(event->mark);
    TRY(context->fault);
    return leave(is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY);
}

CUresult cuEventSynchronize(CUevent handle)
{
    ENTER(NEEDS_INIT);
    struct event *event;
    TRY(resolve(handle, &event));
    TRY(check_real(event));
    const struct context *context = event->context;
    schedule_reach(event->mark);
    return leave(context->fault);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(flags == 0);
    struct event *event;
    struct stream *stream;
    TRY(resolve(handle, &event));
    TRY(stream_resolve(stream_handle, &stream));
    if (!event->capture) {
        REQUIRE(!stream->capture || !event->mark.stream);
        schedule_wait(stream, event->mark);
    } else {
        REQUIRE(event->capture->is_open && stream->handle);
        stream->capture = event->capture;
    }
    return leave(CUDA_SUCCESS);
}

static bool is_timed(const struct event *event)
{
    return event->mark.stream && !(event->flags & CU_EVENT_DISABLE_TIMING);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle)
{
    ENTER(NEEDS_INIT);
    REQUIRE(milliseconds);
    struct event *start, *end;
    TRY(resolve(start_handle, &start));
    TRY(resolve(end_handle, &end));
    if (!is_timed(start) || !is_timed(end) || start->context != end->context)
        return leave(violation(CUDA_ERROR_INVALID_HANDLE,
                               "needs two recorded events of one context, with timing"));
    if (!schedule_is_reached(start->mark) || !schedule_is_reached(end->mark))
        return leave(CUDA_ERROR_NOT_READY);
    *milliseconds = (float)(end->nanoseconds - start->nanoseconds) / 1e6f;
    return leave(CUDA_SUCCESS);
}
