/* Capturing streams into graphs, and launching those. Every capture is taken to be global. */
#include "capture.h"

#include "call.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "stream.h"

static const struct handle_type graph_type = {"graph", NULL};
static int open_captures;
static _Thread_local int thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_check_thread(void)
{
    if (open_captures > 0 && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        return violation(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a capture is under way");
    return CUDA_SUCCESS;
}

CUresult capture_check_stream(const struct stream *stream)
{
    if (stream->capture)
        return violation(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured");
    return capture_check_thread();
}

CUresult cuStreamBeginCapture_v2(CUstream handle, int mode)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    REQUIRE(stream->handle && !stream->capture && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    stream->capture = heap_zeroed(sizeof *stream->capture);
    stream->capture->is_open = true;
    open_captures++;
    return leave(CUDA_SUCCESS);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *captured)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    struct graph *graph = stream->capture;
    REQUIRE(graph && captured);
    for (struct stream *each = stream->context->default_stream.next; each; each = each->next)
        if (each->capture == graph)
            each->capture = NULL;
    graph->is_open = false;
    open_captures--;
    *captured = handle_open(&graph_type, graph, stream->context);
    return leave(CUDA_SUCCESS);
}

CUresult cuStreamIsCapturing(CUstream handle, int *status)
{
    ENTER(NEEDS_INIT);
    REQUIRE(status);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    *status = stream->capture != NULL;
    return leave(CUDA_SUCCESS);
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode)
{
    ENTER(NEEDS_INIT);
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    int former = thread_mode;
    thread_mode = *mode;
    *mode = former;
    return leave(CUDA_SUCCESS);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *runnable, CUgraph graph, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(runnable && flags == 0 && handle_peek(&graph_type, graph));
    *runnable = (CUgraphExec)graph;
    return leave(CUDA_SUCCESS);
}

CUresult cuGraphLaunch(CUgraphExec runnable, CUstream handle)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    const struct graph *graph = handle_peek(&graph_type, runnable);
    REQUIRE(graph && !stream->capture);
    schedule_launch(stream, graph);
    return leave(CUDA_SUCCESS);
}
