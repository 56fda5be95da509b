/* What CUDA forbids while a stream is captured into a graph. */
#ifndef FAKE_CAPTURE_H
#define FAKE_CAPTURE_H

#include "schedule.h"

/* For a call that allocates, frees or waits, which only a thread in relaxed mode may make. */
CUresult capture_check_thread(void);
/* For a call that waits for the stream, or asks how far it is. */
CUresult capture_check_stream(const struct stream *stream);

void capture_note_begin(void);
void capture_note_end(void);
/* Sets this thread's mode, and returns the former one. */
int capture_exchange_mode(int mode);

#endif
