/* What CUDA forbids while a stream is captured. Every capture is taken to be global. */
#include "capture.h"

#include "common.h"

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

void capture_note_begin(void)
{
    open_captures++;
}

void capture_note_end(void)
{
    open_captures--;
}

int capture_exchange_mode(int mode)
{
    int former = thread_mode;
    thread_mode = mode;
    return former;
}
