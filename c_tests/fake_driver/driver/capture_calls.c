/* The driver functions that capture streams into graphs, and launch those. */
#include "call.h"
#include "capture.h"
#include "context.h"
#include "handle.h"
#include "heap.h"
#include "schedule.h"
#include "stream.h"

static const struct handle_type graph_type = {"graph", NULL};

CUresult cuStreamBeginCapture_v2(CUstream handle, int mode)
{
    ENTER(NEEDS_INIT);
    struct stream *stream;
    TRY(stream_resolve(handle, &stream));
    REQUIRE(stream->handle && !stream->capture && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    stream->capture = heap_zeroed(sizeof *stream->capture);
    stream->capture->is_open = true;
    capture_note_begin();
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
    capture_note_end();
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
    *mode = capture_exchange_mode(*mode);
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
